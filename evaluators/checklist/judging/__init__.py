"""Deciding whether a case passes, given the predictions for its examples.

`expectations` reads and checks a test's rule. `rules` has the built-in ones, which give each
example a score. `verdicts` applies a rule with its filters, and aggregates a case's scores into a
`Verdict`. `changes` finds the words in which a variant differs, to explain a failure.
"""
