"""Many systems by one metric: a ranking for a paper, or a curve.

`outputs` scores each system, joining the runs in which it was scored on different groups.
`entrants` gathers the seeds of one configuration into a row, and names it. `ranking` orders the
rows and tests each against the best; `curves` sets them against the number in their names.
`scores` is the simpler list of one run's systems, each with its own interval.
"""
