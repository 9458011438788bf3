"""Handing runs to DuckDB.

DuckDB never opens the SQLite file. `results` and `items` each turn a stored run into Arrow
tables, `parquet` caches those as disposable files beside the store, and a `session.Session` reads
the files. `queries` runs a user's own SQL on them; ours is in `sql/`.
"""
