"""Plans a run: one task for each gold file, which is read once for all systems."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any

from xxhash import xxh3_128

from runtally.evaluators.ud.cases import case_position, sentence_cases, sentence_results
from runtally.evaluators.ud.pairing import GOLD, Genre, pair_files
from runtally.evaluators.ud.reading.columns import Vocabularies
from runtally.evaluators.ud.reading.lines import pieces_of_whole_lines
from runtally.evaluators.ud.reading.lookups import Lookups
from runtally.evaluators.ud.reading.notices import Notice, summarise
from runtally.evaluators.ud.reading.sources import FileChanged, Source
from runtally.evaluators.ud.reading.treebank import Treebank, stream_treebank
from runtally.evaluators.ud.reading.words import Words
from runtally.evaluators.ud.scores.agreement import unused_name_warnings
from runtally.evaluators.ud.scores.agreement_rules import AgreementRules, read_rules
from runtally.evaluators.ud.scores.comparison import compare
from runtally.evaluators.ud.scores.metrics import HEADLINE, count_names, define_metrics
from runtally.evaluators.ud.scores.multiword import with_gold_tokens
from runtally.evaluators.ud.training import seen_forms
from runtally.plugin import (
    Batch,
    Case,
    Context,
    Input,
    InputError,
    Layout,
    Options,
    Plan,
    Result,
    Run,
    System,
    Task,
    raise_together,
    short_digest,
)
from runtally.plugin.files.hjson_file import load_hjson

_HASHING_THREADS = 2


def plan_run(options: Options, context: Context) -> Plan:
    """Pair and hash the input files, and make the tasks. No file is parsed yet.

    Raises:
        InputError: The files cannot be paired, or the agreement patterns are not valid.
    """
    rules_file = load_hjson(context.path(options["agreement"])) if options["agreement"] else None
    rules = read_rules(rules_file)
    genres, notices = pair_files(options, context)
    everything = (file for g in genres for file in (g.gold, *g.answers.values(), *g.training))
    files = list(dict.fromkeys(file for file in everything if isinstance(file, Source)))
    with ThreadPoolExecutor(_HASHING_THREADS) as hashers:
        gold_hashes = hashers.map(_content_hash, [genre.gold for genre in genres])
        inputs = dict(zip(files, hashers.map(_identify, files), strict=True))
    golds = dict(zip([genre.name for genre in genres], gold_hashes, strict=True))
    answers = {
        name: [file.name for g in genres if isinstance(file := g.answers[name], Source)]
        for name in genres[0].answers
    }
    metrics = define_metrics(rules)
    counts = count_names(metrics)
    settings = {
        "gold": f"{', '.join(golds)} with hash {short_digest(golds)[:8]}",
        "agreement patterns": rules.signature,
    }
    systems = [System(name, {"files": paths}) for name, paths in answers.items()]
    scorers = [
        _GenreScorer(genre, number, rules, counts, options["strict"], options["keep_going"])
        for number, genre in enumerate(genres)
    ]
    return Plan(
        layout=Layout(systems, counts, metrics, settings, HEADLINE),
        inputs=[*inputs.values(), *([rules_file.input] if rules_file else [])],
        tasks=[Task(scorer.genre.name, scorer.run) for scorer in scorers],
        conclude=partial(_conclude, notices, context),
    )


def _conclude(planned: Sequence[tuple[str, Notice]], context: Context, run: Run) -> list[str]:
    """Sum up the warnings about all files, which the tasks stored so that `resume` keeps them."""
    records = context.read_records(run) if context.read_records else {}
    stored = sorted(record["notices"] for record in records.values() if "notices" in record)
    found = [(owner, Notice(*notice)) for _, owner, notices in stored for notice in notices]
    return summarise([*found, *planned])


class _RecentCases:
    """Makes a gold file's cases. A usual test set is one stretch, which all systems then share."""

    def __init__(self, genre: str, number: int) -> None:
        self._genre, self._number = genre, number
        self._sentences = range(0)
        self._cases: list[Case] = []

    def of(self, gold: Words, lookups: Lookups) -> list[Case]:
        if (sentences := range(gold.first, gold.last)) != self._sentences:
            self._sentences = sentences
            self._cases = sentence_cases(gold, lookups, self._genre, self._number)
        return self._cases


