-- Two sides' counts on each case that both measured, by group and (with no group) in all.
-- Cases with the same counts share a row. The order is fixed, so that a seed gives one result.
WITH shared AS (
    SELECT base.key
    FROM (FROM cells WHERE side = $base AND measured) AS base
    JOIN (FROM cells WHERE side = $other AND measured) AS other ON base.key = other.key
        AND (base.fingerprint = other.fingerprint OR 'error' IN (base.status, other.status)
            OR '' IN (base.fingerprint, other.fingerprint))
),
by_case AS (
    SELECT grp, fsum(COLUMNS('^(before|after)_'))
    FROM stacked SEMI JOIN shared USING (key)
    GROUP BY GROUPING SETS ((key, grp), (key))
)
SELECT *, count(*) AS times FROM by_case GROUP BY ALL ORDER BY ALL
