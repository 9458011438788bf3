"""Keeping passwords and tokens out of the store.

A secret is recorded as `<secret:NAME>`, and read from the variable NAME when the run is resumed.
"""

import os
import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from runtally.inputs.options import Option, Options
from runtally.plugin import Plan, Task
from runtally.records.cases import Batch
from runtally.records.errors import InputError
from runtally.records.runs import System

_MARK = re.compile(r"<secret:(\w+)>")
_VARIABLE = re.compile(r"(?:^|_)(?:TOKEN|SECRET|PASSWORD|PASSWD|(?:API)?KEY)(?:_|$)")
_WORD = r"(?:token|secret|password|passwd|credentials?|(?:api|access|auth|secret|private)[-_]?key)"
# A tokeniser's special tokens are no secrets.
_NOT_NLP = r"(?<!(?:eos|bos|pad|unk|sep|cls)[-_])(?<!(?:mask|stop)[-_])"
_VALUE = r"""(?:"([^"\n]+)"|'([^'\n]+)'|(?!-|<secret:)([^\s"'&]+))"""
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""(?<![\w-])--?(?:\w+-)*{_NOT_NLP}{_WORD}[ \n]+{_VALUE}""",
        # A whole word `token=x` names a system or maps a label, unless it is a variable.
        rf"""(?:[?&;"']|(?<!\S)--?| )[\w-]*?(?<![a-z]){_NOT_NLP}{_WORD}={_VALUE}""",
        rf"""(?<![a-z])(?-i:(?=[A-Z_]+=)){_NOT_NLP}{_WORD}={_VALUE}""",
        rf"""(?<![a-z<]){_NOT_NLP}{_WORD}["']?: *["']?([\w.~+/=-]{{12,}})""",
        r"""(?:[?&]|[A-Z]_)(?:key|sig|signature)=([^\s"'&]{8,})""",
        r"(?:\bBearer|Authorization: *\w+) +([\w.~+/=-]{8,})",
        r"""://[^\s/:@"']*:([^\s/"']+)@""",
        r"""://([^\s/:@"']{16,})@""",
        r"""(?<![\w-])(?:-u|--user)[ =\n]["']?[^\s:"']+:(?!//)([^\s"']+)""",
        r"(?<![\w/-])((?:sk-|gh[pos]_|glpat-|xox[bp]-)(?=[\w-]*\d)[\w-]{16,}|hf_[a-z0-9]{30,})",
    )
]
# Anything shorter turns up by chance in what systems print.
_SHORTEST_IN_OUTPUT = 6


class Secrets:
    """Those in a run's options and its systems' descriptions, wherever else they then turn up."""

    def __init__(
        self, declared: Sequence[Option], options: Options, systems: Sequence[System], folder: Path
    ) -> None:
        texts = list(_texts([options, [system.info for system in systems]], folder))
        variables = {
            value: name
            for name, value in sorted(os.environ.items())
            if _VARIABLE.search(name) and not value.startswith(("/", "~"))
        }
        found = [
            *(
                str(value)
                for option in declared
                if option.secret
                for value in _given(option, options)
            ),
            *(
                next(filter(None, match.groups()))
                for text in texts
                for pattern in _PATTERNS
                for match in pattern.finditer(text)
            ),
            *(value for value in variables if len(value) > 11 and any(value in t for t in texts)),
        ]
        spare = (name for n in count(1) if (name := f"RUNTALLY_SECRET_{n}") not in os.environ)
        self._names = {
            value: variables.get(value) or next(spare) for value in dict.fromkeys(found) if value
        }
        self.hide = self._hider(0)
        self.hide_in_output = self._hider(_SHORTEST_IN_OUTPUT)

    @property
    def warnings(self) -> list[str]:
        marks = ", ".join(f"<secret:{name}>" for name in self._names.values())
        return [f"what looks like a secret was recorded only as {marks}"] if marks else []

    def conceal(self, plan: Plan) -> Plan:
        if not self._names:
            return plan
        hide, name, layout = self.hide, self.hide_in_output, plan.layout
        systems = [System(name(system.name), hide(system.info)) for system in layout.systems]
        metrics = [replace(metric, systems=name(metric.systems)) for metric in layout.metrics]
        conclude = plan.conclude
        return replace(
            plan,
            layout=replace(
                layout, systems=systems, metrics=metrics, settings=name(layout.settings)
            ),
            tasks=(
                Task(name(t.key), self._muffled(t.run), t.run_from and self._muffled(t.run_from))
                for t in plan.tasks
            ),
            warnings=[*name(plan.warnings), *self.warnings],
            conclude=conclude and (lambda run: name(conclude(run))),
        )

    def _muffled(
        self, run: Callable[..., Generator[Batch, None, None]]
    ) -> Callable[..., Generator[Batch, None, None]]:
        def hidden(record: Any, *fields: str) -> dict[str, Any]:
            return {name: self.hide_in_output(getattr(record, name)) for name in fields}

        def batches(*arguments: Any) -> Generator[Batch, None, None]:
            with closing(run(*arguments)) as made:
                for batch in made:
                    results = [
                        replace(result, **hidden(result, "system", "message", "detail", "logs"))
                        for result in batch.results
                    ]
                    rest = hidden(batch, "warnings", "records", "cached")
                    if rest["cached"] != batch.cached:
                        rest["cached"] = None  # An altered answer must not be given again.
                    yield replace(batch, results=results, **rest)

        return batches

    def _hider(self, shortest: int) -> Callable[[Any], Any]:
        values = sorted((v for v in self._names if len(v) >= shortest), key=len, reverse=True)
        if not values:
            return lambda value: value
        pattern = re.compile(
            "|".join(
                re.escape(v) if len(v) >= _SHORTEST_IN_OUTPUT else rf"(?<!\w){re.escape(v)}(?!\w)"
                for v in values
            )
        )
        return lambda value: _mapped(
            value, lambda text: pattern.sub(lambda found: f"<secret:{self._names[found[0]]}>", text)
        )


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


def _given(option: Option, options: Options) -> Sequence[Any]:
    value = options.get(option.name)
    return [] if value is None else value if option.many else [value]


def _texts(value: Any, folder: Path) -> Iterator[str]:
    """All but files' names. A list is also one text, since a flag and its value are two words."""
    if isinstance(value, str):
        if not any(
            os.path.lexists(folder / part) for part in {value, value.split("=", 1)[-1]} - {""}
        ):
            yield value
    elif isinstance(value, Mapping):
        for item in value.values():
            yield from _texts(item, folder)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, folder)
        for flag, item in pairwise(value):
            if isinstance(flag, str) and flag.startswith("-") and isinstance(item, str):
                yield from (f"{flag}\n{text}" for text in _texts(item, folder))
