-- The same as stack_cases, where no case feeds two groups: alike cases are merged in the join.
CREATE OR REPLACE TABLE stacked AS
WITH kinds AS MATERIALIZED (
    SELECT row_number() OVER () AS key, * FROM (
        SELECT base.grp AS old, other.grp AS new, COLUMNS('^(before|after)_'), count(*) AS times
        FROM before_rows AS base JOIN after_rows AS other ON base.key = other.key
        WHERE base.measured AND other.measured
        AND NOT edited(base, other)
        GROUP BY ALL
    )
)
SELECT key, old AS grp, COLUMNS('^before_'), times FROM kinds
UNION ALL BY NAME
SELECT key, new AS grp, COLUMNS('^after_'), times FROM kinds
