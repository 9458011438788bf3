"""For each sample, a function that takes such a file in the working folder to its results."""

import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event

import orjson

from runtally.browser import Browser
from runtally.evaluators.checklist.generation.spool import Spool
from runtally.evaluators.checklist.models.specs import read_model_entry
from runtally.evaluators.checklist.planning import plan_run
from runtally.evaluators.checklist.suite.loading import load_suite
from runtally.evaluators.nal.reasoners.dialect import Inexpressible, all_dialects
from runtally.evaluators.nal.reasoners.discovery import choose_reasoners
from runtally.evaluators.nal.running.trial import require_expressible
from runtally.evaluators.nal.suite.loading import gather_tests
from runtally.evaluators.ud import score
from runtally.plugin import Context
from runtally.plugin.config import Config, load_config
from runtally.plugin.files.json_lines import json_objects
from runtally.plugin.files.text import decode, read_bytes
from runtally.plugin.options import read_options
from runtally.records.errors import InputError
from runtally.runner.context import store_context
from runtally.runner.registry import load_evaluator
from runtally.runner.request import build_request, import_request
from support import ROOT, write
from support.checklist import suite_file

SAMPLES = ROOT / "tests" / "plugin" / "files" / "samples"
_FROZEN = ("suite.json", "tests.json", "cases.jsonl")


def _context():
    return Context(Path.cwd(), Config())


def _options(evaluator, **given):
    return read_options(load_evaluator(evaluator).options, given)


def _results(plan):
    results = [r for task in plan.tasks for batch in task.run(Event()) for r in batch.results]
    # As the store does, which takes no lone surrogate and no number over 64 bits.
    orjson.dumps([[result.to_json() for result in results], plan.warnings])
    return [(r.to_json(), r.counts, r.logs) for r in results]


def _beside(path, *samples):
    for name in samples:
        if name != path.name:
            shutil.copy(SAMPLES / name, name)


def config(path):
    read = load_config(path)
    jobs = [build_request(job, {}, path.parent, read).options for job in read.section("jobs")]
    models = [read_model_entry(entry) for entry in read.section("models").values()]
    reasoners, _ = choose_reasoners([], Context(path.parent, read))
    return jobs, models, [(r.name, r.command) for r in reasoners]


def suite(path):
    """Every case is judged, on predictions that are made up to fit."""
    battery, _ = load_suite({"suite": str(path)}, _context())
    spool = Spool()
    for test in battery.tests:
        spool.skip(test)
    size = len(battery.labels)
    rows = [" ".join("01"[n == row] for n in range(size)) for row in range(min(size, 3))] or ["Zoé"]
    write("made-up.txt", "".join(f"{rows[n % len(rows)]}\n" for n in range(spool.examples)))
    return _judged(path, "made-up.txt", "softmax" if size else "pred_only")


def _judged(suite, predictions, form):
    given = {"suite": suite, "predictions": f"model={predictions}", "prediction_format": form}
    plan = plan_run(_options("checklist", **given), _context())
    return plan.layout.settings["labels"], _results(plan)


def frozen(path):
    _beside(path, *_FROZEN)
    return suite(path.parent)


def unlabelled_data(path):
    return suite(suite_file({"data": path.name, "label": "neutral"}, path="around.hjson"))


def lexicon(template, path):
    test = {"template": template, "label": "neutral", "fill": {"x": {"file": path.name}}}
    return suite(suite_file(test, path="around.hjson"))


def predictions(path):
    _beside(path, *_FROZEN)
    return _judged(".", path, path.stem)


def answers(path):
    return _judged(SAMPLES / "answers.jsonl", path, "pred_only")


def nal(path):
    [test] = gather_tests([str(path)], _context(), keep_going=False)
    if test.fault:
        raise InputError(test.fault)  # A run reports it as this test's error.
    for dialect in all_dialects().values():
        with suppress(Inexpressible):
            require_expressible(test.script, dialect)
    return test.title, test.fingerprint, [action for _, action in test.script.actions]


def imported(path):
    return _results(import_request(path, path.parent, None, None).plan(path.parent / "unused.db"))


def conllu(path, **options):
    scores = score(SAMPLES / "system.conllu", path, **options)
    return {name: scored.counts for name, scored in scores.metrics.items()}


def agreement(path):
    return conllu(SAMPLES / "system.conllu", agreement=path)


def _corpus(path):
    _beside(path, "doc.txt", "doc.ann")
    write("other/doc.ann", "T1\tPER 0 3\tZoé\nT2\tORG 18 23\tNîmes\n")
    for folder, name in (("texts", "doc.txt"), ("mine", "doc.ann")):
        Path(folder).mkdir(exist_ok=True)
        shutil.copy(name, folder)
    return {"texts": "texts", "systems": ["mine", "other"], "gold": "mine"}


def brat(path):
    context = store_context(Path("unused.db").absolute(), "rover", Path.cwd(), Config())
    plan = load_evaluator("rover").plan(_options("rover", **_corpus(path)), context)
    return [(answer["status"], counts) for answer, counts, _ in _results(plan)]


def columns(path):
    shutil.rmtree("out", ignore_errors=True)
    Browser().tool("rover", "convert", source=path, out="out")
    return [file.read_text(encoding="utf-8") for file in sorted(Path("out").iterdir())]


def decisions(path):
    choices = [value for _, value in json_objects(decode(read_bytes(path), path), path)]
    if not Path("voted.db").exists():
        Browser("voted.db").run("rover", **_corpus(path))
    bench = Browser(shutil.copy("voted.db", "decided.db"))
    bench.decide(1, choices, by="ann")
    return [
        (tie["start"], tie["queue"], tie["reference"], [d["note"] for d in tie["decisions"]])
        for tie in bench.ties(1, queue="all")
    ]


READERS = {
    "runtally.hjson": config,
    "agreement.hjson": agreement,
    **dict.fromkeys(("suite.hjson", "data.csv", "pairs.tsv", "answers.jsonl"), suite),
    **dict.fromkeys(_FROZEN, frozen),
    "data.txt": unlabelled_data,
    "words.txt": partial(lexicon, "I want {a:x}."),
    "people.csv": partial(lexicon, "{x.name} says {x.pronoun} is from {x.town}."),
    **dict.fromkeys(("pred_and_softmax.csv", "softmax.txt", "pred_and_conf.tsv"), predictions),
    **dict.fromkeys(("binary_conf.txt", "pred_only.txt"), predictions),
    "answers.txt": answers,
    **dict.fromkeys(("babelnar.nal", "opennars.nal", "ona.nal", "test.hjson"), nal),
    **dict.fromkeys(("results.json", "results.csv"), imported),
    "system.conllu": conllu,
    **dict.fromkeys(("doc.ann", "doc.txt"), brat),
    "columns.conll": columns,
    "decisions.jsonl": decisions,
}


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def read(name, content):
    """The results of this content under a sample's name."""
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return READERS[name](Path(name).absolute())


def outcome(name, content):
    """The results, or the refusal. Any other error is a crash."""
    try:
        return read(name, content)
    except InputError as refusal:
        return refusal
