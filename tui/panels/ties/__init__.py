"""The panel in which people resolve the ties of a rover run.

`screen` turns keys into moves of a `cursor` through the evaluator's `ReviewSession`, and into
decisions; `page` lays out what it shows. `editor` changes a reading's spans, and `repeats` lists
where else a decision could go. They get their rows from `drawing`, which lines the spans up under
the text with `passage`.
"""
