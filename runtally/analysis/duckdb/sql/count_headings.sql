-- Each heading's cases, those of them that metrics are compared on, and those of unknown content.
SELECT
    heading,
    sum(cases),
    sum(if(measured AND heading != 'edited', cases, 0)),
    sum(if(half_known, cases, 0))
FROM headings GROUP BY heading
