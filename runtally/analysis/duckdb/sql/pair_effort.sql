-- The steps and the time of two sides, on the cases of a group that both passed.
SELECT
    sum(list_sum(base.steps)), sum(list_sum(other.steps)), fsum(base.seconds), fsum(other.seconds)
FROM base JOIN other USING (key)
WHERE base.status = 'pass' AND other.status = 'pass' AND NOT edited(base, other)
    AND ($grp IS NULL OR base.grp = $grp)
