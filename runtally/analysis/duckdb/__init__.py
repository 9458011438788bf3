"""Handing runs to DuckDB.

DuckDB never opens the SQLite file. `results` and `items` each turn a stored run into Arrow
tables, `parquet` caches those as disposable files beside the store, and a `session.Session` reads
the files. `samples` hands their counts to the statistics. `queries` runs a user's own SQL on the
`views`; ours is in `sql/`.
"""
