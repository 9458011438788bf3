-- Each heading's cases, those that metrics are compared on, and those of unknown content or output.
SELECT
    heading,
    sum(cases),
    sum(if(measured AND heading != 'edited', cases, 0)),
    sum(if(half_known, cases, 0)),
    sum(if(half_hashed AND heading = 'same' AND NOT half_known, cases, 0))
FROM headings GROUP BY heading
