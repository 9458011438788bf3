-- Pair the unpaired cases of one scope that are alike. Of several, the first goes with the first.
INSERT INTO partners
WITH unpaired AS (
    SELECT *, true AS is_earlier FROM earlier_cases ANTI JOIN partners USING (position)
    UNION ALL
    SELECT *, false FROM known_cases ANTI JOIN partners USING (key)
),
numbered AS (
    SELECT position, key, grp, own_id, is_earlier, {likeness} AS likeness,
        ifnull(($scopes::text[])[list_position($groups::text[], grp)], grp) AS scope,
        row_number() OVER (PARTITION BY is_earlier, scope, likeness ORDER BY position, key) AS nth
    FROM unpaired WHERE likeness IS NOT NULL
)
SELECT earlier.position, known.key, known.grp
FROM numbered AS earlier JOIN numbered AS known USING (scope, likeness, nth)
WHERE earlier.is_earlier AND NOT known.is_earlier
    -- Two cases that differ in both their ids and their content only happen to share a key.
    AND NOT ($by_key AND earlier.own_id IS NOT NULL AND known.own_id IS NOT NULL)
