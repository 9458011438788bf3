-- The groups and tags that hold more than their share of a pair's regressions or fixes.
WITH compared AS (FROM headings WHERE heading NOT IN ('added', 'removed', 'edited')),
totals AS (SELECT heading, sum(cases) AS total, sum(sum(cases)) OVER () AS everything
    FROM compared GROUP BY heading),
placed AS (
    SELECT heading, place, sum(cases) AS here, sum(sum(cases)) OVER (PARTITION BY place) AS size
    FROM (
        SELECT heading, cases,
            unnest(list_distinct(split(base_places || chr(31) || other_places, chr(31)))) AS place
        FROM compared
    )
    WHERE place != ''
    GROUP BY heading, place
)
SELECT heading, place, here, total, size, everything
FROM placed JOIN totals USING (heading)
WHERE heading IN ('regressed', 'fixed') AND here * everything > total * size
QUALIFY row_number() OVER (
    PARTITION BY heading ORDER BY here * everything - total * size DESC, place
) <= $most
ORDER BY heading DESC, here * everything - total * size DESC, place
