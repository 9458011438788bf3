-- What the other side of `headings` lacks of its base: the number of cases that are missing, that of
-- passes that became skips, and the groups in which no verdict of the base has a counterpart.
SELECT
    ifnull(sum(cases) FILTER (heading = 'removed'), 0),
    ifnull(sum(cases) FILTER (base_passed AND other_skipped), 0),
    ARRAY (
        SELECT grp
        FROM headings, unnest(ifnull(base_location.groups, [base_location.grp])) AS t(grp)
        WHERE base_judged AND grp != ''
        GROUP BY grp HAVING bool_and(heading IN ('removed', 'edited') OR other_skipped)
        ORDER BY grp
    )
FROM headings
