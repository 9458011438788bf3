"""Comparing systems case by case.

`pairing` decides which systems are compared with which. `cells` lays their results side by side
in DuckDB. `diff.Diff` counts and lists the cases that differ, and `deltas` says how each metric
moved and whether that is beyond chance.
"""
