"""Planning a run: the cases are made once, and each model or file of predictions is a task."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache, partial
from itertools import islice
from threading import Event

from runtally.evaluators.checklist.generation.spool import KeyedCase, Page, Spool
from runtally.evaluators.checklist.judging.verdicts import Judge
from runtally.evaluators.checklist.keys import faults_in_test
from runtally.evaluators.checklist.labels.reader import LabelReader
from runtally.evaluators.checklist.models.specs import NamedModel, read_models
from runtally.evaluators.checklist.predicting.cluster import ask_on_cluster, map_in_order
from runtally.evaluators.checklist.predicting.files import PredictionFile
from runtally.evaluators.checklist.predicting.predictor import Predicted, Predictor
from runtally.evaluators.checklist.predicting.requests import Requester
from runtally.evaluators.checklist.predicting.tables import (
    PredictionTable,
    example_ids,
    is_table_by_id,
)
from runtally.evaluators.checklist.scoring.metrics import CaseCounter
from runtally.evaluators.checklist.scoring.results import Outcomes, ResultMaker
from runtally.evaluators.checklist.scoring.warnings import Observations, conclude, served_names
from runtally.evaluators.checklist.shapes import Example, LoadedSuite, Prediction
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
    Retry,
    System,
    Task,
    raise_together,
)
from runtally.plugin.display import counted
from runtally.plugin.files.names import named_paths, require_unique
from runtally.plugin.garbage import rare_garbage_collection

_EXAMPLES_PER_CHUNK = 4096
# The cache is checked on examples from this many pages, evenly spread over the suite.
_SAMPLED_PAGES = 64

# For some cases: each one's outcomes, and what else asking brought.
_Source = Callable[[Sequence[KeyedCase], Event], tuple[list[Outcomes], Predicted]]
_File = PredictionFile | PredictionTable
_Answered = tuple[list[Page], list[list[KeyedCase]], list[Outcomes], Predicted]


def plan_run(options: Options, context: Context) -> Plan:
    """Read the suite, open its systems, make the cases, and return the plan that tests them.

    Raises:
        InputError: The suite, a model or a file of predictions cannot be used.
    """
    suite, folder = load_suite(options, context)
    tests = select_tests(suite.tests, options["only"])
    models = read_models(options, context, suite)
    if not models and not options["predictions"]:
        raise InputError("there is nothing to test", hint="Give --model, or --predictions.")
    counter, spool, makers = CaseCounter(suite, tests), Spool(), {}
    judged_together = []
    seed = suite.seed if options["seed"] is None else options["seed"]
    chosen = {test.id for test in tests}
    with rare_garbage_collection():
        for test in suite.tests:
            if test.id in chosen:
                with faults_in_test(test.id):
                    judge = Judge(test, suite, folder)
                makers[test.id] = ResultMaker(test, judge, suite, counter)
                spool.add(test, options["samples"], seed, whole=judge.sees_whole_test)
                if judge.sees_whole_test:
                    judged_together.append(test.id)
            elif options["predictions"]:
                spool.skip(test)
    if not spool.cases:
        raise InputError(spool.warnings[0])
    files = _read_files(options, context, suite, spool.examples)
    require_unique([*(one.name for one in models), *(name for name, _ in files)])
    systems = [System(one.name, one.model.info) for one in models]
    systems += [
        System(name, {"file": file.input.path, "format": file.form}) for name, file in files
    ]

    def tasks(retry: Retry | None = None) -> Iterator[Task]:
        for one in models:
            run = partial(_Work(one.name, suite, spool, makers, retry).ask_model, one, context)
            yield Task(one.name, partial(run, stored=0), run)
        for name, file in files:
            run = partial(_Work(name, suite, spool, makers, retry).read_file, file)
            yield Task(name, partial(run, stored=0), run)

    settings = {
        "cases": f"{spool.cases} with hash {spool.hash}",
        "labels": ", ".join(suite.labels),
    }
    groups = {
        test.id: GroupInfo(
            test.name, test.capability, test.type, test.max_fail_rate, test.from_data
        )
        for test in sorted(tests, key=lambda test: capability_rank(test.capability))
    }
    return Plan(
        layout=Layout(systems, counter.names, counter.metrics, settings, groups=groups),
        inputs=[*suite.inputs, *(file.input for _, file in files)],
        tasks=list(tasks()),
        retry_tasks=tasks,
        judged_together=judged_together,
        total=spool.cases * len(systems),
        warnings=[*suite.warnings, *spool.warnings],
        conclude=partial(conclude, suite.labels, context),
    )


class _Work:
    """One system's task: read the spooled cases, predict them, and judge them.

    It yields one batch for each chunk of pages. `stored` is the number of batches that an
    interrupted run stored, and that are left out. In a retry it has only the cases to ask again.
    """

    def __init__(
        self,
        system: str,
        suite: LoadedSuite,
        spool: Spool,
        makers: Mapping[str, ResultMaker],
        retry: Retry | None,
    ) -> None:
        self._system, self._suite, self._makers, self._retry = system, suite, makers, retry
        self._spool = spool
        # An example that the system has answered, with which to see whether it is down.
        self._answered: Example | None = None
        if retry:
            self._spool, other = spool.select(retry.positions[system])
            self._answered = other.inputs[0] if other else None

    def ask_model(
        self, named: NamedModel, context: Context, stop: Event, stored: int
    ) -> Generator[Batch, None, None]:
        """Yield the results of one model, which is asked here or on the cluster."""
        name, model = named.name, named.model
        cluster = None if model.is_local_only else context.cluster
        if cluster:
            model.close()  # It was opened here only to be checked.
        ask_model = (
            ask_on_cluster(cluster, name, named.reopen, self._answered)
            if cluster
            else Requester(name, model, self._answered).ask
        )
        predictor = Predictor(
            named,
            ask_model,
            context.cache,
            self._suite.task,
            self._sample,
            resuming=stored > 0,
            retrying=self._retry is not None,
        )

        def source(cases: Sequence[KeyedCase], stop: Event) -> tuple[list[Outcomes], Predicted]:
            replies = predictor.ask([one for keyed in cases for one in keyed.case.inputs], stop)
            found = replies.predictions
            return [[found[one] for one in keyed.case.inputs] for keyed in cases], replies

        with closing(model):
            yield from self._batches(source, model.chunk_size, stop, stored, cluster)

    def read_file(self, file: _File, stop: Event, stored: int) -> Generator[Batch, None, None]:
        """Yield the results of one file of predictions."""

        def source(cases: Sequence[KeyedCase], stop: Event) -> tuple[list[Outcomes], Predicted]:
            return [file.at(keyed.first, len(keyed.case.inputs)) for keyed in cases], Predicted()

        return self._batches(source, _EXAMPLES_PER_CHUNK, stop, stored)

    def _sample(self) -> list[Example]:
        """Return examples from all over the suite, on which cached answers are checked."""
        pages = self._spool.pages
        spread = pages[:: max(len(pages) // _SAMPLED_PAGES, 1)]
        cases = (keyed.case for page in spread for keyed in self._spool.read(page))
        return [example for case in cases for example in case.inputs]

    def _batches(
        self,
        source: _Source,
        size: int,
        stop: Event,
        stored: int,
        cluster: Cluster | None = None,
    ) -> Generator[Batch, None, None]:
        """Have `source` predict chunks of about `size` examples, and yield a batch for each."""

        def answer(chunk: list[Page]) -> _Answered:
            pages = [self._spool.read(page) for page in chunk]
            return chunk, pages, *source([keyed for page in pages for keyed in page], stop)

        chunks = islice(self._spool.chunks(size), stored, None)
        answered = map_in_order(answer, chunks, cluster) if cluster else (answer(c) for c in chunks)
        with closing(answered):
            yield from self._as_batches(answered, stored)

    def _as_batches(self, answered: Iterable[_Answered], stored: int) -> Iterator[Batch]:
        system, retry = self._system, self._retry
        served_before = served_names(retry.records, system) if retry else set()
        for number, (chunk, pages, outcomes, replies) in enumerate(answered, stored):
            results, warnings, waiting = [], replies.warnings, iter(outcomes)
            seen = Observations()
            for page, cases in zip(chunk, pages, strict=True):
                made, skipped = self._makers[page.test.id].make_results(
                    system, list(zip(cases, waiting, strict=False)), replies.answers, seen
                )
                results += made
                warnings += skipped
            if not retry:  # The first run has counted these examples.
                seen.answers.update(all=len(replies.predictions), cached=replies.from_cache)
            seen.served_by.update(
                answer["served_by"] for answer in replies.answers.values() if "served_by" in answer
            )
            if served_before and (others := seen.served_by.keys() - served_before):
                raise InputError(
                    f"{system} cannot be retried: it was answered by {min(served_before)}, and is"
                    f" now answered by {min(others)}",
                    hint="Start a new run.",
                )
            found = (one for case in outcomes for one in case if isinstance(one, Prediction))
            seen.count_predictions(found, self._suite)
            record = seen.as_record(system, f"{number} again {retry.attempt}" if retry else number)
            yield Batch(results, warnings=warnings, records=record, cached=replies.cached)


def _read_files(
    options: Options, context: Context, suite: LoadedSuite, examples: int
) -> list[tuple[str, _File]]:
    """Open and check the files of `--predictions`, and return each with its system's name."""
    specs, forms = options["predictions"], options["prediction_format"]
    if len(forms) > len(specs) or 1 < len(forms) < len(specs):
        hint = "Give one for all the files, or one for each."
        raise InputError(
            f"there are {len(forms)} formats for {counted(len(specs), 'file')}", hint=hint
        )
    labels = LabelReader(suite, options["label_map"], band=not options["no_neutral_band"])
    files: list[tuple[str, _File]] = []
    faults, ids = Faults(), cache(partial(example_ids, suite))
    rows = suite.rows.numbers if suite.rows else ()
    for number, (name, path) in enumerate(named_paths(specs, context.folder).items()):
        form = forms[min(number, len(forms) - 1)] if forms else None
        with faults.caught():
            if form == PredictionTable.form or (not form and is_table_by_id(path)):
                files.append((name, PredictionTable(path, labels, suite, ids)))
            else:
                files.append((name, PredictionFile(path, form, labels, suite.task, examples, rows)))
    raise_together(faults)
    suite.warnings += labels.warnings
    return files
