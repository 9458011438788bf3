"""Keeping passwords and tokens out of the store.

A secret is recorded as `<secret:NAME>`, and read from the variable NAME when the run is resumed.
"""

import os
import re
import shlex
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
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
from runtally.records.retries import Retry
from runtally.records.runs import System

_PLACEHOLDER = re.compile(r"<secret:(\w+)>")
# Systems that are given no name, and would share one, are named by their whole command.
_COMMAND_OR_ADDRESS = re.compile(r"^\w+:.*\s|://|[?&][\w-]+=")
# Anything shorter turns up by chance in what systems print.
_SHORTEST_IN_OUTPUT = 6

# What looks like a password or a key. In NLP most tokens are neither.
_SECRET_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase)|secret|credentials?|(?:api|access|auth|private|secret)_?key"
    r"|(?:^|api|access|auth|bearer|bot|github|hf|http|hub|refresh|secret|session)_?token)$"
)
_POSSIBLY_SECRET_NAME = re.compile(r"(?:token|(?:^|_)(?:key|sig|signature|auth))$")
_SECRET_VARIABLE_NAME = re.compile(r"(?:^|_)(?:TOKEN|SECRET|PASSWORD|PASSWD|(?:API)?KEY)(?:_|$)")
_LOOKS_RANDOM = re.compile(r"(?=[a-z]*[0-9])[a-z0-9]{8,}|[a-z]{20,}", re.IGNORECASE)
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

    Attributes:
        hide: Copies a JSON value, with placeholders for the secrets that were given.
        hide_in_output: The same for what systems print. It also hides the environment's secrets,
            and leaves those so short that they could occur by chance.
    """

    def __init__(
        self, given: Any, folder: Path, declared: Sequence[str] = (), names: Collection[str] = ()
    ) -> None:
        variables = secret_env_vars()
        self._commands = [name for name in names if _COMMAND_OR_ADDRESS.search(name)]
        names = [name for name in names if name and name not in self._commands]
        found = [
            value for value in (*declared, *_find_secrets(given, folder, variables, names)) if value
        ]
        spare = (name for n in count(1) if (name := f"RUNTALLY_SECRET_{n}") not in os.environ)
        self._given = {value: variables.get(value) or next(spare) for value in dict.fromkeys(found)}
        self.hide = _make_redactor(self._given)
        known = variables | self._given
        self._in_output = {v: name for v, name in known.items() if len(v) >= _SHORTEST_IN_OUTPUT}
        self.hide_in_output = _make_redactor(self._in_output)

    @property
    def warnings(self) -> list[str]:
        """A warning that names the placeholders, if any secret was given."""
        placeholders = ", ".join(f"<secret:{name}>" for name in self._given.values())
        return (
            [f"what looks like a secret was recorded only as {placeholders}"]
            if placeholders
            else []
        )

    def conceal(self, plan: Plan) -> Plan:
        """Return the plan with secrets hidden in its layout, its warnings and all it will yield."""
        if plan.retry_tasks:
            plan = replace(plan, retry_tasks=partial(self._retry_tasks, plan))
        if not self._given:
            return replace(plan, tasks=self._redact_tasks(plan.tasks))
        hide, layout = self.hide_in_output, plan.layout
        systems = [System(self._recorded_name(s.name), self.hide(s.info)) for s in layout.systems]
        metrics = [
            replace(m, systems=_map_strings(m.systems, self._recorded_name)) for m in layout.metrics
        ]
        conclude = plan.conclude
        return replace(
            plan,
            layout=replace(
                layout, systems=systems, metrics=metrics, settings=hide(layout.settings)
            ),
            tasks=self._redact_tasks(plan.tasks),
            warnings=[*hide(plan.warnings), *self.warnings],
            conclude=conclude and (lambda run: hide(conclude(run))),
        )

    def _recorded_name(self, system: str) -> str:
        """Return a system's name as it is stored: unchanged, unless it is a whole command."""
        return str(self.hide_in_output(system)) if _COMMAND_OR_ADDRESS.search(system) else system

    def _with_recorded_names(self, text: str) -> str:
        for system in sorted(self._commands, key=len, reverse=True):
            text = text.replace(system, self._recorded_name(system))
        return text

    def _retry_tasks(self, plan: Plan, retry: Retry) -> Iterable[Task]:
        """Ask the evaluator for a retry's tasks, under the names by which it knows its systems."""
        assert plan.retry_tasks
        names = (system.name for system in plan.layout.systems)
        recorded = self._recorded_name if self._given else str
        own = {name: retry.positions[recorded(name)] for name in names}
        return self._redact_tasks(plan.retry_tasks(replace(retry, positions=own)))

    def _redact_tasks(self, tasks: Iterable[Task]) -> Iterable[Task]:
        if not self._given:
            return map(self._redact_task, tasks) if self._in_output else tasks
        return (replace(self._redact_task(t), key=self.hide_in_output(t.key)) for t in tasks)

    def _redact_task(self, task: Task) -> Task:
        def batches(run: Callable[..., _Batches], *arguments: Any) -> _Batches:
            with closing(run(*arguments)) as made:
                yield from map(self._redact_batch, made)

        run_from = partial(batches, task.run_from) if task.run_from else None
        return Task(task.key, partial(batches, task.run), run_from)

    def _redact_batch(self, batch: Batch) -> Batch:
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
            hidden(replace(r, system=self._recorded_name(r.system)), "message", "detail", "logs")
            for r in batch.results
        ]
        # An answer that was altered must not be given again as the model's.
        cached = batch.cached if self.hide_in_output(batch.cached) == batch.cached else None
        records = batch.records and {
            self._with_recorded_names(k): v for k, v in batch.records.items()
        }
        batch = replace(batch, results=results, cached=cached, records=records)
        return hidden(batch, "warnings", "records")


