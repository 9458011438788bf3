-- Each side's steps and time on the cases that its whole comparison group passed: in each
-- group, and in all, whose `grp` is null.
SELECT side, grp, count(*), sum(list_sum(steps)), fsum(seconds)
FROM cells
SEMI JOIN (
    SELECT comparison_group, key FROM cells WHERE status = 'pass'
    GROUP BY comparison_group, key, fingerprint HAVING count(*) = any_value(sides)
) AS passed USING (comparison_group, key)
GROUP BY side, ROLLUP (grp)
