"""The tables of `runtally breakdown`: what a test's failures share, and which classes are confused.

Each is a query on the rows that `items` gives.
"""

from runtally.plugin import BreakdownQuery

# A trait is something that a case or a variant has: a filling, a label, a word or an edit. It is
# named if Fisher's exact test finds it among the failures more often than chance would put any
# of the test's traits there (Bonferroni, at 5%).
_CAUSES = r"""
WITH cases AS (
    SELECT grp, position, status = 'fail' AS failed, tags,
        list_bool_or([starts_with(tag, 'template=') FOR tag IN tags]) AS has_template
    FROM results
    WHERE status IN ('pass', 'fail') AND grp IN (SELECT grp FROM results WHERE status = 'fail')
), variants AS (
    SELECT grp, position, items.failed, edits FROM items SEMI JOIN cases USING (position)
    WHERE edits IS NOT NULL AND score IS NOT NULL
), traits AS (
    SELECT grp, 'cases' AS unit, position, failed, 1 AS kind,
        unnest([regexp_replace(tag, '^([^=]*)=', '{\1} = ') FOR tag IN tags
            IF NOT regexp_matches(tag, '^(capability|type)=')]) AS trait
    FROM cases
    UNION ALL
    SELECT cases.grp, 'cases', position, cases.failed, 2, 'the label ' || label
    FROM cases JOIN items USING (position) WHERE number = 1 AND label IS NOT NULL
    UNION ALL
    SELECT grp, 'variants', position, failed, 3, 'variants ' || unnest(edits) FROM variants
    UNION ALL
    SELECT cases.grp, 'cases', position, cases.failed, 4, 'the word "' || unnest(list_distinct(
        regexp_extract_all(
            regexp_replace(lower(concat(text, ' ', second_text)), 'n[''’]t\b', ' n''t', 'g'),
            'n''t|[\pL\pM\pN]+'
        )
    )) || '"'
    FROM cases JOIN items USING (position) WHERE number = 1 AND has_template IS NOT true
), totals AS (
    SELECT grp, 'cases' AS unit, count(*) AS total, count(*) FILTER (failed) AS failures
    FROM cases GROUP BY grp
    UNION ALL
    SELECT grp, 'variants', count(*), count(*) FILTER (failed) FROM variants GROUP BY grp
), counted AS (
    SELECT grp, unit, kind, trait, count(*) AS size, count(*) FILTER (failed) AS hits,
        list(position) FILTER (failed) AS positions, count(*) OVER (PARTITION BY grp) AS tried
    FROM traits GROUP BY grp, unit, kind, trait HAVING count(*) > 1
), tested AS (
    -- The tail of the hypergeometric distribution. Where it is small, its terms fall off quickly.
    SELECT *, list_sum([
        exp(lgamma(size + 1) - lgamma(k + 1) - lgamma(size - k + 1)
            + lgamma(total - size + 1) - lgamma(failures - k + 1)
            - lgamma(total - size - failures + k + 1)
            - lgamma(total + 1) + lgamma(failures + 1) + lgamma(total - failures + 1))
        FOR k IN range(hits, least(size, failures, hits + 500) + 1)
    ]) AS p
    FROM counted JOIN totals USING (grp, unit)
    WHERE list_unique(positions) > 1 AND hits * total > failures * size
), named AS (
    SELECT *, row_number() OVER (PARTITION BY grp ORDER BY p, hits DESC, kind, trait) AS place
    FROM tested
    -- A small test cannot beat chance, but a filling that splits it exactly is worth naming.
    WHERE p * tried <= 0.05 OR (kind = 1 AND hits = size AND hits = failures)
)
SELECT grp || ': ' || trait AS key, hits AS "failures with it", failures AS "of",
    hits / size AS "fail_rate with", (failures - hits) / (total - size) AS "without", positions
FROM named WHERE place <= 5
ORDER BY place, failures DESC, grp
"""

_CLASSES = """
WITH outcomes AS (
    SELECT position, label_set, predicted_set,
        unnest(list_distinct(label_set || predicted_set)) AS key
    FROM items WHERE predicted_set IS NOT NULL
), counted AS (
    SELECT key,
        count(*) FILTER (list_contains(label_set, key)) AS labelled,
        count(*) FILTER (list_contains(predicted_set, key)) AS predicted,
        list(position) FILTER (list_contains(label_set, key) != list_contains(predicted_set, key))
            AS positions
    FROM outcomes GROUP BY key
)
SELECT key, labelled, predicted, (labelled + predicted - ifnull(len(positions), 0)) // 2 AS correct,
    correct / nullif(predicted, 0) AS "precision", correct / nullif(labelled, 0) AS recall,
    2 * correct / (labelled + predicted) AS "F1", positions
FROM counted ORDER BY labelled DESC, key
"""

# Only the commonest predictions get a column, so that the matrix can be read.
_CONFUSION = """
WITH answered AS (
    SELECT position, label, prediction, count(*) OVER (PARTITION BY prediction) AS times
    FROM items WHERE predicted_set IS NOT NULL AND NOT is_multi_label
), named AS (
    SELECT position, label, CASE WHEN dense_rank() OVER (ORDER BY times DESC, prediction) <= 20
        THEN 'as ' || prediction ELSE 'other' END AS heading
    FROM answered
), wrong AS (
    SELECT label, list(position) FILTER (label != prediction) AS positions FROM answered GROUP BY 1
)
SELECT label AS key, matrix.* EXCLUDE (label), positions
FROM (PIVOT named ON heading USING count(*) GROUP BY label) AS matrix JOIN wrong USING (label)
ORDER BY key
"""

_MISTAKES = """
SELECT label || ' as ' || prediction AS key, count(*) AS rows, list(position) AS positions
FROM items WHERE predicted_set IS NOT NULL AND label != prediction
GROUP BY 1 ORDER BY 2 DESC, 1
"""

_LABELLED_DATA = "a labelled data file with classes"

BREAKDOWNS = [
    BreakdownQuery(
        "causes",
        "What each test's failures share",
        "Test: trait",
        _CAUSES,
        needs="failures that share a filling, a word or a change more often than by chance",
    ),
    BreakdownQuery(
        "classes",
        "Precision and recall",
        "Class",
        _CLASSES,
        compared=["F1", "precision", "recall"],
        needs=_LABELLED_DATA,
    ),
    BreakdownQuery(
        "confusion", "Confusion matrix", "Label", _CONFUSION, needs=f"{_LABELLED_DATA}, one a row"
    ),
    BreakdownQuery(
        "mistakes",
        "Commonest mistakes",
        "Label as prediction",
        _MISTAKES,
        compared=["rows"],
        needs=f"{_LABELLED_DATA}, and a wrong prediction",
    ),
]
