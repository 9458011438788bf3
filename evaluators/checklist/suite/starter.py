"""`runtally checklist new`: a commented suite for the user's own labelled file."""

import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.generation.datasets import Dataset
from runtally.evaluators.checklist.generation.languages import base_language
from runtally.evaluators.checklist.generation.lexicons import suite_lexicons
from runtally.evaluators.checklist.generation.perturb.chain import read_chain
from runtally.evaluators.checklist.generation.resources import Resources
from runtally.evaluators.checklist.generation.sampling import SeededRandom
from runtally.evaluators.checklist.shapes import DUPLICATES, QA, TEXT, LoadedSuite
from runtally.evaluators.checklist.suite.data_file import is_data_file, read_data_file
from runtally.plugin import Context, InputError, Options, ToolOutput
from runtally.plugin.display import counted, plain
from runtally.plugin.files.outputs import check_targets, refuse_standard_output, write_files
from runtally.plugin.files.tables import normalise_column

# For each perturbation that keeps the right answer: its capability, and what it tests.
_INVARIANCES = {
    "typos": ("robustness", "Two neighbouring letters change places."),
    "punctuation": ("robustness", "The final punctuation goes, or becomes a full stop."),
    "case": ("robustness", "The text is in lower, upper or title case."),
    "contractions": ("robustness", '"do not" becomes "don\'t", and the other way round.'),
    "urls_and_handles": ("robustness", "A random URL or @handle is added."),
    "irrelevant_sentence": ("robustness", "The passage gains a sentence about something else."),
    "swap": ("logic", "The two texts change places. Remove this test if their order matters."),
    "names": ("NER", "A person gets another name. Remove this test if the label depends on who."),
    "places": ("NER", "A city or country becomes another. Remove this if the label depends on it."),
    "numbers": ("robustness", "A number moves a little. Remove this if the label depends on it."),
}
_SAMPLES = 200
# A perturbation is left out if it finds nothing to change in this many rows.
_ROWS_TRIED = 2000
_OWN_TEST = """\
  # A test of your own: a template, with words to fill it and the label that each case should get.
  # {{
  #   id: my-template
  #   capability: vocabulary
  #   template: "Write a sentence about {{thing}} here."
  #   fill: {{ thing: ["one thing", "another"] }}
  #   label: {label}
  # }}"""


def write_starter(options: Options, context: Context) -> ToolOutput:
    """Write a suite that tests a labelled file's accuracy, and the invariances that apply to it.

    Raises:
        InputError: The file or its labels cannot be read, or the suite's file is in the way.
    """
    path = context.path(options["data"])
    if not is_data_file(path):
        hint = "Give a .csv, .tsv, .jsonl or .parquet file with texts and their labels."
        raise InputError("is not a table", where=path, hint=hint)
    refuse_standard_output(options["out"], "a suite, which names files beside it,")
    given_out = options["out"] or str(Path(options["data"]).with_suffix(".hjson"))
    out = context.path(given_out)
    if out.suffix != ".hjson":
        raise InputError("a suite is written to an .hjson file", where=out, hint="Change --out.")
    dataset, suite = read_data_file(path, options)
    check_targets([out], [path], force=options["force"])
    language = base_language(options["language"])
    kinds = _applicable(dataset, suite, language, out.parent)
    source = {"data": os.path.relpath(path.resolve(), out.parent.resolve())}
    source |= {key: options[key] for key in ("columns", "encoding") if options[key]}
    lines = [*_header(suite, language), "tests: [", *_accuracy(dataset, source)]
    for kind in kinds:
        lines += _invariance(kind, source)
    if suite.task == TEXT:
        lines.append(_OWN_TEST.format(label=_json(suite.labels[-1])))
    write_files({out: "\n".join([*lines, "]\n"]).encode()})
    if suite.numbering.rival:
        suite.warnings.append(
            f"a model that answers with numbers is read in the order {', '.join(suite.labels)};"
            " check that 'labels' in the suite has the model's order"
        )
    tests = ["accuracy", *kinds]
    summary = (
        f"Wrote {given_out} with {counted(len(tests), 'test')}: {', '.join(tests)}.\n"
        f"Next: runtally run checklist {shlex.quote(given_out)} --model MODEL"
    )
    made = {"out": str(out), "labels": list(suite.labels), "tests": tests}
    return ToolOutput(plain(summary), made, suite.warnings)


def _applicable(dataset: Dataset, suite: LoadedSuite, language: str, folder: Path) -> list[str]:
    """List the perturbations that suit the task and the language, and change some of the data."""
    lexicons = suite_lexicons(None, language, folder, [])
    resources = Resources(suite, folder, 0, lexicons, "", None, language)
    # Any pairs with the labels 0 and 1 are taken for duplicates, but entailment has a direction.
    is_entailment = normalise_column(dataset.columns[0]) == "premise"
    is_unsuited = {
        "swap": tuple(suite.labels) != DUPLICATES or is_entailment,
        "irrelevant_sentence": suite.task != QA,
        "urls_and_handles": suite.task != TEXT,
    }
    examples = list(map(dataset.example, SeededRandom().sample(dataset.rows, _ROWS_TRIED)))
    kinds = []
    for kind in _INVARIANCES:
        if is_unsuited.get(kind):
            continue
        try:
            vary = read_chain(kind, 1, lexicons, resources)
        except InputError:
            continue  # It is not for this language or task.
        if any(vary(example, SeededRandom(example)) for example in examples):
            kinds.append(kind)
    return kinds


def _header(suite: LoadedSuite, language: str) -> list[str]:
    lines = [
        "# A starter suite. Edit it freely; the manual's page on writing a suite has every key.",
        "# After a run, 'runtally breakdown last' says what each test's failures share.",
        f"task: {suite.task}",
        f"language: {_json(language)}",
    ]
    if suite.labels:
        lines += [
            "# A model that answers with numbers or a bare list must have this order.",
            f"labels: {_json(list(suite.labels))}",
        ]
    return [*lines, *["multi_label: true"] * suite.multi_label]


def _accuracy(dataset: Dataset, source: Mapping[str, Any]) -> list[str]:
    keys = {"id": "accuracy", **source, "label_column": dataset.label_column}
    gate = "To fail a run, and so a CI job, above some rate, give any test a line like this:"
    return _test("Each row should get its own label.", keys, f"# {gate}", "# max_fail_rate: 10%")


def _invariance(kind: str, source: Mapping[str, Any]) -> list[str]:
    capability, about = _INVARIANCES[kind]
    keys = {"id": kind, "capability": capability, "type": "INV", **source}
    keys |= {"perturb": kind, "samples": _SAMPLES, "variants": 3}
    return _test(f"{about}\n  # The prediction should stay the same.", keys)


def _test(comment: str, keys: Mapping[str, Any], *more: str) -> list[str]:
    lines = [*(f"{key}: {_json(value)}" for key, value in keys.items()), *more]
    return [f"  # {comment}", "  {", *(f"    {line}" for line in lines), "  }"]


def _json(value: Any) -> str:
    """Quote a value, so that hjson reads a user's text as that text whatever it holds."""
    return json.dumps(value, ensure_ascii=False)
