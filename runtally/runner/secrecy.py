"""Keeping passwords and tokens out of the store.

A secret is recorded as `<secret:NAME>`, and read from the variable NAME when the run is resumed.
"""

import os
import re
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from runtally.inputs.options import Option, Options
from runtally.plugin import Plan, Task
from runtally.records.cases import Batch, Result
from runtally.records.errors import InputError
from runtally.records.runs import System
from runtally.runner.secret_signs import in_command, in_text, secret_variables

_MARK = re.compile(r"<secret:(\w+)>")
# Anything shorter turns up by chance in what systems print.
_SHORTEST_IN_OUTPUT = 6

_Record = TypeVar("_Record", Batch, Result)
_Batches = Generator[Batch, None, None]


class Secrets:
    """Those in `given` and in the environment, wherever they then turn up."""

    def __init__(self, given: Any, folder: Path, declared: Sequence[str] = ()) -> None:
        variables = secret_variables()
        found = [value for value in (*declared, *_found(given, folder, variables)) if value]
        spare = (name for n in count(1) if (name := f"RUNTALLY_SECRET_{n}") not in os.environ)
        self._given = {value: variables.get(value) or next(spare) for value in dict.fromkeys(found)}
        self.hide = _hider(self._given)
        known = variables | self._given
        self._in_output = {v: name for v, name in known.items() if len(v) >= _SHORTEST_IN_OUTPUT}
        self.hide_in_output = _hider(self._in_output)

    @property
    def warnings(self) -> list[str]:
        marks = ", ".join(f"<secret:{name}>" for name in self._given.values())
        return [f"what looks like a secret was recorded only as {marks}"] if marks else []

    def conceal(self, plan: Plan) -> Plan:
        if not self._given:
            return (
                replace(plan, tasks=map(self._muffled_task, plan.tasks))
                if self._in_output
                else plan
            )
        hide, name, layout = self.hide, self.hide_in_output, plan.layout
        systems = [System(name(system.name), hide(system.info)) for system in layout.systems]
        metrics = [replace(metric, systems=name(metric.systems)) for metric in layout.metrics]
        conclude = plan.conclude
        return replace(
            plan,
            layout=replace(
                layout, systems=systems, metrics=metrics, settings=name(layout.settings)
            ),
            tasks=(replace(self._muffled_task(task), key=name(task.key)) for task in plan.tasks),
            warnings=[*name(plan.warnings), *self.warnings],
            conclude=conclude and (lambda run: name(conclude(run))),
        )

    def _muffled_task(self, task: Task) -> Task:
        def batches(run: Callable[..., _Batches], *arguments: Any) -> _Batches:
            with closing(run(*arguments)) as made:
                yield from map(self._muffled, made)

        run_from = partial(batches, task.run_from) if task.run_from else None
        return Task(task.key, partial(batches, task.run), run_from)

    def _muffled(self, batch: Batch) -> Batch:
        def hidden(record: _Record, *fields: str) -> _Record:
            return replace(record, **{f: self.hide_in_output(getattr(record, f)) for f in fields})

        if not self._given:
            # A variable's value turns up in complaints and logs; other results can be spared.
            results = [
                hidden(r, "message", "logs") if r.logs or r.status == "error" else r
                for r in batch.results
            ]
            return hidden(replace(batch, results=results), "warnings")
        results = [hidden(r, "system", "message", "detail", "logs") for r in batch.results]
        # An answer that was altered must not be given again as the model's.
        cached = batch.cached if self.hide_in_output(batch.cached) == batch.cached else None
        return hidden(replace(batch, results=results, cached=cached), "warnings", "records")


def declared_secrets(declared: Sequence[Option], options: Options) -> list[str]:
    given = (options.get(o.name) for o in declared if o.secret and options.get(o.name))
    return [str(one) for value in given for one in (value if isinstance(value, list) else [value])]


def reveal(options: Options) -> Options:
    def value(mark: re.Match[str]) -> str:
        if not os.environ.get(mark[1]):
            hint = f"Put it in the variable {mark[1]}."
            raise InputError(f"{mark[0]} stands for a secret that was not recorded", hint=hint)
        return os.environ[mark[1]]

    revealed: Options = _mapped(options, lambda text: _MARK.sub(value, text))
    return revealed


def without_names(value: Any) -> Any:
    """For comparing: which variable holds a secret may change between a run and its resumption."""
    return _mapped(value, lambda text: _MARK.sub("<secret>", text))


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _mapped(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _hider(names: Mapping[str, str]) -> Callable[[Any], Any]:
    if not names:
        return lambda value: value
    pattern = re.compile(
        "|".join(
            re.escape(v) if len(v) >= _SHORTEST_IN_OUTPUT else rf"(?<!\w){re.escape(v)}(?!\w)"
            for v in sorted(names, key=len, reverse=True)
        )
    )
    return partial(
        _mapped, change=partial(pattern.sub, lambda found: f"<secret:{names[found[0]]}>")
    )


def _found(value: Any, folder: Path, variables: Collection[str]) -> Iterator[str]:
    if isinstance(value, str) and not _is_file(value, folder):
        yield from (secret for secret in in_text(value) if not _is_file(secret, folder))
        yield from (secret for secret in variables if secret in value)
    elif isinstance(value, Mapping):
        if isinstance(command := value.get("command"), list | tuple):
            words = in_command([*map(str, command)])
            yield from (secret for secret in words if not _is_file(secret, folder))
        yield from _found(list(value.values()), folder, variables)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _found(item, folder, variables)


def _is_file(text: str, folder: Path) -> bool:
    return any(part and os.path.lexists(folder / part) for part in (text, text.partition("=")[2]))
