"""Planning a run: read the corpus, then vote, score and write the reference in one task.

A vote is too quick to be worth sharing out, and proposals need every document at once.
"""

from collections.abc import Generator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from threading import Event
from typing import Any

from runtally.evaluators.rover.corpus.conll_inputs import ColumnOptions
from runtally.evaluators.rover.corpus.files import (
    CORPUS_RECORD,
    SPLIT_AT_LINES,
    Corpus,
    File,
    find_corpus,
    stored_corpus,
)
from runtally.evaluators.rover.formats.warnings import summarise
from runtally.evaluators.rover.reference_files import WRITTEN_TO, check_out, write_reference
from runtally.evaluators.rover.scoring.agreement import agreements, near_identical
from runtally.evaluators.rover.scoring.metrics import count_names, define_metrics
from runtally.evaluators.rover.scoring.results import Scorer
from runtally.evaluators.rover.voting.versions import OTHER_VERSIONS
from runtally.evaluators.rover.voting.vote import VOTE, CorpusVote
from runtally.plugin import (
    COVERAGE,
    PROFILE,
    Batch,
    Context,
    InputError,
    Layout,
    Options,
    Plan,
    RunFailed,
    RunView,
    System,
    Task,
    short_digest,
)
from runtally.plugin.display import counted
from runtally.plugin.files.names import named_paths
from runtally.plugin.files.outputs import refuse_standard_output
from runtally.plugin.garbage import rare_garbage_collection

_RESULTS_A_BATCH = 1000


def plan_run(options: Options, context: Context) -> Plan:
    """Plan a run on the folders that the options name.

    Raises:
        InputError: If an option or an input is wrong, or `--out` must not be written.
    """
    check_options(options)
    refuse_standard_output(options["out"], "a folder of BRAT files")
    out = context.path(options["out"]) if options["out"] else None
    corpus = find_inputs(options, context, out)
    if out:
        # A run that is resumed may have begun to write there.
        check_out(corpus, out, force=options["force"] or context.resuming)
    return _plan(corpus, options, context, out)


def plan_again(view: RunView, options: Options, context: Context) -> Plan:
    """Plan a run on the files that an earlier one stored, with today's decisions."""
    return _plan(stored_corpus(view), options, context, None)


def find_inputs(options: Options, context: Context, out: Path | None = None) -> Corpus:
    """Read the texts, systems and gold that the options name, skipping `out`.

    A CoNLL file in the place of the texts is the first system too, unless it is named again.
    """
    texts = context.path(options["texts"])
    gold = context.path(options["gold"]) if options.get("gold") else None
    systems = named_paths(options["systems"], context.folder)
    named = [path.resolve() for path in (gold, *systems.values()) if path]
    if texts.is_file() and texts.resolve() not in named:
        systems = named_paths([str(texts), *options["systems"]], context.folder)
    return find_corpus(texts, systems, gold, out=out, columns=ColumnOptions.of(options))


def check_options(options: Options) -> None:
    """Raise `InputError` for a divisor without a legacy vote, or a threshold above 1."""
    if options.get("divisor") and options["vote"] != "legacy":
        raise InputError("--divisor belongs to --vote legacy", hint="Add that, or leave it out.")
    if (threshold := options.get("threshold", 0)) > 1:
        raise InputError(f"'threshold' is {threshold:g}", hint="Give a fraction, such as 0.8.")


def _plan(corpus: Corpus, options: Options, context: Context, out: Path | None) -> Plan:
    with rare_garbage_collection():
        vote = CorpusVote(corpus, options, context)
    has_gold = corpus.gold_folder is not None
    decisions = vote.decision_ids
    systems = _systems(vote)
    metrics = define_metrics(corpus.systems, has_gold)

    def run(stop: Event) -> Generator[Batch, None, None]:
        record, texts = corpus.to_record(), [file.content for file in corpus.files()]
        record[SPLIT_AT_LINES] = not vote.reproduction
        record[WRITTEN_TO] = out and str(out)
        if (versions := vote.versions) and versions.other_versions:
            # Kept with the run, so that an exported store has the decisions that it took.
            record[OTHER_VERSIONS] = versions.other_versions
            texts += versions.other_texts.values()
        yield Batch([], texts, records={CORPUS_RECORD: record, "decisions": decisions})
        scorer = Scorer(vote, options["threshold"])
        results = (result for state in vote.states for result in scorer.results(state))
        while some := list(islice(results, _RESULTS_A_BATCH)):
            yield Batch(some)
        yield Batch([], warnings=vote.warnings() + _proposal_notice(vote))
        if out:
            try:
                _, about_files = write_reference(vote, out, context, force=options["force"])
            except InputError as fault:  # The run is sound, and must stay.
                raise RunFailed(fault.message, where=fault.where) from fault
            yield Batch([], warnings=about_files)

    return Plan(
        layout=Layout(systems, count_names(has_gold), metrics, _settings(vote, options)),
        inputs=corpus.inputs(),
        tasks=[Task("vote", run)],
        total=sum(len(vote.scored_on(one)) * len(one.lines) for one in vote.documents),
        warnings=[
            *near_identical(agreements(vote.documents, vote.voters)),
            *summarise(vote.file_warnings),
            *corpus.warnings,
        ],
    )


def _systems(vote: CorpusVote) -> list[System]:
    """Describe the systems, and last the vote."""
    infos: dict[str, dict[str, Any]] = {
        name: {"folder": folder, "votes": name in vote.voters}
        for name, folder in vote.corpus.folders.items()
    }
    decisions = vote.decision_ids
    applied = {"decisions": vote.count_applied(), "hash of decisions": short_digest(decisions)}
    infos[VOTE] = {"voters": vote.voters} | applied
    for name, info in infos.items():
        if coverage := vote.coverage(name):
            info[COVERAGE] = asdict(coverage)
    for voter, profile in vote.profiles().items():
        infos[voter][PROFILE] = profile
    return [System(name, info) for name, info in infos.items()]


def _settings(vote: CorpusVote, options: Options) -> dict[str, str]:
    """Describe all that the scores depend on, for the run's signature."""
    documents = vote.corpus.documents

    def hashed(files: list[File | None]) -> str:
        return short_digest([file and file.content.digest for file in files])[:8]

    settings = {
        "texts": f"{len(documents)} with hash {hashed([d.text for d in documents])}",
        "vote": f"{options['vote']}, {vote.method.settings()}, by {', '.join(sorted(vote.voters))}",
        "approximate from": f"{options['threshold']:g}",
        "missing files": options["missing"],
    }
    if vote.corpus.gold_folder:
        return settings | {"gold": f"hash {hashed([d.gold for d in documents])}"}
    # Without gold, the vote is what everyone is measured by.
    ballots = sorted(hashed([d.answers.get(voter) for d in documents]) for voter in vote.voters)
    decisions = vote.decision_ids
    reference = short_digest([ballots, decisions])[:8]
    return settings | {"reference": f"{counted(len(decisions), 'decision')}, hash {reference}"}


def _proposal_notice(vote: CorpusVote) -> list[str]:
    """Return a warning that counts the open proposals, if there is only one voter."""
    if len(vote.voters) > 1 or vote.reproduction:
        return []
    proposals = sum(
        region.doubt is not None and state.status(region) == "open"
        for state in vote.states
        for region in state.regions
    )
    return [
        f"with one voter there is nothing to vote on. 'runtally ties' has"
        f" {counted(proposals, 'proposal')}: strings that it annotated in one place and not alike"
        " in another"
    ]
