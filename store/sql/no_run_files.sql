-- Stands in for the runs' Parquet files where there are none.
CREATE TABLE run_files (
    filename text, system integer, key text, name text, fingerprint text, status text,
    steps bigint[], seconds double, lead boolean, places text
)
