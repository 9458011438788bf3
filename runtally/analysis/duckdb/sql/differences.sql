-- The cases on which a comparison group's sides differ, each under the first rule that applies.
CREATE OR REPLACE TABLE differences AS
WITH compared AS (
    SELECT
        comparison_group,
        key,
        arg_max(name, side) AS name,
        arg_max(grp, side) AS grp,
        arg_max(position, side) AS position,
        -- How far the worst and the best of the other sides lie above the base.
        min(merit) FILTER (side != base_side) - min(merit) FILTER (side = base_side) AS least_gain,
        max(merit) FILTER (side != base_side) - min(merit) FILTER (side = base_side) AS most_gain,
        max(weight) AS weight,
        -- Steps, scores and times mean something only where the system gave an answer.
        min(seconds) FILTER (judged) AS fastest,
        max(seconds) FILTER (judged) AS slowest,
        CASE
            WHEN count(*) < any_value(sides)
                THEN if(min(side) = any_value(base_side), 'removed', 'added')
            WHEN min(fingerprint) FILTER (status != 'error' AND fingerprint != '')
                != max(fingerprint) FILTER (status != 'error' AND fingerprint != '')
                OR min(rule) != max(rule) THEN 'edited'
            WHEN count_if(status = 'pass') NOT IN (0, count(*)) THEN CASE
                WHEN count(*) > 2 OR NOT $ordered OR bool_or(status = 'skip') THEN 'partial'
                WHEN arg_min(status, side) = 'pass' THEN 'regressed'
                ELSE 'fixed'
            END
            WHEN min(steps) FILTER (judged) != max(steps) FILTER (judged) THEN 'steps'
            WHEN min(score) FILTER (judged) != max(score) FILTER (judged) THEN 'score'
            WHEN min(answer) FILTER (judged AND answer != '') != max(answer) FILTER (judged)
                THEN 'output'
            WHEN min(status) != max(status) THEN 'status'
            WHEN slowest >= $noise_ratio * fastest AND slowest - fastest >= $noise_seconds
                THEN 'time'
        END AS change
    FROM (SELECT *, status IN ('pass', 'fail') AS judged FROM suspects)
    GROUP BY comparison_group, key
)
SELECT
    comparison_group, key, name, grp, position, change, least_gain, most_gain, weight,
    CASE
        WHEN change = 'time' THEN 3
        WHEN change IN ('steps', 'score', 'output', 'status') THEN 2
        ELSE 1
    END AS level,
    CASE WHEN change = 'time' THEN slowest / nullif(fastest, 0) END AS time_ratio
FROM compared
WHERE change IS NOT NULL
