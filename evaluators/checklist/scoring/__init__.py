"""Turning verdicts into what a run stores and reports.

`results` makes a `Result` of each judged case, with the counts and metrics that `metrics` defines.
`warnings` gathers what each batch showed, and warns of what only the whole run reveals.
"""
