-- Each system's summed counts for each value of each tag, in the order in which they first occur.
-- A sum is NULL if any of its counts was not measured.
WITH placed AS (
    SELECT system, position, {counts},
        unnest(places, recursive := true), generate_subscripts(places, 1) AS place_number
    FROM (SELECT *, {places} AS places FROM {results})
    WHERE list_contains($systems, system)
        AND ($group IS NULL OR list_contains(ifnull(groups, [grp]), $group))
)
SELECT
    system, tag, value, list(position ORDER BY position),
    if(count(COLUMNS('^count_')) = count(*), fsum(COLUMNS('^count_')), NULL)
FROM placed
WHERE tag = ifnull($tag, tag)
GROUP BY system, tag, value
ORDER BY min((position, place_number))
