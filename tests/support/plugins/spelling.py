"""An outside evaluator that uses what NAL does not: fractions, means, gaps and shared cases.

Gold has a line `key group word` for each case, and a system has `key word`. The words `!error`,
`!skip`, `!absent` and `!crash` stand for faults. A group `a+b` feeds both a and b.
"""

from functools import partial
from itertools import zip_longest

from runtally.plugin import (
    Batch,
    BreakdownQuery,
    Case,
    Evaluator,
    Input,
    ItemTable,
    Layout,
    Metric,
    Option,
    Plan,
    Result,
    System,
    Task,
    digest,
)
from runtally.plugin.display import plain
from runtally.plugin.files.names import default_names

COUNTS = ["right", "words", "likeness"]
METRICS = [
    Metric("accuracy", {"right": "right", "words": "words"}, {"right": 1}, {"words": 1}),
    Metric("likeness", {"sum": "likeness", "n": "words"}, {"sum": 1}, {"n": 1}, overall="mean"),
]
WRONG_LETTERS = """
    SELECT letter AS key, count(*) AS wrong, count(*) / (SELECT count(*) FROM items) AS share,
        list(position) AS positions
    FROM items WHERE NOT is_right GROUP BY letter ORDER BY wrong DESC, letter"""


class Spelling(Evaluator):
    summary = "Compare spellings."
    options = (
        Option("systems", "Files of answers.", many=True, positional=True, required=True),
        Option("gold", "The right answers.", required=True),
        Option("case", "How to treat capitals.", choices=("keep", "fold"), default="keep"),
        Option("hold", "Wait at the third case while this file exists."),
    )
    items = ItemTable(
        "letters",
        {"letter": "text", "is_right": "boolean"},
        breakdowns=[
            BreakdownQuery("wrong", "Wrong letters", "Letter", WRONG_LETTERS, measured="true")
        ],
    )

    def plan(self, options, context):
        gold = context.path(options["gold"])
        paths = [context.path(system) for system in options["systems"]]
        names = default_names(paths)
        cases = [
            Case(key, group, 10 * n, digest(word.encode()), word, {"letters": list(word)}, word)
            for n, (key, group, word) in enumerate(rows(gold))
        ]
        hold = options["hold"] and context.path(options["hold"])
        fold = str.lower if options["case"] == "fold" else str
        settings = {"gold": digest(gold.read_bytes())[:8], "case": options["case"]}
        return Plan(
            Layout([System(name) for name in names], COUNTS, METRICS, settings),
            [Input(str(path), digest(path.read_bytes())) for path in (gold, *paths)],
            [
                Task(name, partial(mark, name, dict(rows(path)), cases, fold, hold))
                for name, path in zip(names, paths, strict=True)
            ],
            total=len(cases) * len(paths),
        )

    def read_items(self, view):
        for result in view.read_results():
            place = {"system": result.system, "position": result.case.position}
            pairs = zip_longest(result.case.detail, result.detail[: len(result.case.detail)])
            if result.counts is not None:
                yield [place | {"letter": a, "is_right": a == b} for a, b in pairs]

    def render(self, view):
        return plain("\n".join(f"{result.system} wrote {result.detail}" for result in view.results))


def rows(path):
    return [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n") if line]


def mark(system, answers, cases, fold, hold, stop):
    for number, case in enumerate(cases):
        while number == 2 and hold and hold.exists():
            if stop.wait(0.02):
                return
        answer = answers[case.key]
        if answer == "!crash":
            raise RuntimeError("the evaluator broke")
        right = fold(answer) == fold(case.detail)
        likeness = sum(a == b for a, b in zip(answer, case.detail, strict=False)) / len(case.detail)
        counts = None if answer == "!absent" else [int(right), 1, likeness]
        status = {"!error": "error", "!absent": "error", "!skip": "skip"}.get(answer)
        result = Result(
            system, case, status or ("pass" if right else "fail"), counts, detail=answer
        )
        if "+" in case.group:
            result.group_counts = {g: [n / 2 for n in counts] for g in case.group.split("+")}
        result.logs = {"answer": answer}
        yield Batch([result])


EVALUATOR = Spelling()
