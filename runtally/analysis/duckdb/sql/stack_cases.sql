-- Each side's rows on the cases that both measured.
CREATE OR REPLACE TABLE stacked AS
SELECT * EXCLUDE (fingerprint, rule, status, lead, measured), 1 AS times
FROM (FROM before_rows UNION ALL BY NAME FROM after_rows)
SEMI JOIN (
    SELECT base.key
    FROM (FROM before_rows WHERE lead) AS base
    JOIN (FROM after_rows WHERE lead) AS other ON base.key = other.key
    WHERE base.measured AND other.measured
        AND NOT edited(base, other)
) USING (key)
