-- Each side's steps and time on the cases that its whole lane passed.
SELECT side, count(*), sum(list_sum(steps)), fsum(seconds)
FROM cells
SEMI JOIN (
    SELECT lane, key FROM cells WHERE status = 'pass'
    GROUP BY lane, key, fingerprint HAVING count(*) = any_value(lane_size)
) AS passed USING (lane, key)
GROUP BY side
