-- A page of the listed differences, one row for each side that has the case.
SELECT page.number, page.comparison_group, page.key, page.name, page.grp, page.level, page.change,
    page.time_ratio, cells.side, cells.status, cells.steps, cells.seconds, cells.grade, cells.weight
FROM (FROM listed WHERE number >= $start AND number < $stop) AS page
JOIN suspects AS cells ON cells.comparison_group = page.comparison_group AND cells.key = page.key
ORDER BY page.number, cells.side
