-- The cases that have all of some groups and tags, on any of their sides.
CREATE OR REPLACE TABLE placed AS
SELECT comparison_group, key
FROM (SELECT comparison_group, key, unnest(places) AS place FROM cells WHERE len($places) > 0)
WHERE list_contains($places::struct(tag text, value text)[], place)
GROUP BY ALL HAVING count(DISTINCT place) = len($places)
