"""Scoring each system against the gold and against the vote.

`matching` pairs entities, `counting` adds them up by line and label, and `results` turns the sums
into what the store keeps. `metrics` names the counts and defines the scores, and `agreement`
compares the systems with each other.
"""
