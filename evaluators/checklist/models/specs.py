"""Reading `--model`: a spec, `NAME=SPEC`, or a name from the configuration."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from runtally.evaluators.checklist.labels.reader import BadAnswer, LabelReader
from runtally.evaluators.checklist.models.base import Model
from runtally.evaluators.checklist.models.command import CommandModel
from runtally.evaluators.checklist.models.function import FunctionModel
from runtally.evaluators.checklist.models.hugging_face import HubModel
from runtally.evaluators.checklist.models.sentiment import PACKAGES, SentimentModel
from runtally.evaluators.checklist.models.time_limits import InOwnProcess, OnOwnThread
from runtally.evaluators.checklist.options import MODEL_OPTIONS
from runtally.evaluators.checklist.shapes import TEXT, LoadedSuite
from runtally.plugin import Context, InputError, Options, faults_at, suggest
from runtally.plugin.commands import COMMAND, split_command
from runtally.plugin.config import Entry
from runtally.plugin.options import Option, read_entry
from runtally.plugin.revisions import REVISION_KEYS, build_entry, split_revision

_ENTRY_KEYS = (
    Option("model", "Give the model, as --model takes it.", required=True),
    Option("description", "Shown in the app's picker."),
    *(replace(option, default=None) for option in MODEL_OPTIONS),
    *REVISION_KEYS,
)
_KINDS = "Write hf:NAME, py:MODULE:FUNCTION, cmd:COMMAND, openai:MODEL, vader or textblob."


@dataclass(frozen=True)
class NamedModel:
    """A model as one of a run's systems.

    Attributes:
        name: The system's name.
        labels: Reads its answers as the suite's labels.
        reopen: Opens the same model on a cluster's worker. It can be pickled.
    """

    name: str
    model: Model
    labels: LabelReader
    # The same model, on another machine.
    reopen: Callable[[], Model]


def read_model_entry(entry: Entry) -> Options:
    """Check an entry under `models` in the configuration, and return its settings."""
    values = dict(entry.values)
    if isinstance(values.get("label_map"), Mapping):
        values["label_map"] = [f"{theirs}={ours}" for theirs, ours in values["label_map"].items()]
    settings = read_entry(_ENTRY_KEYS, replace(entry, values=values))
    if settings["repo"] and not settings["model"].startswith(COMMAND):
        raise InputError("only a cmd: model can have a 'repo'", where=entry.where("repo"))
    return settings


def read_models(options: Options, context: Context, suite: LoadedSuite) -> list[NamedModel]:
    """Open the models of `--model` or, if no system was named, those that are configured.

    An entry's own settings come before the command line's, which serve all models. Each model's
    files are added to the suite's inputs.

    Raises:
        InputError: A model cannot be opened, or its labels are not the suite's.
    """
    entries = context.config.section("models")
    configured = {name: read_model_entry(entry) for name, entry in entries.items()}
    specs = options["model"]
    if not specs and not options["predictions"]:
        specs = [name for name, entry in entries.items() if entry.enabled]
    chosen = []
    for given in specs:
        name, equals, spec = given.partition("=")
        name, spec = (name, spec) if equals and name and ":" not in name else ("", given)
        settings, folder, where = dict(options), context.folder, None
        written = spec
        spec, revision = split_revision(spec, entries)
        if spec in entries:
            if not entries[spec].enabled:
                suite.warnings.append(f"the model {spec} is switched off, and was left out")
                continue
            own = {
                k: v for k, v in configured[spec].items() if v not in (None, []) and v is not False
            }
            name, folder, where = name or written, entries[spec].folder, entries[spec].where()
            if build := build_entry(entries[spec], revision, resuming=context.resuming):
                # The commit is its revision, by which its answers are cached.
                declared = [build.commit, own.get("revision") or options["revision"]]
                folder, own["revision"] = build.folder, " ".join(filter(None, declared))
                suite.warnings += build.warnings
            settings, spec = settings | own, own["model"]
        with faults_at(where):
            bare = LoadedSuite(suite.name, suite.task, suite.labels, multi_label=suite.multi_label)
            model = _open(spec, settings, folder, bare, entries)
            suite.inputs += bare.inputs
            labels = LabelReader(suite, settings["label_map"], band=not settings["no_neutral_band"])
            _check_labels(spec, model, labels)
        reopen = partial(_reopen, spec, settings, folder, bare, model.info)
        chosen.append((name, spec, NamedModel(name, model, labels, reopen)))
    short = Counter(name or _short_name(spec) for name, spec, _ in chosen)
    return [
        replace(one, name=name or (spec if short[_short_name(spec)] > 1 else _short_name(spec)))
        for name, spec, one in chosen
    ]


def _reopen(
    spec: str, settings: Options, folder: Path, first: LoadedSuite, info: Mapping[str, object]
) -> Model:
    """Open a model on a worker, and refuse if it differs from the one that the run began with."""
    again = replace(first, inputs=[])
    model = _open(spec, settings, folder, again, ())
    if (model.info, [f.sha256 for f in again.inputs]) != (info, [f.sha256 for f in first.inputs]):
        model.close()
        raise InputError(f"{spec} is not the same model as where the run began")
    return model


def _open(
    spec: str, settings: Options, folder: Path, suite: LoadedSuite, entries: Collection[str]
) -> Model:
    kind, _, rest = spec.partition(":")
    if spec in PACKAGES:
        if suite.task != TEXT:
            raise InputError(
                f"{spec} judges the sentiment of one text, and this is a {suite.task} suite"
            )
        return OnOwnThread(SentimentModel(spec), settings)
    if settings["retries"] < 0:
        raise InputError("'retries' cannot be negative")
    if kind == "hf" and rest:
        model = HubModel(rest, settings, folder, suite.task, multi_label=suite.multi_label)
        return InOwnProcess(model, settings, folder, suite.task)
    if kind == "py" and rest:
        return FunctionModel(rest, settings, folder, suite.inputs)
    if kind == "cmd" and rest:
        return CommandModel(rest, settings, folder, suite.inputs)
    if kind == "openai" and rest:
        # httpx is slow to import.
        from runtally.evaluators.checklist.models.server import ServerModel

        return ServerModel(rest, settings, suite)
    nearest = suggest(spec, [*PACKAGES, *entries])
    raise InputError(f"there is no model '{spec}'", hint=nearest if "?" in nearest else _KINDS)


def _check_labels(spec: str, model: Model, labels: LabelReader) -> None:
    """Refuse a model whose labels are known beforehand, and are not the suite's."""
    try:
        if model.sample_answer:
            labels.read(model.sample_answer)
    except BadAnswer as fault:
        (names,) = (model.sample_answer or {}).values()
        theirs = ", ".join(names)
        raise InputError(f"{spec} has the labels {theirs}: {fault}", hint=labels.advice) from fault


def _short_name(spec: str) -> str:
    """Make a system's default name from the model's spec: its function, script or last name."""
    kind, _, rest = spec.partition(":")
    if kind == "cmd":
        # A word after a flag may be its value, and even a password.
        program, *more = split_command(rest)
        while more[:1] in (["-u"], ["-jar"], ["-m"]):
            more.pop(0)
        script = more[0] if more and "." in Path(more[0]).name and more[0][0] != "-" else program
        return Path(script).stem
    return (rest.rpartition(":")[2] if kind == "py" else Path(rest).name) or spec
