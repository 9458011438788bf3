-- One side's summed counts by group, on the cases that the other side measured with the same content.
-- A count that was not measured makes its sum undefined.
SELECT
    grp,
    count(*) FILTER (lead),
    CASE WHEN count(COLUMNS('^count_')) = count(*) THEN fsum(COLUMNS('^count_')) END
FROM query_table($run) AS mine
SEMI JOIN (FROM cells WHERE side = $other AND measured) AS theirs
    ON mine.key = theirs.key
    AND (mine.fingerprint = theirs.fingerprint OR 'error' IN (mine.status, theirs.status)
        OR '' IN (mine.fingerprint, theirs.fingerprint))
WHERE mine.system = $system AND mine.measured
GROUP BY grp
ORDER BY min(position), grp
