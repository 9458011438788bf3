"""A run as the store keeps it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

from runtally.records.cases import ALL, Counts
from runtally.records.digests import short_digest
from runtally.records.errors import InputError, suggest
from runtally.records.metrics import Metric, Score, Sums, score

RunStatus = Literal["running", "finished", "interrupted", "failed"]


@dataclass(frozen=True)
class Input:
    """A file that the results depend on."""

    path: str
    sha256: str


@dataclass(frozen=True)
class System:
    """A column of the table, and what is known of its identity (command, version, revision)."""

    name: str
    info: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Layout:
    """The shape of a run's table. `settings` names all that affects comparability."""

    systems: Sequence[System]
    counts: Sequence[str]
    metrics: Sequence[Metric]
    settings: Mapping[str, str]
    headline: str = ""

    @property
    def main_metric(self) -> Metric:
        """The one named as `headline`, or else the first."""
        return next((m for m in self.metrics if m.name == self.headline), self.metrics[0])

    @property
    def signature(self) -> str:
        return short_digest(dict(self.settings))[:8]


@dataclass(frozen=True)
class Provenance:
    """Where a run was made, and with what. Relative paths in its options start at `folder`."""

    host: str
    folder: str
    config: str | None
    jobs: int
    git_commit: str | None
    git_dirty: bool | None
    versions: Mapping[str, str]


@dataclass(frozen=True)
class Tally:
    """The sums of one system's results in one group."""

    system: str
    group: str
    passed: int
    failed: int
    errors: int
    skipped: int
    steps: int | None
    seconds: float | None
    counts: Counts

    @property
    def cases(self) -> int:
        return self.passed + self.failed + self.errors + self.skipped


@dataclass(frozen=True)
class Run:
    """A recorded run. `done` and `total` count results; times are ISO 8601 in UTC."""

    id: int
    uuid: str
    evaluator: str
    status: RunStatus
    label: str
    note: str
    started_at: str
    finished_at: str | None
    seen_at: str
    done: int
    total: int | None
    error: str
    warnings: Sequence[str]
    options: Mapping[str, Any] = field(repr=False)
    layout: Layout = field(repr=False)
    provenance: Provenance = field(repr=False)
    tallies: Sequence[Tally] = field(repr=False)

    @property
    def systems(self) -> list[str]:
        return [system.name for system in self.layout.systems]

    @cached_property
    def groups(self) -> list[str]:
        """In the order of their first cases, without `all`."""
        return list(dict.fromkeys(tally.group for tally in self.tallies if tally.group != ALL))

    @cached_property
    def metrics(self) -> list[Score]:
        """Every metric for every system and group, `all` included."""
        sums: dict[str, dict[str, Sums]] = {name: {} for name in self.systems}
        for tally in self.tallies:
            sums[tally.system][tally.group] = dict(
                zip(self.layout.counts, tally.counts, strict=True)
            )
        return [
            scored
            for system, by_group in sums.items()
            for metric in self.layout.metrics
            if metric.applies_to(system)
            for scored in score(metric, system, by_group)
        ]

    def require_group(self, group: str | None) -> None:
        if group not in (None, ALL, *self.groups):
            hint = suggest(group or "", self.groups)
            raise InputError(f"run {self.id} has no group '{group}'", hint=hint)

    @property
    def progress(self) -> str:
        return str(self.done) if self.total is None else f"{self.done}/{self.total}"

    @property
    def partial_warnings(self) -> list[str]:
        """One, unless the run is finished: partial scores must not pass for whole ones."""
        if self.status == "finished":
            return []
        state = {"running": "is still running", "interrupted": "was interrupted"}
        return [
            f"run {self.id} {state.get(self.status, 'failed')}: "
            f"its scores cover only the {self.progress} results stored"
        ]

    @property
    def caveats(self) -> list[str]:
        return [*self.partial_warnings, *self.warnings]

    def to_json(self) -> dict[str, Any]:
        return {
            "run": self.id,
            "uuid": self.uuid,
            "evaluator": self.evaluator,
            "status": self.status,
            "label": self.label,
            "note": self.note,
            "started_at": self.started_at,
            "finished_at": self.finished_at,
            "done": self.done,
            "total": self.total,
            "error": self.error,
            "warnings": self.caveats,
            "signature": self.layout.signature,
            "settings": self.layout.settings,
            "options": self.options,
            "provenance": asdict(self.provenance),
            "systems": [asdict(system) for system in self.layout.systems],
            "metrics": [asdict(scored) for scored in self.metrics],
            "tallies": [
                {name: value for name, value in asdict(tally).items() if name != "counts"}
                for tally in self.tallies
            ],
        }
