"""Comparing systems case by case.

`pairing` decides which systems are compared with which. `cells` lays their results side by side
in DuckDB. `diff.Diff` counts and lists the cases that differ, `deltas` says how each metric moved,
where, and whether that is beyond chance, and `items` what changed inside one case.
"""
