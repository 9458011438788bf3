"""The columns of the view `rover_entities`, and the breakdowns that are queries on it.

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

# A line is in the group of each of its labels, so a group's lines have other labels' entities too.
# The label `all` has a group of another name: see `scoring.results.group_of`.
_IN_GROUP = "ifnull(if({0} = 'all', 'all (label)', {0}) = getvariable('grp'), true)"

# The modes are those against the gold if the run has one, as the outcome is.
_WRONG_ENTITIES = f"""
    SELECT label || ' ' || text AS key, count(*) AS entities,
        count(*) FILTER (len(ifnull(gold_matches, vote_matches)) > 0) AS nearly,
        list(position) AS positions
    FROM items WHERE outcome = '{{}}' AND {_IN_GROUP.format("label")}
    GROUP BY 1 ORDER BY entities DESC, 1"""

# Where the same words have several wrong labels, those are paired one to one, in their order.
_CONFUSIONS = f"""
    WITH wrong AS (
        SELECT position, line_offsets, label, outcome, row_number() OVER (
            PARTITION BY position, line_offsets, outcome ORDER BY label) AS turn
        FROM items WHERE outcome IN ('fn', 'fp') AND NOT is_stray
    )
    SELECT wanted.label || ' as ' || given.label AS key, count(*) AS entities,
        list(position) AS positions
    FROM wrong AS wanted JOIN wrong AS given USING (position, line_offsets, turn)
    WHERE wanted.outcome = 'fn' AND given.outcome = 'fp'
        AND ({_IN_GROUP.format("wanted.label")} OR {_IN_GROUP.format("given.label")})
    GROUP BY 1 ORDER BY entities DESC, 1"""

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
        ),
        BreakdownQuery(
            "label", "label confusions", "Reference as system", _CONFUSIONS, compared=["entities"]
        ),
        *(
            BreakdownQuery(
                name,
                f"{name} entities",
                "Entity",
                _WRONG_ENTITIES.format(outcome),
                compared=["entities"],
            )
            for name, outcome in (("missed", "fn"), ("spurious", "fp"))
        ),
    ],
)
