"""What to run: an evaluator with its options, given directly or as a job in the configuration."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from runtally.plugin import Cluster, Plan
from runtally.plugin.config import Config, Entry, load_config
from runtally.plugin.files.text import read_bytes
from runtally.plugin.options import Option, Options, read_entry, read_options
from runtally.records.errors import InputError, suggest
from runtally.records.runs import IMPORTED, Run
from runtally.runner.registry import evaluator_names, load_evaluator
from runtally.runner.seals import is_own

JOBS = Option(
    "jobs",
    "How many tasks run at once. Default: one for each core (two if they wait), up to 4.",
    "integer",
    positive=True,
    metavar="N",
)
SCHEDULER = Option(
    "scheduler",
    "Run reasoners and models on this Dask cluster: its address, or its scheduler file.",
    metavar="ADDRESS",
)
COMMON_OPTIONS = (
    Option("label", "A name by which other commands find this run."),
    Option("note", "Any words to keep with the run."),
    JOBS,
    SCHEDULER,
)
_TIMEOUT = Option(
    "timeout", "A new time limit. Default: as before.", "number", positive=True, metavar="SECONDS"
)
JOBS_AS_BEFORE = replace(JOBS, help="How many tasks run at once. Default: as before.")
RETRY_OPTIONS = (
    _TIMEOUT,
    Option("label", "A name for the new run. Default: the same, unless a later run has it."),
    Option("note", "Any words to keep with it. Default: the same."),
    JOBS_AS_BEFORE,
    SCHEDULER,
)
_EVALUATOR_KEY = Option("evaluator", "Name the job's evaluator.", required=True)


@dataclass(frozen=True)
class Request:
    """Everything that is needed to start a run. It is plain JSON, to pass to another process.

    Attributes:
        evaluator: The evaluator's name.
        options: The evaluator's own options.
        folder: Where relative paths in the options start.
        config: The path of the configuration, if there is one.
        label: The run's label.
        note: The run's note.
        jobs: How many tasks run at once, or None for the default.
        scheduler: The Dask cluster to use, if any.
        rescores: The id of a run whose stored inputs take the place of the files.
        retries: The id of a run whose errors are asked for again, and whose other results are kept.
        own: False if the options and the folder come from a run that is not sealed as the user's.
    """

    evaluator: str
    options: dict[str, Any]
    folder: str
    config: str | None
    label: str | None = None
    note: str | None = None
    jobs: int | None = None
    scheduler: str | None = None
    rescores: int | None = None
    retries: int | None = None
    own: bool = True

    def plan(self, store: Path, cluster: Cluster | None = None, *, resuming: bool = False) -> Plan:
        """Ask the evaluator to plan this run, import or rescoring.

        Args:
            store: The path of the store, whose decisions and cache the evaluator may use.
            cluster: Where tasks may be sent.
            resuming: Whether the run has begun before.

        Raises:
            InputError: The evaluator refuses it.
        """
        from runtally.runner.context import run_view, store_context  # Too slow for --help.

        evaluator = load_evaluator(self.evaluator)
        if IMPORTED in self.options:
            file = Path(self.options[IMPORTED])
            if imported := evaluator.plan_import(read_bytes(file), file):
                return imported
            raise InputError("is no longer what was being imported", where=file)
        # Options from a stored run are checked again, and those left out get their defaults.
        options = read_options(evaluator.options, self.options)
        config = load_config(Path(self.config) if self.config else None)
        context = store_context(store, self.evaluator, Path(self.folder), config, resuming=resuming)
        context = replace(context, cluster=cluster)
        if self.rescores is None:
            return evaluator.plan(options, context)
        plan = evaluator.replan(run_view(store, self.rescores), options, context)
        if plan is None:
            hint = "They take no decisions; use 'runtally run' to score again."
            raise InputError(f"{self.evaluator} runs cannot be rescored", hint=hint)
        return plan


def run_options(evaluator: str) -> list[Option]:
    """List the options of `runtally run EVALUATOR`: the evaluator's own, then the common ones."""
    return [*load_evaluator(evaluator).options, *_common_options(evaluator)]


def _common_options(evaluator: str) -> list[Option]:
    """List the common options, except any whose name the evaluator uses for one of its own."""
    taken = {option.name for option in load_evaluator(evaluator).options}
    return [option for option in COMMON_OPTIONS if option.name not in taken]


