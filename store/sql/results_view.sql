-- One row for each run, system and case. See docs/analysis.md.
CREATE VIEW results AS
SELECT
    run, run_systems.system, key, name, status, steps, seconds, fingerprint,
    [place[2:] FOR place IN split(places, chr(31)) IF place[1] = chr(30)] AS groups,
    [replace(place, chr(30), '=') FOR place IN split(places, chr(31)) IF place[1] > chr(30)] AS tags
FROM run_files
JOIN run_systems
    ON uuid = split_part(parse_filename(filename), '.', 1) AND number = run_files.system
WHERE lead
