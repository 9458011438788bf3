"""Intervals and tests on counts. These modules see numbers only: no store and no SQL."""
