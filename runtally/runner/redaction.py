"""Keeping passwords and tokens out of the store.

A secret is recorded as `<secret:NAME>`, and read from the variable NAME when the run is resumed.
"""

import os
import re
import shlex
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from typing import Any, TypeVar

from runtally.plugin import Plan, Task
from runtally.plugin.options import Option, Options
from runtally.records.cases import Batch, Result
from runtally.records.errors import InputError
from runtally.records.runs import System

_MARK = re.compile(r"<secret:(\w+)>")
# Systems that are given no name, and would share one, are named by their whole command.
_COMMAND_OR_ADDRESS = re.compile(r"^\w+:.*\s|://|[?&][\w-]+=")
# Anything shorter turns up by chance in what systems print.
_SHORTEST_IN_OUTPUT = 6

# What looks like a password or a key. In NLP most tokens are neither.
_SURE = re.compile(
    r"(?:pass(?:word|wd|phrase)|secret|credentials?|(?:api|access|auth|private|secret)_?key"
    r"|(?:^|api|access|auth|bearer|bot|github|hf|http|hub|refresh|secret|session)_?token)$"
)
_PERHAPS = re.compile(r"(?:token|(?:^|_)(?:key|sig|signature|auth))$")
_VARIABLE = re.compile(r"(?:^|_)(?:TOKEN|SECRET|PASSWORD|PASSWD|(?:API)?KEY)(?:_|$)")
_RANDOM = re.compile(r"(?=[a-z]*[0-9])[a-z0-9]{8,}|[a-z]{20,}", re.IGNORECASE)
_NO_SECRET = re.compile(
    r"true|false|none|null|yes|no|[0-9]{1,5}|[<\[].*[>\]]|--.*|-.", re.IGNORECASE
)
_SHORTEST_VARIABLE = 8

_IN_AN_ADDRESS = re.compile(r"[?&]([\w-]+)=([^\s&\"']+)")
_IN_A_HEADER = re.compile(r"""([\w-]+)["']?: *["']?([\w.~+/=-]{8,})""")
_PASSWORDS = re.compile(r"""://[^\s/:@]*:([^\s/]+)@|Authorization: *\w+ +([^\s"']+)""", re.I)
_KEYS = re.compile(r"://([^\s/:@]+)@|Bearer +([\w.~+/=-]+)")
_PREFIXED = re.compile(r"(?<![\w/-])(?:sk-|hf_|gh[pos]_|glpat-|xox[bp]-)[\w-]+")

_Record = TypeVar("_Record", Batch, Result)
_Batches = Generator[Batch, None, None]


class Secrets:
    """The secrets in `given` and in the environment, to be hidden wherever they turn up.

    Args:
        given: Options and other values that are about to be recorded.
        folder: Where relative paths start. The name of a file is no secret.
        declared: The values of options that the evaluator calls secret.
        names: The run's label and its systems' names, which are never secrets.
    """

    def __init__(
        self, given: Any, folder: Path, declared: Sequence[str] = (), names: Collection[str] = ()
    ) -> None:
        variables = secret_env_vars()
        self._commands = [name for name in names if _COMMAND_OR_ADDRESS.search(name)]
        names = [name for name in names if name and name not in self._commands]
        found = [value for value in (*declared, *_found(given, folder, variables, names)) if value]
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
        hide, layout = self.hide_in_output, plan.layout
        systems = [System(self._name(s.name), self.hide(s.info)) for s in layout.systems]
        metrics = [replace(m, systems=_mapped(m.systems, self._name)) for m in layout.metrics]
        conclude = plan.conclude
        return replace(
            plan,
            layout=replace(
                layout, systems=systems, metrics=metrics, settings=hide(layout.settings)
            ),
            tasks=(replace(self._muffled_task(task), key=hide(task.key)) for task in plan.tasks),
            warnings=[*hide(plan.warnings), *self.warnings],
            conclude=conclude and (lambda run: hide(conclude(run))),
        )

    def _name(self, system: str) -> str:
        """A system's name as it is recorded: unchanged, unless it is named by its command."""
        return str(self.hide_in_output(system)) if _COMMAND_OR_ADDRESS.search(system) else system

    def _names_in(self, text: str) -> str:
        for system in sorted(self._commands, key=len, reverse=True):
            text = text.replace(system, self._name(system))
        return text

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
        results = [
            hidden(replace(r, system=self._name(r.system)), "message", "detail", "logs")
            for r in batch.results
        ]
        # An answer that was altered must not be given again as the model's.
        cached = batch.cached if self.hide_in_output(batch.cached) == batch.cached else None
        records = batch.records and {self._names_in(k): v for k, v in batch.records.items()}
        batch = replace(batch, results=results, cached=cached, records=records)
        return hidden(batch, "warnings", "records")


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


