-- The rows that SQLite spooled as CSV, with one column for each count.
SELECT
    position, system, key, name, fingerprint, status, steps, seconds, grp, lead,
    answer, places,
    md5_number_lower(coalesce(score, '')) AS score,
    counts IS NOT NULL AS measured
    /* counts */
FROM read_csv(
    $path, auto_detect = false, header = false, quote = '"', escape = '"', new_line = '\r\n',
    hive_partitioning = false, max_line_size = 16000000,
    force_not_null = ['key', 'name', 'fingerprint', 'answer', 'grp', 'places'],
    columns = {
        position: 'bigint', system: 'integer', key: 'text', name: 'text', fingerprint: 'text',
        status: 'text', steps: 'bigint[]', seconds: 'double', answer: 'text', score: 'text',
        grp: 'text', counts: 'double[]', lead: 'boolean', places: 'text'
    }
)
