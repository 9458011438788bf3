"""What stored runs mean: which cases changed, where, whether it is real, and the trend.

Analysis only reads the store, and never asks which evaluator made a run. Each run reaches it as
two tables, results and items, which `duckdb/` caches as Parquet and queries. On those rest:

- `diff/`: comparing systems case by case;
- `tables/`: ranking many systems, or setting them along a curve;
- `trends`: following systems over many runs;
- `breakdowns`: one system's score by tag, and an evaluator's own tables of errors;
- `runs`: the intervals of one run's matrix;
- `limits` and `gates`: what makes a user's CI fail, in one run and in a diff.

They share `statistics/` for intervals and tests, `seeds` for the systems that are one
configuration, and `comparability` for warnings.

DuckDB, Arrow and NumPy are slow to import, so `tables/`, `trends`, `runs` and `limits`, which
quick commands need, import them only when they are used.
"""
