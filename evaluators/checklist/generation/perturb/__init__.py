"""Making variants of an example, for invariance and directional tests.

`chain` reads a test's `perturb` and applies its steps in turn. The steps work on one text, and are
in `surface`, `contractions`, `negation`, `entities` and `contextual`.
"""
