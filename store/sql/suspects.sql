-- The cells of the cases that may differ. Most are the same everywhere, and this pass is cheap.
CREATE OR REPLACE TABLE suspects AS
FROM cells SEMI JOIN (
    SELECT lane, key
    FROM (SELECT *, hash(fingerprint, status, steps, score, answer) AS everything FROM cells)
    GROUP BY lane, key
    HAVING count(*) < min(lane_size) OR min(everything) != max(everything)
        OR max(seconds) - min(seconds) >= $noise_seconds
) USING (lane, key)
