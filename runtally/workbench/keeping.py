"""The part of the workbench that looks after the store."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from runtally.plugin import ToolOutput
from runtally.plugin.files.outputs import STANDARD_OUTPUT
from runtally.plugin.files.paths import locate
from runtally.plugin.files.text import MOST_BYTES, hash_file
from runtally.records.decisions import Imported
from runtally.records.errors import InputError
from runtally.records.pruning import PruneRule, Pruning, read_age
from runtally.records.runs import Run
from runtally.runner.context import conflicting_decisions
from runtally.runner.execute import start_run
from runtally.runner.redaction import Secrets
from runtally.runner.request import import_request
from runtally.store import runs
from runtally.store.pruning import carry_out, plan_pruning, remove_runs
from runtally.store.run_names import check_label
from runtally.store.transfer import is_sqlite, merge_store
from runtally.workbench.base import FilePath, Reference, WorkbenchBase


class Keeping(WorkbenchBase):
    """Exports, imports, labels and deletes runs."""

    def export(self, *exported: Reference, format: str, out: FilePath, force: bool = False) -> Any:
        """Write runs out as files, and return what the command's `--json` prints.

        If `out` is the text `-`, they are written to standard output.
        """
        return self._export(exported, format, out, force).data

    def import_(
        self, file: FilePath, *, label: str | None = None, note: str | None = None
    ) -> list[Run]:
        """The runs in a store or a file of results. Those imported before are not added again."""
        return list(self.merge(file, label=label, note=note).runs)

    def merge(
        self, file: FilePath, *, label: str | None = None, note: str | None = None
    ) -> Imported:
        """Do as `import_`, and also say which decisions were added and which of them conflict."""
        path = locate(self.folder, os.fspath(file))
        if path.exists() and self.path.exists() and path.samefile(self.path):
            raise InputError("is the store in use", where=path, hint="Name another with --db.")
        if is_sqlite(path):
            if label or note:
                hint = "Change them afterwards with 'runtally edit'."
                raise InputError("the runs of a store keep their labels and notes", hint=hint)
            uuids, added = merge_store(path.resolve(), self.path)
            found = [self.show(uuid) for uuid in uuids]
            disputed = {u for run in found if added for u in conflicting_decisions(self.path, run)}
            return Imported(found, added, [one for one in added if one.uuid in disputed])
        with self._store() as store:
            known = runs.imported_run(store, hash_file(path, MOST_BYTES).sha256)
        run = known or start_run(self.path, import_request(path, self.folder, label, note))
        return Imported([self._analysed(run)])

    def edit(
        self,
        run: Reference,
        *,
        label: str | None = None,
        note: str | None = None,
        baseline: bool | None = None,
    ) -> Run:
        """Change a run's label or note, or whether it is its evaluator's baseline."""
        found = self._whole(run)
        check_label(label or "")
        if baseline and found.status != "finished":
            raise InputError(f"run {found.id} is {found.status}, so it cannot be the baseline")
        with self._store() as store:
            runs.edit_run(store, found, label, Secrets(note, self.folder).hide(note), baseline)
        return self.show(found)

    def remove(self, *removed: Reference) -> list[int]:
        """Delete runs, with the texts that no other run uses, and return their ids."""
        # All are found first: deleting one changes what `last~1` means.
        found = {run.id: run for run in map(self._whole, removed)}
        for run in found.values():
            if run.status == "running":
                hint = f"Stop it first with 'runtally cancel {run.id}'."
                raise InputError(f"run {run.id} is still running", hint=hint)
        with self._store() as store:
            remove_runs(store, list(found.values()))
        return list(found)

    def prune(
        self,
        *,
        older_than: str | float | timedelta | None = None,
        keep: int | None = None,
        evaluator: str | None = None,
        label: str | None = None,
        cache: bool = False,
        dry_run: bool = False,
    ) -> Pruning:
        """Delete old runs without asking, and say what went. `PruneRule` describes the keywords.

        Baselines, labelled runs, running runs and runs whose texts have decisions are spared. With
        `dry_run`, nothing is deleted.
        """
        age = None if older_than is None else read_age(older_than)
        with self._store() as store:
            planned = plan_pruning(store, PruneRule(age, keep, evaluator, label, cache))
        planned = replace(planned, runs=[self._analysed(run) for run in planned.runs])
        return planned if dry_run else self._carry_out(planned)

    def _carry_out(self, planned: Pruning) -> Pruning:
        with self._store() as store:
            return carry_out(store, planned)

    def _export(
        self, chosen: Sequence[Reference], form: str, out: FilePath, force: bool
    ) -> ToolOutput:
        from runtally.exports import export_runs

        target = None if out == STANDARD_OUTPUT else locate(self.folder, os.fspath(out))
        return export_runs(self.path, self._resolve_all(chosen), form, target, force=force)
