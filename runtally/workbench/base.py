"""What every part of the workbench needs: its store, its configuration and its runs by name."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from runtally.analysis.runs import with_analysis
from runtally.plugin import Context
from runtally.plugin.config import find_config, load_config
from runtally.records.errors import InputError
from runtally.records.runs import Run
from runtally.runner.context import read_basis, view_of
from runtally.runner.registry import (
    case_pairing,
    evaluator_names,
    evaluator_version,
    holds_together,
    load_evaluator,
)
from runtally.store.database import Store, find_store, open_store, open_store_of
from runtally.store.run_names import RunSelection, resolve_all

if TYPE_CHECKING:
    from runtally.analysis.duckdb.items import ItemSource

# An id, a UUID, a label, `last~2`, `baseline` or a file, with `:SYSTEM` where one may be picked.
Reference = int | str | Run
FilePath = str | os.PathLike[str]


class WorkbenchBase:
    """Finds the store and the configuration, and turns references into runs."""

    def __init__(self, db: FilePath | None = None, config: FilePath | None = None) -> None:
        self.folder = Path.cwd()
        self._config = self.folder / Path(config).expanduser() if config else None
        self.path = find_store(db, self.folder)

    def show(self, run: Reference) -> Run:
        """A run with its metrics; with `RUN:SYSTEM`, those of that system alone."""
        found, system = self._resolve(run)
        return found.narrowed(system)

    def _analysed(self, run: Run) -> Run:
        return with_analysis(self.path, run, holds_together, case_pairing, read_basis)

    def _context(self) -> Context:
        return Context(self.folder, load_config(self._config or find_config(self.folder)))

    def _store(self, run: Run | None = None) -> AbstractContextManager[Store]:
        return open_store_of(self.path, run) if run else open_store(self.path)

    def _resolve(self, reference: Reference) -> RunSelection:
        return self._resolve_all([reference])[0]

    def _resolve_all(
        self, references: Sequence[Reference], seeds: bool | None = False
    ) -> list[RunSelection]:
        if not references:
            raise InputError("name at least one run")
        names = [name if isinstance(name, Run) else str(name) for name in references]
        with self._store() as store:
            found = resolve_all(store, names, self.folder, seeds)
        return [(self._analysed(run), system) for run, system in found]

    def _whole(self, reference: Reference) -> Run:
        run, system = self._resolve(reference)
        if system is not None:
            raise InputError("this acts on a whole run", hint=f"Leave out ':{system}'.")
        if run.source:
            hint = f"Bring it in first with 'runtally import {run.name}'."
            raise InputError("this acts on a run in the store, not on a file", hint=hint)
        return run

    def _item_source(self, name: str) -> "ItemSource | None":
        """Join an evaluator's items to the store, since analysis knows no evaluator."""
        from runtally.analysis.duckdb.items import ItemSource

        if name not in evaluator_names() or (evaluator := load_evaluator(name)).items is None:
            return None
        return ItemSource(
            name,
            evaluator.items,
            str(evaluator_version(name)),
            lambda run: evaluator.read_items(view_of(self.path, run)),
        )


def listed(names: str | Sequence[str]) -> list[str]:
    """Return one name, or several, as a list."""
    return [names] if isinstance(names, str) else list(names)