def _without_name(text: str, names: Collection[str]) -> str:
    """What is left of `NAME` or `NAME=SYSTEM` without the name."""
    name, _, rest = text.partition("=")
    return rest if name in names else text


def _found(
    value: Any, folder: Path, variables: Collection[str], names: Collection[str]
) -> Iterator[str]:
    if isinstance(value, str) and not _is_file(value, folder):
        value = _without_name(value, names)
        secrets = [*in_text(value), *(key for key in prefixed_keys(value) if key not in names)]
        yield from (secret for secret in secrets if not _is_file(secret, folder))
        yield from (secret for secret in variables if secret in value)
    elif isinstance(value, Mapping):
        if isinstance(command := value.get("command"), list | tuple):
            words = in_command([*map(str, command)])
            yield from (secret for secret in words if not _is_file(secret, folder))
        yield from _found(list(value.values()), folder, variables, names)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _found(item, folder, variables, names)


def _is_file(text: str, folder: Path) -> bool:
    return any(part and os.path.lexists(folder / part) for part in (text, text.partition("=")[2]))


def secret_env_vars() -> dict[str, str]:
    """Their names, by their values."""
    return {
        value: name
        for name, value in sorted(os.environ.items())
        if _VARIABLE.search(name)
        and not value.startswith(("/", "~"))
        and (
            name.startswith("RUNTALLY_SECRET_")
            or (len(value) >= _SHORTEST_VARIABLE and (_RANDOM.search(value) or _tells(name, value)))
        )
    }


def in_text(text: str) -> Iterator[str]:
    yield from (found[1] or found[2] for found in _PASSWORDS.finditer(text))
    for found in _KEYS.finditer(text):
        if _RANDOM.search(value := found[1] or found[2]):
            yield value
    yield from (value for name, value in _IN_AN_ADDRESS.findall(text) if _tells(name, value))
    for name, value in _IN_A_HEADER.findall(text):
        # Prose has colons too.
        if _tells(name, value) and ("-" in name or _RANDOM.search(value)):
            yield value
    if len(words := _words(text)) > 1:
        yield from in_command(words)
        yield from (secret for word in words if " " in word for secret in in_text(word))


def prefixed_keys(text: str) -> list[str]:
    """The words that look like a well-known service's keys, such as `sk-...` or `hf_...`."""
    return [word for word in _PREFIXED.findall(text) if _RANDOM.search(word)]


def in_command(words: Sequence[str]) -> Iterator[str]:
    for word, following in pairwise([*words, ""]):
        name, equals, value = word.partition("=")
        if name in ("-u", "--user"):
            name, value = "password", (value or following).partition(":")[2]
            value = "" if value.startswith("//") else value
        elif not equals:
            value = following if name.startswith("-") else ""
        if value and _tells(name, value):
            yield value


def _tells(name: str, value: str) -> bool:
    spelt = name.lstrip("-").replace("-", "_").lower()
    if _NO_SECRET.fullmatch(value) or not spelt.isidentifier():
        return False
    return bool(_SURE.search(spelt) or (_PERHAPS.search(spelt) and _RANDOM.search(value)))


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()
