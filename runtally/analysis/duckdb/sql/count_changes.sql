-- How many cases of each group differ in each way.
SELECT comparison_group, grp, change, count(*) FROM differences GROUP BY ALL ORDER BY min(level), change