def declared_secrets(declared: Sequence[Option], options: Options) -> list[str]:
    """List the values of the options that are declared with `secret=True`."""
    given = (options.get(o.name) for o in declared if o.secret and options.get(o.name))
    return [str(one) for value in given for one in (value if isinstance(value, list) else [value])]


def reveal(options: Options) -> Options:
    """Replace each `<secret:NAME>` in the options with the value of the variable NAME.

    Raises:
        InputError: Such a variable is not set.
    """

    def value(mark: re.Match[str]) -> str:
        if not os.environ.get(mark[1]):
            hint = f"Put it in the variable {mark[1]}."
            raise InputError(f"{mark[0]} stands for a secret that was not recorded", hint=hint)
        return os.environ[mark[1]]

    revealed: Options = _map_strings(options, lambda text: _PLACEHOLDER.sub(value, text))
    return revealed


def without_variable_names(value: Any) -> Any:
    """Reduce each `<secret:NAME>` in a JSON value to `<secret>`, for comparing.

    A secret may be held in another variable when its run is resumed.
    """
    return _map_strings(value, lambda text: _PLACEHOLDER.sub("<secret>", text))


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Copy a JSON value with `change` applied to every string in it, keys aside."""
    if isinstance(value, Mapping):
        return {key: _map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _make_redactor(names: Mapping[str, str]) -> Callable[[Any], Any]:
    """Make a function that hides secrets in a JSON value. `names` maps each to its variable."""
    if not names:
        return lambda value: value
    pattern = re.compile(
        "|".join(
            re.escape(v) if len(v) >= _SHORTEST_IN_OUTPUT else rf"(?<!\w){re.escape(v)}(?!\w)"
            for v in sorted(names, key=len, reverse=True)
        )
    )
    return partial(
        _map_strings, change=partial(pattern.sub, lambda found: f"<secret:{names[found[0]]}>")
    )


def _strip_system_name(text: str, names: Collection[str]) -> str:
    """Remove the name from `NAME` or `NAME=SYSTEM`, if it is one of `names`."""
    name, _, rest = text.partition("=")
    return rest if name in names else text


def _find_secrets(
    value: Any, folder: Path, variables: Collection[str], names: Collection[str]
) -> Iterator[str]:
    """Yield what looks like a secret anywhere in a JSON value."""
    if isinstance(value, str) and not _is_file(value, folder):
        value = _strip_system_name(value, names)
        secrets = [
            *_secrets_in_text(value),
            *(key for key in _prefixed_keys(value) if key not in names),
        ]
        yield from (secret for secret in secrets if not _is_file(secret, folder))
        yield from (secret for secret in variables if secret in value)
    elif isinstance(value, Mapping):
        if isinstance(command := value.get("command"), list | tuple):
            words = _secrets_in_command([*map(str, command)])
            yield from (secret for secret in words if not _is_file(secret, folder))
        yield from _find_secrets(list(value.values()), folder, variables, names)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _find_secrets(item, folder, variables, names)


def _is_file(text: str, folder: Path) -> bool:
    """Tell whether the text, or its part after `=`, is a path that exists."""
    return any(part and os.path.lexists(folder / part) for part in (text, text.partition("=")[2]))


def secret_env_vars() -> dict[str, str]:
    """Map each secret value in the environment to its variable's name."""
    return {
        value: name
        for name, value in sorted(os.environ.items())
        if _SECRET_VARIABLE_NAME.search(name)
        and not value.startswith(("/", "~"))
        and (
            name.startswith("RUNTALLY_SECRET_")
            or (
                len(value) >= _SHORTEST_VARIABLE
                and (_LOOKS_RANDOM.search(value) or _is_secret_setting(name, value))
            )
        )
    }


