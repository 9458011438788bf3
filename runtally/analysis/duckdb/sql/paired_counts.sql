-- Two sides' counts on each case of `stacked`, by group and (with no group) in all.
-- Cases with the same counts share a row. The order is fixed, so that a seed gives one result.
SELECT * EXCLUDE (times), sum(times)::bigint AS times
FROM (
    SELECT grp, ifnull(fsum(COLUMNS('^(before|after)_')), 0), any_value(times) AS times
    FROM stacked
    GROUP BY GROUPING SETS ((key, grp), (key))
)
GROUP BY ALL ORDER BY ALL
