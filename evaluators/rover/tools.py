"""Tools that record nothing: align, score, agree and check."""

import statistics
from collections import Counter
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from rich.console import Group

from runtally.evaluators.rover.corpus.conll_inputs import ColumnOptions
from runtally.evaluators.rover.corpus.documents import Document, ignored_links, read_documents
from runtally.evaluators.rover.corpus.files import Corpus, DocumentFiles, File, find_corpus
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.formats.warnings import summarise
from runtally.evaluators.rover.planning import check_options, find_inputs
from runtally.evaluators.rover.scoring.agreement import agreements
from runtally.evaluators.rover.scoring.counting import FIELDS, count, unpacked
from runtally.evaluators.rover.scoring.matching import MODES
from runtally.evaluators.rover.scoring.metrics import OUTCOMES
from runtally.evaluators.rover.scoring.results import group_of
from runtally.evaluators.rover.voting.vote import CorpusVote
from runtally.plugin import (
    ALL,
    Context,
    InputError,
    Options,
    Text,
    ToolOutput,
    raise_together,
    ratio,
)
from runtally.plugin.display import counted, one_line, percent, plain, table
from runtally.plugin.files.names import named_paths
from runtally.plugin.files.text import read_bytes

_CHARACTER_NAMES = {" ": "SPACE", "\n": "LINE", "\t": "TAB", "\r": "CR", "\ufeff": "BOM"}


def align(options: Options, context: Context) -> ToolOutput:
    """Print each character of a text with every file's BIO tag, and the vote's if asked."""
    check_options(options)
    paths = named_paths(options["annotations"], context.folder)
    text, *files = (
        File(str(path), Text(read_bytes(path)))
        for path in (context.path(options["text"]), *paths.values())
    )
    # Numbered, so that no file's name can clash with the vote's.
    answers = {str(number): file for number, file in enumerate(files)}
    corpus = Corpus([DocumentFiles("", text, None, answers)], dict.fromkeys(answers, ""), None, [])
    fixed = {"voters": [], "missing": "abstain", "keep_going": False}
    vote = CorpusVote(corpus, {**options, **fixed, "vote": options["vote"] or "region"}, context)
    document = vote.documents[0]
    readings = [list(answer.spans) for answer in document.answers.values()]
    if options["vote"]:
        readings.append(vote.reference(vote.states[0]) or [])
    rows = list(zip(*(_tags(spans, len(document.text)) for spans in readings), strict=True))
    shown = {c: _CHARACTER_NAMES.get(c) or plain(c).plain for c in set(document.text)}
    printed = "".join(
        "\t".join([str(offset), shown[character], *tags]) + "\n"
        for offset, (character, tags) in enumerate(zip(document.text, rows, strict=True))
    )
    columns = [*paths, *(["vote"] if options["vote"] else [])]
    data = {"columns": columns, "text": document.text, "tags": rows}
    return ToolOutput(printed, data, [*summarise(vote.file_warnings), *vote.warnings()])


def score(options: Options, context: Context) -> ToolOutput:
    """Print BRATEval's table for each system against the gold.

    Raises:
        InputError: If a file is missing or bad, or the options contradict each other.
    """
    check_options(options)
    mode = options["match"] + ".unlabelled" * options["ignore_labels"]
    if mode not in MODES:
        raise InputError("an approximate match needs its labels", hint="Drop --ignore-labels.")
    gold = context.path(options["gold"])
    texts = context.path(options["texts"]) if options["texts"] else gold
    corpus = find_corpus(
        texts,
        named_paths(options["systems"], context.folder),
        gold,
        gold_leads=True,
        columns=ColumnOptions.of(options),
    )
    documents, file_warnings = read_documents(corpus, missing=options["missing"])
    is_partial = options["missing"] == "partial"
    hint = "Add the file; or --missing empty if it found nothing, or partial if it had only a part."
    absences = [] if is_partial else [why for d in documents for why in d.absent.values()]
    raise_together([InputError(why, hint=hint) for why in absences])
    _refuse_unchecked_inclusive_ends(documents, corpus)
    first = 3 * MODES.index(mode)
    own = {system: [d for d in documents if system in d.answers] for system in corpus.systems}
    tables = {name: _label_rows(own[name], name, first, options["threshold"]) for name in own}
    titles = {
        name: name + f" ({len(own[name])} of {counted(len(documents), 'text')})" * is_partial
        for name in own
    }
    printed = "\n".join(
        f"{one_line(titles[system]).plain}\n" * (len(tables) > 1 or is_partial)
        + _brateval_table(rows)
        for system, rows in tables.items()
    )
    warnings = [*summarise(file_warnings), *corpus.warnings]
    warnings += ignored_links(documents, "only entities are scored")
    if untexted := sum(document.sources.text is None for document in documents):
        warnings.append(
            f"offsets were not checked in {counted(untexted, 'document')} with no .txt file in"
            f" {texts}; --texts names another folder"
        )
    data = {"match": mode, "systems": tables, "texts": {name: len(own[name]) for name in own}}
    return ToolOutput(printed, data | {"warnings": warnings}, warnings)


