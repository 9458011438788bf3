-- What a breakdown query reads as `results`: one system's, in one group or in all.
CREATE OR REPLACE TABLE results AS
FROM all_results
WHERE system = getvariable('system') AND ($group IS NULL OR list_contains(groups, $group))
