"""One task for each model or file of predictions, over cases that are made once."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from threading import Event

from runtally.evaluators.checklist.generation.spool import Page, Placed, Spool
from runtally.evaluators.checklist.judging.verdicts import Examiner
from runtally.evaluators.checklist.keys import in_test
from runtally.evaluators.checklist.labels.reader import Labels
from runtally.evaluators.checklist.models.specs import Contestant, read_models
from runtally.evaluators.checklist.predicting.cluster import in_order, remote_question
from runtally.evaluators.checklist.predicting.files import PredictionFile
from runtally.evaluators.checklist.predicting.predictor import Asker, Replies
from runtally.evaluators.checklist.predicting.requests import Questioner
from runtally.evaluators.checklist.scoring.metrics import Counting
from runtally.evaluators.checklist.scoring.results import Marker, Outcomes
from runtally.evaluators.checklist.scoring.warnings import Observed, conclude
from runtally.evaluators.checklist.shapes import Battery, Example, Prediction
from runtally.evaluators.checklist.suite.definitions import capability_rank
from runtally.evaluators.checklist.suite.loading import load_suite, select_tests
from runtally.plugin import (
    Batch,
    Cluster,
    Context,
    Faults,
    GroupInfo,
    InputError,
    Layout,
    Options,
    Plan,
    System,
    Task,
    raise_together,
)
from runtally.plugin.display import counted
from runtally.plugin.files.names import named_paths, require_unique
from runtally.plugin.garbage import rare_garbage_collection

_EXAMPLES_A_CHUNK = 4096
# The cache is checked on examples from this many pages, evenly spread over the suite.
_SAMPLED_PAGES = 64

# For some cases: each one's outcomes, and what else asking brought.
_Source = Callable[[Sequence[Placed], Event], tuple[list[Outcomes], Replies]]
_Answered = tuple[list[Page], list[list[Placed]], list[Outcomes], Replies]


def plan_run(options: Options, context: Context) -> Plan:
    battery, folder = load_suite(options, context)
    tests = select_tests(battery.tests, options["only"])
    contestants = read_models(options, context, battery)
    if not contestants and not options["predictions"]:
        raise InputError("there is nothing to test", hint="Give --model, or --predictions.")
    counting, spool, markers = Counting(battery, tests), Spool(), {}
    seed = battery.seed if options["seed"] is None else options["seed"]
    chosen = {test.id for test in tests}
    with rare_garbage_collection():
        for test in battery.tests:
            if test.id in chosen:
                with in_test(test.id):
                    examiner = Examiner(test, battery, folder)
                markers[test.id] = Marker(test, examiner, battery, counting)
                spool.add(test, options["samples"], seed, whole=examiner.sees_whole_test)
            elif options["predictions"]:
                spool.skip(test)
    if not spool.cases:
        raise InputError(spool.warnings[0])
    files = _read_files(options, context, battery, spool.examples)
    require_unique([*(one.name for one in contestants), *(name for name, _ in files)])
    work = _Work(battery, spool, markers)
    systems = [System(one.name, one.model.info) for one in contestants]
    systems += [
        System(name, {"file": file.input.path, "format": file.form}) for name, file in files
    ]
    runs = [partial(work.ask_model, one, context) for one in contestants]
    runs += [partial(work.read_file, name, file) for name, file in files]
    settings = {
        "cases": f"{spool.cases} with hash {spool.hash}",
        "labels": ", ".join(battery.labels),
    }
    groups = {
        test.id: GroupInfo(test.name, test.capability, test.type, test.max_fail_rate)
        for test in sorted(tests, key=lambda test: capability_rank(test.capability))
    }
    return Plan(
        layout=Layout(systems, counting.names, counting.metrics, settings, groups=groups),
        inputs=[*battery.inputs, *(file.input for _, file in files)],
        tasks=[
            Task(system.name, partial(run, stored=0), run)
            for system, run in zip(systems, runs, strict=True)
        ],
        total=spool.cases * len(systems),
        warnings=[*battery.warnings, *spool.warnings],
        conclude=partial(conclude, battery.labels, context),
    )


class _Work:
    def __init__(self, battery: Battery, spool: Spool, markers: Mapping[str, Marker]) -> None:
        self._battery, self._spool, self._markers = battery, spool, markers

    def ask_model(
        self, contestant: Contestant, context: Context, stop: Event, stored: int
    ) -> Generator[Batch, None, None]:
        name, model = contestant.name, contestant.model
        cluster = None if model.stays_here else context.cluster
        if cluster:
            model.close()  # It was opened here only to be checked.
        question = (
            remote_question(cluster, name, contestant.reopen)
            if cluster
            else Questioner(name, model).ask
        )
        task = self._battery.task
        asker = Asker(contestant, question, context.cache, task, self._sample, resuming=stored > 0)

        def source(cases: Sequence[Placed], stop: Event) -> tuple[list[Outcomes], Replies]:
            replies = asker.ask([one for placed in cases for one in placed.case.inputs], stop)
            found = replies.predictions
            return [[found[one] for one in placed.case.inputs] for placed in cases], replies

        with closing(model):
            yield from self._batches(name, source, model.chunk, stop, stored, cluster)

    def read_file(
        self, name: str, file: PredictionFile, stop: Event, stored: int
    ) -> Generator[Batch, None, None]:
        def source(cases: Sequence[Placed], stop: Event) -> tuple[list[Outcomes], Replies]:
            return [file.at(placed.first, len(placed.case.inputs)) for placed in cases], Replies()

        return self._batches(name, source, _EXAMPLES_A_CHUNK, stop, stored)

    def _sample(self) -> list[Example]:
        pages = self._spool.pages
        spread = pages[:: max(len(pages) // _SAMPLED_PAGES, 1)]
        cases = (placed.case for page in spread for placed in self._spool.read(page))
        return [example for case in cases for example in case.inputs]

    def _batches(
        self,
        system: str,
        source: _Source,
        size: int,
        stop: Event,
        stored: int,
        cluster: Cluster | None = None,
    ) -> Generator[Batch, None, None]:
        def answer(chunk: list[Page]) -> _Answered:
            pages = [self._spool.read(page) for page in chunk]
            return chunk, pages, *source([placed for page in pages for placed in page], stop)

        chunks = islice(self._spool.chunks(size), stored, None)
        answered = in_order(answer, chunks, cluster) if cluster else (answer(c) for c in chunks)
        with closing(answered):
            yield from self._marked(system, answered, stored)

    def _marked(self, system: str, answered: Iterable[_Answered], stored: int) -> Iterator[Batch]:
        names = self._battery.labels
        for number, (chunk, pages, outcomes, replies) in enumerate(answered, stored):
            results, warnings, waiting = [], replies.warnings, iter(outcomes)
            seen = Observed()
            for page, cases in zip(chunk, pages, strict=True):
                marked, skipped = self._markers[page.test.id].mark(
                    system, list(zip(cases, waiting, strict=False)), replies.answers, seen
                )
                results += marked
                warnings += skipped
            seen.answers.update(all=len(replies.predictions), cached=replies.from_cache)
            seen.served_by.update(
                answer["served_by"] for answer in replies.answers.values() if "served_by" in answer
            )
            found = (one for case in outcomes for one in case if isinstance(one, Prediction))
            seen.predicted.update(names[one.label] for one in found if isinstance(one.label, int))
            record = seen.as_record(system, number)
            yield Batch(results, warnings=warnings, records=record, cached=replies.cached)


def _read_files(
    options: Options, context: Context, battery: Battery, examples: int
) -> list[tuple[str, PredictionFile]]:
    specs, forms = options["predictions"], options["prediction_format"]
    if len(forms) > len(specs) or 1 < len(forms) < len(specs):
        hint = "Give one for all the files, or one for each."
        raise InputError(
            f"there are {len(forms)} formats for {counted(len(specs), 'file')}", hint=hint
        )
    labels = Labels(battery, options["label_map"], band=not options["no_neutral_band"])
    files, faults = [], Faults()
    for number, (name, path) in enumerate(named_paths(specs, context.folder).items()):
        form = forms[min(number, len(forms) - 1)] if forms else None
        with faults.caught():
            file = PredictionFile(path, form, labels, battery.task, examples)
            files.append((name, file))
    raise_together(faults)
    battery.warnings += labels.warnings
    return files