@dataclass(frozen=True)
class _GenreScorer:
    """The task that scores every system on one gold file. `number` is its place in the run."""

    genre: Genre
    number: int
    rules: AgreementRules
    counts: Sequence[str]
    strict: bool
    keep_going: bool

    def run(self, stop: Event) -> Generator[Batch, None, None]:
        """Yield the gold's text, then each system's text and results.

        Raises:
            InputError: A file is bad. With `keep_going`, results of status `error` come instead.
        """
        vocabularies = Vocabularies()
        try:
            gold = yield from self._read(self.genre.gold, vocabularies)
        except InputError as fault:
            if not self.keep_going:
                raise
            # With no sentences to list, the file is one case, so that no system gets an `all`.
            case = Case(self.genre.name, self.genre.name, case_position(self.number, 0), "")
            results = [_error(system, case, str(fault)) for system in self.genre.answers]
            yield Batch(results, records=self._noted(None, [Notice("bad file", str(fault))]))
            return
        notices = [*gold.warnings, *unused_name_warnings(self.rules, gold, vocabularies)]
        yield Batch([], records=self._noted(None, notices))
        if self.genre.training:
            seen = seen_forms(gold, self.genre.training)
            record = {"number": self.number, "seen": seen.digest}
            yield Batch([], [seen], records={f"seen {self.number}": record})
        faults, cases = [], _RecentCases(self.genre.name, self.number)
        for system, source in self.genre.answers.items():
            try:
                if isinstance(source, str):
                    yield from self._record_errors(gold, vocabularies, system, source)
                else:
                    yield from self._score(gold, vocabularies.branch(), system, source, cases)
            except InputError as fault:
                if self.keep_going:
                    yield from self._record_errors(gold, vocabularies, system, str(fault))
                else:
                    faults.append(fault)
        raise_together(faults)

    def _read(self, source: Source, vocabularies: Vocabularies) -> Generator[Batch, None, Treebank]:
        """Yield a file's text for the store, and return the parsed file."""
        is_gold = source is self.genre.gold
        try:
            return (
                yield from stream_treebank(
                    source, vocabularies, strict=self.strict, fingerprints=is_gold
                )
            )
        except InputError:
            # A file that is being written looks damaged. If it has changed, that is the cause.
            _identify(source)
            raise

    def _score(
        self,
        gold: Treebank,
        vocabularies: Vocabularies,
        system: str,
        source: Source,
        cases: _RecentCases,
    ) -> Iterator[Batch]:
        """Yield one system's results, and last a record of the texts, which `items` reads."""
        answer = with_gold_tokens(gold, (yield from self._read(source, vocabularies)))
        for stretch in compare(gold, answer, vocabularies, self.rules):
            own = cases.of(stretch.judged.gold, stretch.judged.lookups)
            yield Batch(sentence_results(stretch, system, own, self.counts))
        texts = {"genre": self.genre.name, "number": self.number, "system": system}
        texts |= {"gold": gold.digests, "answer": answer.digests}
        records = {f"{self.number} {system}": texts} | self._noted(system, answer.warnings)
        yield Batch([], records=records)

    def _record_errors(
        self, gold: Treebank, vocabularies: Vocabularies, system: str, reason: str
    ) -> Iterator[Batch]:
        """Yield an `error` on every gold sentence, for a system with no usable file."""
        lookups = Lookups(vocabularies)
        warning = f"{reason.rstrip('.')}; so {system} has no score over all files"
        kind = "missing file" if reason.endswith(f"no file for {self.genre.name}") else "bad file"
        yield Batch([], records=self._noted(system, [Notice(kind, warning)]))
        for words in Words.in_chunks(gold, lookups):
            cases = sentence_cases(words, lookups, self.genre.name, self.number)
            yield Batch([_error(system, case, reason) for case in cases])

    def _noted(self, system: str | None, notices: Sequence[Notice]) -> dict[str, Any]:
        """Make the record of the warnings about a system's file, or about the gold for None."""
        place = [self.number, -1 if system is None else list(self.genre.answers).index(system)]
        record = {"notices": [place, system or GOLD, list(map(list, notices))]}
        return {f"notices {place}": record} if notices else {}


def _identify(source: Source) -> Input:
    """Hash a file for the run's list of inputs. One that cannot be read gets no hash."""
    try:
        return source.identify()
    except FileChanged:
        raise
    except InputError:
        return Input(source.name, "")  # Reading it will report this, along with any other fault.


def _content_hash(source: Source) -> str:
    """Hash a file's text, whatever its compression, byte-order mark or line ends."""
    content = xxh3_128()
    try:
        for piece in pieces_of_whole_lines(source):
            content.update(piece)
    except FileChanged:
        raise
    except InputError:
        pass  # Reading it will report this.
    return content.hexdigest()


def _error(system: str, case: Case, reason: str) -> Result:
    return Result(system, case, "error", None, message=reason)
