"""The columns of the view `rover_entities`, and the breakdown that is a query on it.

`items` makes the rows. It is a module apart so that `runtally --help` need not import the scoring.
"""

from runtally.plugin import BreakdownQuery, ItemTable

# Exact F1 with each other system, on the lines that both have a file for, whatever the group.
_AGREEMENT = """
    WITH answered AS (
        SELECT system, position FROM all_results WHERE status <> 'error'
    ), others AS (
        SELECT system AS other, number FROM run_systems
        WHERE system <> getvariable('system') AND 'rover' NOT IN (system, getvariable('system'))
    ), compared AS (
        SELECT other, position FROM others JOIN answered ON system = other
        WHERE position IN (SELECT position FROM answered WHERE system = getvariable('system'))
    ), entities AS (
        SELECT other, position, count(*) AS given_by
        FROM compared JOIN all_items USING (position)
        WHERE system IN (other, getvariable('system'))
            AND in_system AND occurrence = 1 AND NOT is_stray
        GROUP BY other, position, label, line_offsets
    )
    SELECT other AS key, count(*) FILTER (given_by = 2) AS shared,
        2 * shared / sum(given_by) AS F1, list(position) FILTER (given_by = 1) AS positions
    FROM others LEFT JOIN entities USING (other)
    GROUP BY other, number ORDER BY ifnull(F1, 0) DESC, number"""

ENTITIES = ItemTable(
    "entities",
    {
        "document": "text",
        "label": "text",
        "start_offset": "integer",
        "end_offset": "integer",
        "line_offsets": "text",
        "text": "text",
        "occurrence": "integer",
        "is_stray": "boolean",
        "in_system": "boolean",
        "in_gold": "boolean",
        "in_vote": "boolean",
        "outcome": "text",
        "gold_matches": "texts",
        "vote_matches": "texts",
    },
    identity=("label", "line_offsets", "occurrence"),
    outcome=("in_system", "outcome"),
    shown=("text",),
    breakdowns=[
        BreakdownQuery(
            "agreement",
            "agreement with each other system, and the lines where they differ",
            "System",
            _AGREEMENT,
        )
    ],
)
