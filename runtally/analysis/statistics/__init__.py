"""Intervals and tests on counts. These modules see numbers only: no store and no SQL.

A `samples.Sample` holds some outputs' counts on the same cases. `estimates` scores it by a metric
and gives each case its influence on that score. `variance` adds the influences up over the cases
that belong together. `significance` turns that into the test and interval of a difference, with
`sign_flips` for single cases, and `rates` into the interval of one score. `corrections` adjusts
p-values when many are looked at, and `contributions` says where a change lies.
docs/statistics.md states the methods and their error rates.
"""
