-- The groups and tags that hold more than their share of a pair's regressions or fixes.
WITH compared AS (FROM headings WHERE heading NOT IN ('added', 'removed', 'edited')),
totals AS (SELECT heading, sum(cases) AS total, sum(sum(cases)) OVER () AS everything
    FROM compared GROUP BY heading),
placed AS (
    SELECT heading, place, sum(cases) AS here, sum(sum(cases)) OVER (PARTITION BY place) AS size
    FROM (
        SELECT heading, cases,
            unnest(list_distinct(base_places(base_location) || other_places(other_location))) AS place
        FROM compared
    )
    GROUP BY heading, place
)
SELECT heading, place.tag, place.value, here, total, size, everything
FROM placed JOIN totals USING (heading)
WHERE heading IN ('regressed', 'fixed') AND here * everything > total * size
QUALIFY row_number() OVER (
    PARTITION BY heading ORDER BY here * everything - total * size DESC, place.tag NULLS FIRST, place.value
) <= $most
ORDER BY heading DESC, here * everything - total * size DESC, place.tag NULLS FIRST, place.value
