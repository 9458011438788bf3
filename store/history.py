"""Reading across the finished runs, in the order in which they began."""

from typing import NamedTuple

from runtally.records.cases import Status
from runtally.store.database import Store, from_json


class FinishedRun(NamedTuple):
    """Enough of a run to tell whether it belongs in a trend."""

    id: int
    evaluator: str
    metric_names: set[str]


class PastResult(NamedTuple):
    """One system's result on one case in one run."""

    run: int
    evaluator: str
    system: str
    status: Status
    fingerprint: str


def finished_runs(store: Store) -> list[FinishedRun]:
    """List every finished run, the oldest first."""
    rows = store.rows(
        "SELECT id, evaluator, metrics FROM runs WHERE status = 'finished' ORDER BY started_at, id"
    )
    return [
        FinishedRun(run, evaluator, {metric["name"] for metric in from_json(metrics)})
        for run, evaluator, metrics in rows
    ]


def case_history(store: Store, key: str, evaluator: str | None) -> list[PastResult]:
    """List every result on the case `key`, the oldest first, in one evaluator's runs or in all."""
    rows = store.rows(
        """SELECT id, evaluator, systems.name, results.status, fingerprint
           FROM runs CROSS JOIN cases ON cases.run_id = id AND key = :key
           JOIN results USING (run_id, position) JOIN systems USING (run_id, system)
           WHERE runs.status = 'finished' AND evaluator = ifnull(:evaluator, evaluator)
           ORDER BY started_at, id, results.system""",
        {"key": key, "evaluator": evaluator},
    )
    return [PastResult(*row) for row in rows]
