-- The key and the group by which each of `earlier_cases` is compared.
CREATE OR REPLACE TABLE {table} AS
SELECT
    position,
    earlier.key AS own_key,
    coalesce(
        partners.key,
        if(earlier.key IN (SELECT key FROM known_cases), earlier.key || '@' || $run, earlier.key)
    ) AS key,
    coalesce(
        partners.grp, ($new::text[])[list_position($old::text[], earlier.grp)], earlier.grp
    ) AS grp
FROM earlier_cases AS earlier LEFT JOIN partners USING (position)