def import_request(file: Path, folder: Path, label: str | None, note: str | None) -> Request:
    """Make the request that records another tool's results, for the evaluator that reads them.

    Raises:
        InputError: No installed evaluator recognises the file.
    """
    data = read_bytes(file)
    for name in evaluator_names():
        if load_evaluator(name).plan_import(data, file):
            note = note or f"imported from {file.name}"
            return Request(name, {IMPORTED: str(file)}, str(folder), None, label, note)
    hint = "It reads BabelNAR's group_result files, as JSON or CSV."
    raise InputError("is not a file that runtally can import", where=file, hint=hint)


def rescore_request(run: Run, label: str | None, note: str | None) -> Request:
    """Make the request that scores a run again from its stored inputs.

    The new run writes no files and reads no configuration, since the store may have come from
    another machine.

    Raises:
        InputError: The run was imported from another tool's results.
    """
    if IMPORTED in run.options:
        raise InputError(f"run {run.id} was imported, so it has no inputs to score")
    declared = load_evaluator(run.evaluator).options
    writing = {option.name for option in declared if option.writes}
    options = {name: value for name, value in run.options.items() if name not in writing}
    label = run.label if label is None else label
    note = note or f"run {run.id}, rescored"
    folder, own = run.provenance.folder, is_own(run)
    return Request(run.evaluator, options, folder, None, label, note, rescores=run.id, own=own)


def retry_request(run: Run, given: Options, label: str) -> Request:
    """Make the request that asks again for a run's errors, in that run's folder.

    Args:
        run: The finished run, which the user trusts.
        given: The values of `RETRY_OPTIONS`.
        label: The new run's label, unless one is given.

    Raises:
        InputError: One of them is bad, or the run's evaluator has no time limit to change.
    """
    chosen, options, origin = read_options(RETRY_OPTIONS, given), dict(run.options), run.provenance
    if (timeout := chosen.pop(_TIMEOUT.name)) is not None:
        if _TIMEOUT.name not in options:
            raise InputError(f"{run.evaluator} runs have no {_TIMEOUT.flag}")
        options[_TIMEOUT.name] = timeout
    chosen["label"] = label if chosen["label"] is None else chosen["label"]
    chosen["note"] = chosen["note"] or run.note
    chosen["jobs"] = chosen["jobs"] or (None if chosen["scheduler"] else origin.jobs)
    return Request(run.evaluator, options, origin.folder, origin.config, **chosen, retries=run.id)


def build_request(name: str, given: Options, folder: Path, config: Config) -> Request:
    """Check what the user asked to run, and make the request.

    Args:
        name: An evaluator, or a job in the configuration.
        given: The user's options. A job takes only the common ones.
        folder: Where relative paths start. A job's start at its configuration instead.
        config: The configuration. Every job in it is checked, whichever is run.

    Raises:
        InputError: The name is unknown, the job is switched off, or an option or a job is bad.
    """
    jobs = config.section("jobs")
    # Switched off or not, a mistake in any job is better found now than on the night it runs.
    requests = {job: _job_request(entry) for job, entry in jobs.items()}
    if name in evaluator_names():
        options = read_options(run_options(name), given)
        return _request(name, options, folder, config.path)
    if name not in jobs:
        hint = suggest(name, [*evaluator_names(), *jobs])
        raise InputError(f"'{name}' is neither an evaluator nor a job", hint=hint)
    if not jobs[name].enabled:
        where = jobs[name].where("enabled")
        raise InputError(
            f"the job '{name}' is switched off", where=where, hint="Set enabled: true."
        )
    overrides = read_options(COMMON_OPTIONS, given)
    return replace(requests[name], **{k: v for k, v in overrides.items() if v is not None})


def _job_request(entry: Entry) -> Request:
    if entry.name in evaluator_names():
        message = f"the job '{entry.name}' has the name of an evaluator"
        raise InputError(message, where=entry.where(), hint="Rename the job.")
    name = entry.values.get("evaluator")
    if name not in evaluator_names():
        raise InputError(
            f"the job '{entry.name}' needs the key 'evaluator'"
            if name is None
            else f"there is no evaluator '{name}'",
            where=entry.where("evaluator"),
            hint=suggest(str(name or ""), evaluator_names()),
        )
    options = read_entry([_EVALUATOR_KEY, *run_options(name)], entry)
    options["label"] = options["label"] or entry.name
    return _request(options.pop("evaluator"), options, entry.folder, entry.file.path)


def _request(name: str, options: dict[str, Any], folder: Path, config: Path | None) -> Request:
    common = {option.name: options.pop(option.name) for option in _common_options(name)}
    return Request(name, options, str(folder), str(config) if config else None, **common)
