"""The tables of `runtally breakdown`, as queries on the words that `items` rebuilds."""

from dataclasses import replace
from typing import Any

from runtally.plugin import BreakdownQuery

# A system has no judgement on the words of a file that it lacks, and a tagger has none on syntax.
_IS_SCORED, _IS_PARSED = "aligned IS NOT NULL", "las_correct IS NOT NULL"

# What kind of wrong attachment a word has, for a diff.
MISTAKE = """relation || CASE
    WHEN NOT aligned THEN ', other tokens'
    WHEN relation_correct THEN ', wrong head'
    ELSE ' as ' || system_relation || if(head_correct, '', ', wrong head') END"""

_WRONG_VALUES = """
    SELECT {0} AS wanted, system_{0} AS found, position FROM items
    WHERE aligned AND NOT {0}_correct"""

# A row for each feature in which a word differs. Equal words are gathered, to be split only once.
_WRONG_FEATURES = """
    WITH pairs AS (
        SELECT split(ufeats, '|') AS gold, split(system_ufeats, '|') AS output,
            list(position) AS positions
        FROM items WHERE aligned AND NOT ufeats_correct GROUP BY ufeats, system_ufeats
    ), features AS (
        SELECT *, unnest(list_distinct(
            [split_part(part, '=', 1) FOR part IN list_concat(gold, output)]
        )) AS name
        FROM pairs
    )
    SELECT
        ifnull([p FOR p IN gold IF split_part(p, '=', 1) = name][-1], 'no ' || name) AS wanted,
        ifnull([p FOR p IN output IF split_part(p, '=', 1) = name][-1], 'no ' || name) AS found,
        unnest(positions) AS position
    FROM features WHERE name <> '' AND wanted <> found"""

_CONFUSIONS = """
    SELECT wanted || ' as ' || found AS key, count(*) AS words, list(position) AS positions
    FROM ({}) GROUP BY wanted, found ORDER BY words DESC, wanted, found"""

# Each of the system's arcs is either a correct one of the gold's, or spurious.
_LAS_BY_RELATION = f"""
    WITH arcs AS (
        SELECT relation, true AS is_gold, head_correct, las_correct, position
        FROM items WHERE {_IS_PARSED}
        UNION ALL
        SELECT unnest(spurious_relations), false, false, false, position FROM items
    )
    SELECT relation AS key,
        count(*) FILTER (is_gold) AS gold,
        count(*) FILTER (las_correct OR NOT is_gold) AS system,
        count(*) FILTER (las_correct) AS correct,
        count(*) FILTER (head_correct) / nullif(gold, 0) AS "UAS",
        correct / nullif(system, 0) AS precision,
        correct / nullif(gold, 0) AS recall,
        2 * correct / (gold + system) AS "F1",
        list(position) FILTER (NOT las_correct) AS positions
    FROM arcs GROUP BY relation ORDER BY gold DESC, relation"""

# A row leads to the sentences in which one of its words is wrongly attached.
_LAS_BY = f"""
    SELECT {{key}} AS key, count(*) AS words, count(*) FILTER (las_correct) AS correct,
        count(*) FILTER (head_correct) / words AS "UAS", correct / words AS "LAS",
        list(DISTINCT position) FILTER (NOT las_correct) AS positions
    FROM items WHERE {_IS_PARSED} AND ({{key}}) IS NOT NULL
    GROUP BY 1 ORDER BY {{order}}"""

_LENGTH = """CASE WHEN head = 0 THEN 'root' WHEN arc_length >= 7 THEN '7+'
    WHEN arc_length >= 3 THEN '3-6' ELSE arc_length::text END"""
_SIDE = "CASE WHEN head = 0 THEN 'root' WHEN head < id THEN 'left' WHEN head > id THEN 'right' END"
_DEPTH = "if(depth >= 7, '7+', depth::text)"


def _either(column: str, yes: str, no: str) -> str:
    return f"CASE {column} WHEN true THEN '{yes}' WHEN false THEN '{no}' END"


def _las_by(name: str, title: str, heading: str, key: str, **more: Any) -> BreakdownQuery:
    """Declare a table of LAS over the gold words that have each value of the expression `key`."""
    sql = _LAS_BY.format(key=key, order="1" if "scale" in more else "words DESC, 1")
    usual = BreakdownQuery(name, f"LAS by {title}", heading, sql, _IS_PARSED, name, ["LAS"])
    return replace(usual, **more)


BREAKDOWNS = [
    *(
        BreakdownQuery(
            name,
            f"{title} confusions",
            "Gold as system",
            _CONFUSIONS.format(wrong),
            measured,
            compared=["words"],
        )
        for name, title, wrong, measured in (
            ("upos", "UPOS", _WRONG_VALUES.format("upos"), _IS_SCORED),
            ("relation", "Relation", _WRONG_VALUES.format("relation"), _IS_PARSED),
            ("feature", "Feature", _WRONG_FEATURES, _IS_SCORED),
            ("lemma", "Lemma", _WRONG_VALUES.format("lemma"), _IS_SCORED),
        )
    ),
    BreakdownQuery(
        "las",
        "LAS by relation",
        "Relation",
        _LAS_BY_RELATION,
        _IS_PARSED,
        by="relation",
        compared=["F1", "precision", "recall"],
    ),
    _las_by("arc_length", "arc length", "Arc length", _LENGTH, scale=["1", "2", "3-6", "7+"]),
    _las_by("direction", "direction", "Head is", _SIDE),
    _las_by("depth", "depth", "Depth", _DEPTH, scale=[*"123456", "7+"]),
    _las_by(
        "projectivity",
        "projectivity",
        "Gold arc",
        _either("is_projective", "projective", "non-projective"),
    ),
    _las_by("pos", "UPOS", "UPOS", "upos", by="upos"),
    _las_by(
        "seen",
        "words seen in training",
        "Word",
        _either("seen", "seen", "unseen"),
        measured=f"{_IS_PARSED} AND seen IS NOT NULL",
        needs="a run that was given --train",
    ),
    _las_by("punctuation", "punctuation", "Word", "if(upos = 'PUNCT', 'PUNCT', 'other')"),
]
