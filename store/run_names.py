"""Which run a name means: an id, a UUID, a label, `last`, `baseline` or an exported store."""

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Row

from runtally.records.errors import InputError, suggest
from runtally.records.runs import Run
from runtally.records.seeds import split_seed
from runtally.store.database import Store, open_store
from runtally.store.runs import LIST_RUNS_HINT, read_run

# A run, and one of its systems or None for all.
RunSelection = tuple[Run, str | None]

_ID = re.compile(r"[0-9]{1,18}")
_LAST = re.compile(r"last(?:~([0-9]{0,9}))?")
_BASELINE = "baseline"


class _AmbiguousError(InputError):
    """The name fits several runs, of which the other names may single one out."""


def check_label(label: str) -> None:
    """Raise `InputError` if a label would be taken for an id, `last` or `baseline`."""
    if label.isdigit() or _LAST.fullmatch(label) or label == _BASELINE:
        hint = "Numbers, 'last' and 'baseline' already name runs; choose other words."
        raise InputError(f"'{label}' cannot be a label", hint=hint)


def resolve_all(
    store: Store, references: Sequence[str | Run], folder: Path, seeds: bool | None = False
) -> list[RunSelection]:
    """Find the run that each reference means, and the system if it is `RUN:SYSTEM`.

    `baseline`, or an exported store, may fit runs of several evaluators. Then the run is taken
    whose evaluator is that of the other references.

    Args:
        store: The user's store.
        references: Names, or runs to be read afresh.
        folder: Where the relative path of an exported store starts.
        seeds: As for `split_seed`. Unless it is False, `SYSTEM` may also be a configuration.

    Raises:
        InputError: A reference fits no run or several, or its run has no such system.
    """
    found: dict[int, RunSelection] = {}
    for number, reference in enumerate(references):
        with contextlib.suppress(_AmbiguousError):
            found[number] = _resolve(store, reference, folder, None, seeds)
    evaluator = next((run.evaluator for run, _ in found.values()), None)
    return [
        found.get(number) or _resolve(store, reference, folder, evaluator, seeds)
        for number, reference in enumerate(references)
    ]


def _resolve(
    store: Store, reference: str | Run, folder: Path, evaluator: str | None, seeds: bool | None
) -> RunSelection:
    """Find the run and system of one reference: in the store first, then as a file's name."""
    if isinstance(reference, Run):
        if reference.source:
            with open_store(reference.source, read_only=True) as other:
                return replace(read_run(other, reference.id), source=other.path), None
        reference = reference.uuid
    # Labels, paths and systems may hold colons too.
    splits = [(reference, None)] + [
        (reference[: colon.start()], reference[colon.end() :])
        for colon in reversed(list(re.finditer(":", reference)))
    ]
    for name, system in splits:
        if run := _find_in_store(store, name, evaluator) or _find_in_file(folder / name, evaluator):
            known = dict.fromkeys([*run.systems, *(split_seed(s, seeds)[0] for s in run.systems)])
            if system is not None and system not in known:
                hint = suggest(system, known)
                if seed := next((s for s in run.systems if split_seed(s)[0] == system), None):
                    hint = f"That is a configuration. Name the whole run, or a seed such as {seed}."
                raise InputError(f"run {run.name} has no system '{system}'", hint=hint)
            return run, system
    if reference.endswith(".db"):
        raise InputError("there is no such file", where=folder / reference)
    if not store.rows("SELECT 1 FROM runs LIMIT 1"):
        hint = "Make one with 'runtally demo' or 'runtally run', or name a store with --db."
        raise InputError("there are no runs yet", where=store.path, hint=hint)
    labels = [row["label"] for row in store.rows("SELECT label FROM runs WHERE label != ''")]
    nearest = suggest(reference, set(labels))
    hint = nearest if nearest.endswith("?") else LIST_RUNS_HINT
    raise InputError(f"there is no run '{reference}'", hint=hint)


def _find_in_store(store: Store, name: str, evaluator: str | None) -> Run | None:
    """Find the run that `baseline`, an id, `last~N`, a label or a UUID means, or None."""
    if name == _BASELINE:
        marked = store.rows("SELECT id, evaluator FROM runs WHERE baseline")
        if not marked:
            hint = "Mark one with 'runtally edit RUN --baseline'."
            raise InputError("no run is marked as the baseline", hint=hint)
        return read_run(
            store, _single_run_id(marked, evaluator, "the baselines are", "Give its id.")
        )
    if _ID.fullmatch(name):
        rows = store.rows("SELECT id FROM runs WHERE id = ?", [int(name)])
    elif last := _LAST.fullmatch(name):
        back = 0 if last[1] is None else int(last[1] or 1)
        rows = store.rows("SELECT id FROM runs ORDER BY id DESC LIMIT 1 OFFSET ?", [back])
    else:
        # An imported run has a high id, however old it is.
        rows = store.rows(
            """SELECT id FROM runs WHERE ? IN (nullif(label, ''), uuid)
               ORDER BY started_at DESC, id DESC LIMIT 1""",
            [name],
        )
    return read_run(store, rows[0]["id"]) if rows else None


def _find_in_file(path: Path, evaluator: str | None) -> Run | None:
    """Read the one run of an exported store, or return None if there is no such file."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long.
        return None
    with open_store(path.resolve(), read_only=True) as store:
        if not (held := store.rows("SELECT id, evaluator FROM runs")):
            raise InputError("holds no run", where=path)
        hint = "Export one run alone, or bring them in with 'runtally import'."
        run_id = _single_run_id(held, evaluator, f"{path.name} holds", hint)
        return replace(read_run(store, run_id), source=store.path)


def _single_run_id(rows: Sequence[Row], evaluator: str | None, lead: str, hint: str) -> int:
    """Return the id of the only row that fits `evaluator`, or raise an error that lists them."""
    fitting = [row for row in rows if evaluator in (None, row["evaluator"])]
    if len(fitting) != 1:
        listed = ", ".join(f"run {row['id']} ({row['evaluator']})" for row in rows)
        raise _AmbiguousError(f"which run is meant? {lead} {listed}", hint=hint)
    return int(fitting[0]["id"])