def _secrets_in_text(text: str) -> Iterator[str]:
    """Yield the secrets in the addresses, HTTP headers and commands that a text holds."""
    yield from (found[1] or found[2] for found in _PASSWORDS.finditer(text))
    for found in _KEYS.finditer(text):
        if _LOOKS_RANDOM.search(value := found[1] or found[2]):
            yield value
    yield from (
        value for name, value in _IN_AN_ADDRESS.findall(text) if _is_secret_setting(name, value)
    )
    for name, value in _IN_A_HEADER.findall(text):
        # Prose has colons too.
        if _is_secret_setting(name, value) and ("-" in name or _LOOKS_RANDOM.search(value)):
            yield value
    if len(words := _shell_words(text)) > 1:
        yield from _secrets_in_command(words)
        yield from (secret for word in words if " " in word for secret in _secrets_in_text(word))


def _prefixed_keys(text: str) -> list[str]:
    """List the words that look like a well-known service's keys, such as `sk-...` or `hf_...`."""
    return [word for word in _PREFIXED.findall(text) if _LOOKS_RANDOM.search(word)]


def _secrets_in_command(words: Sequence[str]) -> Iterator[str]:
    """Yield the secrets among a command's words, as in `--token X`, `KEY=X` or `-u user:X`."""
    for word, following in pairwise([*words, ""]):
        name, equals, value = word.partition("=")
        if name in ("-u", "--user"):
            name, value = "password", (value or following).partition(":")[2]
            value = "" if value.startswith("//") else value
        elif not equals:
            value = following if name.startswith("-") else ""
        if value and _is_secret_setting(name, value):
            yield value


def _is_secret_setting(name: str, value: str) -> bool:
    """Judge from the name of a flag, header or variable, and its value, whether it is secret."""
    spelt = name.lstrip("-").replace("-", "_").lower()
    if _NO_SECRET.fullmatch(value) or not spelt.isidentifier():
        return False
    return bool(
        _SECRET_NAME.search(spelt)
        or (_POSSIBLY_SECRET_NAME.search(spelt) and _LOOKS_RANDOM.search(value))
    )


def _shell_words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()
