"""People's review of a run's regions, shared by `runtally ties` and the app's panel.

A `session` sorts the regions into queues, records decisions and keeps the `live_scores` up to date.
`priority` orders and divides the work, `repeats` finds where a decision can be copied, and the
`outlook` says whether more decisions could change the ranking.
`commands` lists regions as JSON and applies the `choices` that come back. The `span_editor` holds
a reading while someone changes it in the panel.
"""
