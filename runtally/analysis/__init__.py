"""What stored runs mean: which cases changed, where, whether it is real, and the trend.

Analysis only reads the store, and never asks which evaluator made a run. Each run reaches it as
two tables, results and items, which `duckdb/` caches as Parquet and queries. On those rest:

- `diff/`: comparing systems case by case;
- `breakdowns`: one system's score by tag, and an evaluator's own tables of errors;
- `ranking` and `trends`: many systems, and many runs, each tested through a diff;
- `statistics/`: the intervals and tests;
- `gates`: what makes a user's CI fail.

DuckDB, Arrow and NumPy are slow to import, so `gates`, `ranking`, `trends` and `runs`, which
quick commands need, import them only when they are used.
"""
