"""One SQLite file of runs, and DuckDB analysis over disposable Parquet copies of them."""
