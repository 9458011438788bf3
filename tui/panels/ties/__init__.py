"""The panel in which people resolve the ties of a rover run.

`screen` shows one region of the evaluator's `ReviewSession` at a time and turns keys into
decisions, `editor` changes a reading's spans, and `repeats` lists where else a decision could go.
They get their rows from `drawing`, which lines the spans up under the text with `passage`.
"""
