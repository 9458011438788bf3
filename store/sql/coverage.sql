-- What another side lacks of its base: cases that are missing, passes that became skips, and the
-- groups in which no verdict of the base has a counterpart.
WITH paired AS (
    SELECT
        [place[2:] FOR place IN split(base.places, chr(31)) IF place[1] = chr(30)] AS groups,
        other.key IS NULL AS missing,
        base.status = 'pass' AND other.status = 'skip' AS skipped,
        base.status IN ('pass', 'fail') AS judged,
        other.status != 'skip'
            AND NOT edited(base.fingerprint, other.fingerprint, base.status, other.status) AS compared
    FROM (FROM cells WHERE side = $base) AS base
    LEFT JOIN (FROM cells WHERE side = $other) AS other ON base.key = other.key
)
SELECT
    count(*) FILTER (missing),
    count(*) FILTER (skipped),
    (
        SELECT ifnull(list(grp ORDER BY grp), []) FROM (
            SELECT grp FROM paired, unnest(groups) AS t(grp)
            WHERE judged GROUP BY grp HAVING count(*) FILTER (compared) = 0
        )
    )
FROM paired
