-- Each side's steps and time on the cases that its whole comparison group passed.
SELECT side, count(*), sum(list_sum(steps)), fsum(seconds)
FROM cells
SEMI JOIN (
    SELECT comparison_group, key FROM cells WHERE status = 'pass'
    GROUP BY comparison_group, key, fingerprint HAVING count(*) = any_value(sides)
) AS passed USING (comparison_group, key)
GROUP BY side
