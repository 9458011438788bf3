"""What must hold before a run goes on: the user knows what it executes, and nothing has changed."""

import shlex
from collections.abc import Sequence

from runtally.plugin import Plan
from runtally.plugin.options import Option
from runtally.records.errors import InputError
from runtally.records.runs import Input, Run, System
from runtally.runner.redaction import without_variable_names
from runtally.runner.registry import evaluator_version, load_evaluator
from runtally.runner.seals import is_own
from runtally.store.database import from_json, to_json

_MOST_CHANGES = 5


def require_resumable(run: Run) -> None:
    """Raise `InputError` if the run is finished or still running."""
    if run.status in ("finished", "running"):
        hint = f"'runtally retry {run.id}' asks again for its errors."
        raise InputError(
            f"run {run.id} is {run.status}, so there is nothing to resume",
            hint=hint if run.status == "finished" and run.has_errors else "",
        )


def trust_notice(run: Run) -> str | None:
    """Describe what resuming or retrying a run would execute, for the user to agree to.

    Returns:
        None if the run is sealed as the user's own, so that there is nothing to ask.
    """
    if is_own(run):
        return None
    origin = run.provenance
    words = _command_line_words(load_evaluator(run.evaluator).options, run)
    doubt = "was imported, or is someone else's" if run.seal else "has no seal to show whose it is"
    # One line each, so that no text can pass for a line of ours or push one out of sight.
    lines = [
        f"Run {run.id}, made on {origin.host}, {doubt}. In the folder",
        f"  {origin.folder}",
        "going on with it does this, and runs any program or Python that it names:",
        f"  {shlex.join(['runtally', 'run', run.evaluator, *words])}",
    ]
    lines += [f"  {s.name} was: {command}" for s in run.layout.systems if (command := _command(s))]
    return "\n".join(" ".join(line.splitlines()) for line in lines)


def require_unchanged(run: Run, inputs: Sequence[Input], plan: Plan, action: str) -> None:
    """Check that a fresh plan would continue the same run.

    Args:
        run: The stored run.
        inputs: The files that it recorded.
        plan: What its options give today.
        action: `resumed` or `retried`, for the message.

    Raises:
        InputError: A file, a system, a setting or the evaluator's version has changed.
    """
    before = {file.path: file.sha256 for file in inputs}
    after = {file.path: file.sha256 for file in plan.inputs}
    changes = [
        f"{path} {'is new' if path not in before else 'changed' if path in after else 'is gone'}"
        for path in sorted(before | after)
        if before.get(path) != after.get(path)
    ]
    if _comparable(run.layout.systems) != _comparable(plan.layout.systems):
        changes.append("its systems changed")
    if not changes and (
        (plan.layout.signature, list(plan.layout.counts), plan.total)
        != (run.layout.signature, run.layout.counts, run.total)
    ):
        changes.append("its settings changed")
    # Another version may cut the work into other tasks, or judge it differently.
    for package, version in evaluator_version(run.evaluator).items():
        if (earlier := run.provenance.versions.get(package)) != version:
            changes.append(f"{package} was {earlier} and is now {version}")
    if changes:
        more = len(changes) - _MOST_CHANGES
        raise InputError(
            f"run {run.id} cannot be {action}: {', '.join(changes[:_MOST_CHANGES])}"
            + (f", and {more} more" if more > 0 else ""),
            hint="Put things back as they were, or start a new run.",
        )


def _comparable(systems: Sequence[System]) -> object:
    """Return the systems as the store would give them back, whichever variables hold secrets."""
    return without_variable_names(from_json(to_json(systems)))


def _command_line_words(declared: Sequence[Option], run: Run) -> list[str]:
    """Spell a run's options as the arguments of `runtally run`, leaving out the defaults."""
    by_name = {option.name: option for option in declared}
    positional, flags = [], []
    for name, value in run.options.items():
        option = by_name.get(name, Option(name, ""))
        if value is False or value in (None, [], option.default):
            continue
        values = (
            [] if value is True else list(map(str, value if isinstance(value, list) else [value]))
        )
        if option.positional:
            positional += values
        elif option.spreads:
            flags += [option.flag, *values]
        else:
            flags += [word for one in values for word in (option.flag, one)]
    config = run.provenance.config
    return [*positional, *flags, *(["--config", config] if config else [])]


def _command(system: System) -> str:
    command = system.info.get("command", system.info.get("model", ""))
    return shlex.join(map(str, command)) if isinstance(command, list) else str(command)
