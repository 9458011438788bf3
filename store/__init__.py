"""The SQLite file that holds every run. All SQL on that file is here and in the migrations.

`database` opens and migrates it. A run goes in through `writer`, which stores each batch with its
sums (`tallies`) and its compressed `texts`, while `liveness` holds the run's lock.

Runs come out through `run_names` (which run a name means), `runs` (headers and sums), `cases`
(results, a page at a time) and `history` (across runs). `decisions` and `prediction_cache` hold
what outlives a run, and `transfer` copies runs between stores. docs/store.md lists the tables.
"""
