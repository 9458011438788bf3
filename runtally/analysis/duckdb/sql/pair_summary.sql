-- How many cases of two sides fall under each heading, by the groups and tags that they have.
CREATE OR REPLACE TABLE headings AS
SELECT
    CASE
        WHEN base.key IS NULL THEN 'added'
        WHEN other.key IS NULL THEN 'removed'
        WHEN edited(base, other) THEN 'edited'
        WHEN base.status = 'pass' AND other.status IN ('fail', 'error') THEN 'regressed'
        WHEN base.status IN ('fail', 'error') AND other.status = 'pass' THEN 'fixed'
        WHEN base.status != other.status OR base.score != other.score
            OR nullif(base.answer, '') != nullif(other.answer, '')
            OR base.steps IS DISTINCT FROM other.steps THEN 'changed'
        ELSE 'same'
    END AS heading,
    base.measured AND other.measured AS measured,
    (base.fingerprint = '') != (other.fingerprint = '')
        AND base.status != 'error' AND other.status != 'error' AS half_known,
    (base.answer = '') != (other.answer = '') AS half_hashed,
    base.status IN ('pass', 'fail') AS base_judged,
    base.status = 'pass' AS base_passed,
    other.status = 'skip' AS other_skipped,
    base.location AS base_location,
    other.location AS other_location,
    count(*) AS cases
FROM base FULL JOIN other ON base.key = other.key
GROUP BY ALL
