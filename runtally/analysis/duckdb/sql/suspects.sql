-- The cells of the cases that may differ. Most are the same everywhere, and this pass is cheap.
CREATE OR REPLACE TABLE suspects AS
SELECT * EXCLUDE (places) FROM cells SEMI JOIN (
    SELECT comparison_group, key
    FROM (SELECT *, hash(fingerprint, rule, status, steps, score, answer) AS everything FROM cells)
    GROUP BY comparison_group, key
    HAVING count(*) < min(sides) OR min(everything) != max(everything)
        OR max(seconds) - min(seconds) >= $noise_seconds
) USING (comparison_group, key)
