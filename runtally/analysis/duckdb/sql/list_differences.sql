-- Number the differences that pass a filter, so that any page of them is cheap.
CREATE OR REPLACE TABLE listed AS
SELECT row_number() OVER (
    ORDER BY lead DESC, if(lead > 0, weight, 0) DESC, level, comparison_group, position, key
) - 1 AS number, *
FROM (
    -- How large a loss or a gain is, if those are to come first. For any other case it is 0.
    SELECT *, greatest(0, round(
        CASE $first::text WHEN 'losses' THEN -least_gain WHEN 'gains' THEN most_gain END, 12
    )) AS lead
    FROM differences
)
WHERE level <= $level
    AND list_bool_and(list_append(
        [
            contains(
                nfc_normalize(lower(concat_ws(' ', key, name, grp, change))),
                nfc_normalize(lower(word))
            )
            FOR word IN $words::text[]
        ],
        true
    ))
    AND (NOT $narrowed OR (comparison_group, key) IN (SELECT (comparison_group, key) FROM placed))
ORDER BY number
