"""What a stored run's scores rest on: the gold or the vote, its ties, and people's decisions."""

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.corpus.files import CORPUS_RECORD, DocumentFiles, File
from runtally.evaluators.rover.voting.decision_log import ChoiceLog, LoggedChoice
from runtally.evaluators.rover.voting.document_state import choices_in_force
from runtally.evaluators.rover.voting.versions import OTHER_VERSIONS, VersionedLog
from runtally.evaluators.rover.voting.vote import VOTE
from runtally.plugin import ALL, Basis, Context, Metric, Run, Text
from runtally.plugin.display import counted
from runtally.plugin.files.text import decode_exactly


def describe_basis(run: Run, metric: Metric, context: Context) -> Basis:
    """Say whether a metric is accuracy or agreement, and how settled the vote was and is."""
    method = run.options["vote"]
    is_accuracy = not metric.name.startswith(("vote.", "ties"))
    facts = {"measure": "accuracy" if is_accuracy else "agreement", "vote": method}
    if is_accuracy:
        statement = f"Scores are accuracy against the gold; {VOTE} is the {method} vote"
    else:
        statement = f"Scores are agreement with the {method} vote, not accuracy"
    if method == "legacy":
        return Basis(f"{statement}.", facts)
    whole = [s.counts for s in run.scored_by(run.metric("ties")).metrics if s.group == ALL]
    ties = whole[0] if whole else {"open": None, "total": None}
    if ties["total"] is not None:
        statement += f", with {ties['open']} of {counted(int(ties['total']), 'tie')} open"
    applied = run.layout.systems[run.systems.index(VOTE)].info["decisions"]
    statement += f"; {counted(applied, 'decision')} applied."
    if since := _changes_since(run, context):
        statement += (
            f" {counted(since, 'decision')} made or undone since {'is' if since == 1 else 'are'}"
            f" not counted: 'runtally rescore {run.name}' does that."
        )
    return Basis(statement, facts | {"ties": ties, "decisions": applied, "decisions_since": since})


def conflicting_decisions(run: Run, context: Context) -> set[str]:
    """Return the UUIDs of the standing decisions that another's contradicts."""
    documents, standing = _standing(run, context)
    contradicted = set(standing).difference(choices_in_force(documents, standing))
    return {choice.decision.uuid.partition("@")[0] for choice in contradicted}


def _changes_since(run: Run, context: Context) -> int:
    """Count the decisions that a run lacks, and those that it has but were undone."""
    assert context.decisions and context.read_records
    if not context.decisions.subjects() or "decisions" not in (
        records := context.read_records(run)
    ):
        return 0
    applied, (_, standing) = set(records["decisions"]), _standing(run, context)
    new = [choice for choice in standing if choice.decision.uuid not in applied]
    # A decision that replaces another is one change, and not two.
    replaced = {name.partition("/")[0] for choice in new for name in choice.replaces}
    gone = applied - replaced - {choice.decision.uuid for choice in standing}
    return len({choice.decision.uuid for choice in new} | gone)


def _standing(run: Run, context: Context) -> tuple[list[Document], list[LoggedChoice]]:
    """Read the run's texts that may have decisions, and the choices that stand and do not defer."""
    log = context.decisions
    assert log and context.read_records
    if (record := context.read_records(run).get(CORPUS_RECORD)) is None:
        return [], []
    decided = log.subjects()
    names = {name for name, _, _ in record.get(OTHER_VERSIONS, ())}
    names |= {one.value["document"][0] for one in log.read(decided)[0] if "document" in one.value}
    documents = []
    for number, stored in enumerate(record["documents"]):
        path, digest = stored["text"]
        if digest in decided or stored["name"] in names:
            data = log.read_subject(digest) or b""
            sources = DocumentFiles(stored["name"], File(path, Text(data)), None, {})
            documents.append(Document(number, sources, decode_exactly(data, path), None, {}, {}))
    choices = ChoiceLog()
    for decision in VersionedLog(log, documents).new_decisions() if documents else ():
        choices.take(decision)
    return documents, [
        c for c in choices.known.values() if choices.stands(c) and c.spans is not None
    ]