def agree(options: Options, context: Context) -> ToolOutput:
    """Print exact F1 between each pair of systems, and its mean and deviation by label.

    Raises:
        InputError: If a file is bad, or there are fewer than two systems.
    """
    corpus = find_inputs(options, context)
    if len(corpus.systems) < 2:
        raise InputError("agreement needs two systems or more")
    documents, file_warnings = read_documents(corpus, missing=options["missing"])
    pairs = agreements(documents, corpus.systems)
    is_partial = any(pair.texts < len(documents) for pair in pairs)
    scores = {
        frozenset((pair.first, pair.second)): percent(pair.f1()) + f" ({pair.texts})" * is_partial
        for pair in pairs
    }
    names = corpus.systems
    matrix = table(
        "F1 (shared texts)" if is_partial else "F1",
        *map(str, range(1, len(names))),
        right=range(1, len(names)),
    )
    for number, name in enumerate(names):
        cells = [scores[frozenset((name, other))] for other in names[:number]]
        matrix.add_row(one_line(f"{number + 1} {name}"), *cells)
    labels = sorted({label for pair in pairs for label in pair.given})
    spreads = {group_of(label): _spread([pair.f1(label) for pair in pairs]) for label in labels}
    spreads[ALL] = _spread([pair.f1() for pair in pairs])
    means = table("Over the pairs", "mean", "deviation", right=[1, 2])
    for label, spread in spreads.items():
        means.add_row(one_line(label), percent(spread["mean"]), percent(spread["deviation"]))
    listed = [
        {"systems": [pair.first, pair.second], "f1": pair.f1(), "texts": pair.texts}
        for pair in pairs
    ]
    warnings = [*summarise(file_warnings), *corpus.warnings]
    warnings += ignored_links(documents, "only entities are compared")
    return ToolOutput(Group(matrix, "", means), {"pairs": listed, "labels": spreads}, warnings)


def check(options: Options, context: Context) -> ToolOutput:
    """List every warning about the files. The output is not `ok` if there is any."""
    corpus = find_inputs(options, context)
    _, file_warnings = read_documents(corpus, keep_going=True)
    messages = [*map(str, (*file_warnings, *corpus.ignored))]
    printed = "".join(f"{one_line(line).plain}\n" for line in messages) or "Nothing to report.\n"
    return ToolOutput(printed, {"findings": messages}, ok=not messages)


def _refuse_unchecked_inclusive_ends(documents: Sequence[Document], corpus: Corpus) -> None:
    """Refuse to compare a folder whose spans are all one character short with one whose are not.

    Only the text can tell whether the start or the end has to move.
    """
    folders = {corpus.gold_folder: [document.gold for document in documents]}
    folders |= {
        path: [d.answers.get(system) for d in documents] for system, path in corpus.folders.items()
    }
    is_short = {}
    for folder, files in folders.items():
        lacks = [
            len(words.strip()) - (span.end - span.start)
            for file in filter(None, files)
            for span, words in file.quotes.items()
            if words.strip() and not span.fragments
        ]
        if lacks:
            is_short[folder] = set(lacks) == {1}
    if not all(is_short.values()):
        message = "has inclusive ends: each span is one character shorter than its text column"
        hint = "Name the folder of .txt files with --texts, and the offsets will be repaired."
        short = [folder for folder in is_short if is_short[folder]]
        raise_together([InputError(message, where=folder, hint=hint) for folder in short])


def _tags(spans: Sequence[Span], length: int) -> list[str]:
    """Return each character's BIO tag. One under several spans has all their tags."""
    tags = ["O"] * length
    for span in spans:
        label = one_line(span.label).plain
        for start, end in span.ranges:
            for offset in range(start, end):
                tag = f"{'B' if offset == span.start else 'I'}-{label}"
                tags[offset] = tag if tags[offset] == "O" else f"{tags[offset]}|{tag}"
    return tags


def _label_rows(
    documents: Sequence[Document], system: str, first: int, threshold: float
) -> dict[str, dict[str, Any]]:
    """Score a system by label and in all, in the mode whose fields begin at `first`."""
    packed: Counter[str] = Counter()
    for document in documents:
        for cell in count(document, {0: document.gold}, document.answers[system], threshold):
            packed.update(cell)
    sums = {group_of(label): packed[label] for label in sorted(packed)} | {ALL: packed.total()}
    rows = {}
    for label, total in sums.items():
        tp, fp, fn = counts = unpacked(total, FIELDS)[first : first + 3]
        if label == ALL or any(counts):
            rows[label] = dict(zip(OUTCOMES, counts, strict=True)) | {
                "precision": ratio(tp, tp + fp),
                "recall": ratio(tp, tp + fn),
                "f1": ratio(2 * tp, 2 * tp + fp + fn),
            }
    return rows


def _brateval_table(rows: dict[str, dict[str, Any]]) -> str:
    lines = ["Summary:", "|tp|fp|fn|precision|recall|f1"]
    for label, row in rows.items():
        cells = (str(n) if name in OUTCOMES else _four_places(n or 0) for name, n in row.items())
        lines.append("|".join([one_line(label).plain, *cells]))
    return "".join(f"{line}\n" for line in lines)


def _four_places(value: float) -> str:
    """Round a half up as BRATEval's Java does, where Python would round it to even."""
    return str(Decimal(repr(value)).quantize(Decimal("0.0001"), ROUND_HALF_UP))


def _spread(values: Sequence[float | None]) -> dict[str, float | None]:
    """Return the mean and the population deviation of the values that are known."""
    known = [value for value in values if value is not None]
    if not known:
        return {"mean": None, "deviation": None}
    return {"mean": statistics.fmean(known), "deviation": statistics.pstdev(known)}
