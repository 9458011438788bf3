"""Reading `--model`: a spec, `NAME=SPEC`, or a name from the configuration."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from runtally.evaluators.checklist.labels.reader import BadAnswer, Labels
from runtally.evaluators.checklist.models.base import Model
from runtally.evaluators.checklist.models.command import CommandModel
from runtally.evaluators.checklist.models.function import FunctionModel
from runtally.evaluators.checklist.models.hugging_face import HubModel
from runtally.evaluators.checklist.models.sentiment import PACKAGES, LightModel
from runtally.evaluators.checklist.models.time_limits import InOwnProcess, OnOwnThread
from runtally.evaluators.checklist.options import MODEL_OPTIONS
from runtally.evaluators.checklist.shapes import TEXT, Battery
from runtally.plugin import Context, InputError, Options, faults_at, suggest
from runtally.plugin.commands import split_command
from runtally.plugin.config import Entry
from runtally.plugin.options import Option, read_entry

_ENTRY_KEYS = (
    Option("model", "Give the model, as --model takes it.", required=True),
    Option("description", "Shown in the app's picker."),
    *(replace(option, default=None) for option in MODEL_OPTIONS),
)
_KINDS = "Write hf:NAME, py:MODULE:FUNCTION, cmd:COMMAND, openai:MODEL, vader or textblob."


@dataclass(frozen=True)
class Contestant:
    name: str
    model: Model
    labels: Labels
    # The same model, on another machine.
    reopen: Callable[[], Model]


def read_model_entry(entry: Entry) -> Options:
    values = dict(entry.values)
    if isinstance(values.get("label_map"), Mapping):
        values["label_map"] = [f"{theirs}={ours}" for theirs, ours in values["label_map"].items()]
    return read_entry(_ENTRY_KEYS, replace(entry, values=values))


def read_models(options: Options, context: Context, battery: Battery) -> list[Contestant]:
    """An entry's own settings come before the command line's, which serve all models."""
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
        if spec in entries:
            if not entries[spec].enabled:
                battery.warnings.append(f"the model {spec} is switched off, and was left out")
                continue
            own = {
                k: v for k, v in configured[spec].items() if v not in (None, []) and v is not False
            }
            name, folder, where = name or spec, entries[spec].folder, entries[spec].where()
            settings, spec = settings | own, own["model"]
        with faults_at(where):
            bare = Battery(battery.name, battery.task, battery.labels)
            model = _open(spec, settings, folder, bare, entries)
            battery.inputs += bare.inputs
            labels = Labels(battery, settings["label_map"], band=not settings["no_neutral_band"])
            _check_labels(spec, model, labels)
        reopen = partial(_reopen, spec, settings, folder, bare, model.info)
        chosen.append((name, spec, Contestant(name, model, labels, reopen)))
    short = Counter(name or _short_name(spec) for name, spec, _ in chosen)
    return [
        replace(one, name=name or (spec if short[_short_name(spec)] > 1 else _short_name(spec)))
        for name, spec, one in chosen
    ]


def _reopen(
    spec: str, settings: Options, folder: Path, first: Battery, info: Mapping[str, object]
) -> Model:
    again = replace(first, inputs=[])
    model = _open(spec, settings, folder, again, ())
    if (model.info, [f.sha256 for f in again.inputs]) != (info, [f.sha256 for f in first.inputs]):
        model.close()
        raise InputError(f"{spec} is not the same model as where the run began")
    return model


def _open(
    spec: str, settings: Options, folder: Path, battery: Battery, entries: Collection[str]
) -> Model:
    kind, _, rest = spec.partition(":")
    if spec in PACKAGES:
        if battery.task != TEXT:
            raise InputError(
                f"{spec} judges the sentiment of one text, and this is a {battery.task} suite"
            )
        return OnOwnThread(LightModel(spec), settings)
    if settings["retries"] < 0:
        raise InputError("'retries' cannot be negative")
    if kind == "hf" and rest:
        model = HubModel(rest, settings, folder, battery.task)
        return InOwnProcess(model, settings, folder, battery.task)
    if kind == "py" and rest:
        return FunctionModel(rest, settings, folder, battery.inputs)
    if kind == "cmd" and rest:
        return CommandModel(rest, settings, folder, battery.inputs)
    if kind == "openai" and rest:
        # httpx is slow to import.
        from runtally.evaluators.checklist.models.server import ServerModel

        return ServerModel(rest, settings, battery)
    nearest = suggest(spec, [*PACKAGES, *entries])
    raise InputError(f"there is no model '{spec}'", hint=nearest if "?" in nearest else _KINDS)


def _check_labels(spec: str, model: Model, labels: Labels) -> None:
    try:
        if model.specimen:
            labels.read(model.specimen)
    except BadAnswer as fault:
        theirs = ", ".join((model.specimen or {})["probabilities"])
        raise InputError(f"{spec} has the labels {theirs}: {fault}", hint=labels.advice) from fault


def _short_name(spec: str) -> str:
    kind, _, rest = spec.partition(":")
    if kind == "cmd":
        # A word after a flag may be its value, and even a password.
        program, *more = split_command(rest)
        while more[:1] in (["-u"], ["-jar"], ["-m"]):
            more.pop(0)
        script = more[0] if more and "." in Path(more[0]).name and more[0][0] != "-" else program
        return Path(script).stem
    return (rest.rpartition(":")[2] if kind == "py" else Path(rest).name) or spec
