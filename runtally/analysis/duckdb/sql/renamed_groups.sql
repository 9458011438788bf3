-- Each group of the `old` cases, with each of the `new` that is the same file: they share half of
-- the smaller one's cases, and at least one case is unedited.
WITH old AS (FROM {old}),
new AS (FROM {new}),
unedited AS (
    SELECT a.grp AS old_name, b.grp AS new_name, count(*) AS cases
    FROM (SELECT DISTINCT grp, fingerprint FROM old) AS a
    JOIN (SELECT DISTINCT grp, fingerprint FROM new) AS b USING (fingerprint)
    GROUP BY ALL
),
alike AS (
    SELECT a.grp AS old_name, b.grp AS new_name, count(*) AS cases
    FROM (SELECT DISTINCT grp, content FROM old) AS a
    JOIN (SELECT DISTINCT grp, content FROM new) AS b USING (content)
    GROUP BY ALL
),
sizes AS (SELECT grp, count(DISTINCT content) AS size FROM (FROM old UNION ALL FROM new) GROUP BY grp)
SELECT old_name, new_name
FROM unedited LEFT JOIN alike USING (old_name, new_name)
JOIN sizes AS a ON a.grp = old_name
JOIN sizes AS b ON b.grp = new_name
WHERE 2 * greatest(unedited.cases, alike.cases) >= least(a.size, b.size)
ORDER BY unedited.cases DESC, old_name, new_name
