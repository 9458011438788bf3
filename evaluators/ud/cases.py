"""Turns gold sentences into cases, and a system's scored words into a result for each."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtally.evaluators.ud.reading.columns import Array
from runtally.evaluators.ud.reading.documents import name_documents
from runtally.evaluators.ud.reading.lookups import Lookups
from runtally.evaluators.ud.reading.treebank import Treebank
from runtally.evaluators.ud.reading.words import Words
from runtally.evaluators.ud.scores.comparison import Stretch
from runtally.evaluators.ud.scores.conll18 import Judgement
from runtally.plugin import ID_TAG, Case, Result

# A word's faults are stored as one character: "0" plus a bit for each wrong field, in this order.
FAULT_FIELDS = ("upos", "feats", "lemma", "head", "label")
NO_FAULT = ord("0")

_LENGTH_BANDS = {10: "1-10", 20: "11-20", 40: "21-40"}
_LONGEST_NAME = 2000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def case_position(genre: int, sentence: int) -> int:
    """Return a sentence's `Case.position`, which orders by genre and then by sentence."""
    return genre << 32 | sentence


def genre_number(position: int) -> int:
    """Return the place in the run of the gold file that has the sentence at a `Case.position`."""
    return position >> 32


def sentence_cases(gold: Words, lookups: Lookups, genre: str, place: int) -> list[Case]:
    """Make a case of each sentence of the gold file that has this `place` in the run.

    A case's `detail` says where the store keeps its lines.
    """
    treebank = gold.treebank
    rows = treebank.rows(gold.first, gold.last)
    tokens = treebank.forms(rows).filter(treebank.numbers["width"][rows] > 0)
    bounds = np.searchsorted(gold.token_start, gold.sentence_bounds).astype(np.int32)
    texts = pc.binary_join(pa.ListArray.from_arrays(bounds, tokens), " ")
    return [
        Case(
            f"{genre}:{number + 1}",
            genre,
            case_position(place, number),
            treebank.fingerprints[number],
            text[:_LONGEST_NAME],
            tags,
            location,
        )
        for number, text, tags, location in zip(
            range(gold.first, gold.last),
            texts.to_pylist(),
            _sentence_tags(gold, lookups, genre),
            _locations(treebank, gold.first, gold.last),
            strict=True,
        )
    ]


def _sentence_tags(gold: Words, lookups: Lookups, genre: str) -> list[dict[str, Any]]:
    """Tag each sentence with its band of length, its relations, and any document and id."""
    bands = np.array([*_LENGTH_BANDS.values(), f"{max(_LENGTH_BANDS) + 1}+"], object)
    lengths = bands[np.searchsorted(list(_LENGTH_BANDS), np.diff(gold.bounds))].tolist()
    order = np.argsort(lookups.relation_names)
    present = np.zeros((len(lengths), len(order)), bool)
    present[gold.sentence, gold.relation] = True
    in_order = np.array(lookups.relation_names, object)[order]
    relations = in_order[np.nonzero(present[:, order])[1]].tolist()
    bounds = pairwise([0, *np.cumsum(present.sum(1)).tolist()])
    tags = [
        {"length": length, "relation": relations[start:end]}
        for length, (start, end) in zip(lengths, bounds, strict=True)
    ]
    if newdocs := gold.treebank.newdocs:
        documents = name_documents(newdocs, range(gold.first, gold.last), genre)
        for sentence, document in zip(tags, documents, strict=True):
            sentence["document"] = document
    for number, sentence in enumerate(tags, gold.first):
        if sentence_id := gold.treebank.sentence_ids.get(number):
            sentence[ID_TAG] = sentence_id
    return tags


def sentence_results(
    stretch: Stretch, system: str, cases: Sequence[Case], count_names: Sequence[str]
) -> list[Result]:
    """Make a system's result on each sentence of a stretch.

    A sentence passes if the words are aligned one to one, and none has a wrong field. Its
    severity is the number of words that are wrong in any way, missed or added.

    Args:
        stretch: The scored sentences.
        system: The system's name.
        cases: The same sentences, from `sentence_cases`.
        count_names: The order in which the run stores its counts.
    """
    judged, counts = stretch.judged, stretch.counts
    gold = judged.gold
    wrong = [judged.aligned & ~getattr(judged, field) for field in FAULT_FIELDS]
    if not judged.has_syntax:
        wrong[-2:] = [np.zeros(len(gold), bool)] * 2
    unaligned = gold.per_sentence(~judged.aligned)
    extra = gold.count_offsets(judged.system.start, judged.gold_partner < 0)
    tallies = np.column_stack([*map(gold.per_sentence, wrong), unaligned, extra]).tolist()
    messages = [_message(*tally) for tally in tallies]
    severities = (gold.per_sentence(np.any(wrong, axis=0)) + unaligned + extra).tolist()
    rows = _rows([counts[name] for name in count_names], len(cases))
    return [
        Result(
            system,
            case,
            "fail" if message else "pass",
            row,
            message=message,
            detail=detail,
            answer=answer,
            severity=severity or None,
        )
        for case, row, message, detail, answer, severity in zip(
            cases,
            rows,
            messages,
            _details(stretch, wrong),
            _answer_hashes(judged),
            severities,
            strict=True,
        )
    ]


def _rows(columns: list[Array | None], size: int) -> list[list[float | None]]:
    """Turn columns of counts into a list for each sentence. A column of None gives Nones.

    Nearly all columns hold integers, and those are converted in one step, for speed.
    """
    is_whole = [column is not None and column.dtype.kind == "i" for column in columns]
    whole = [c if ok else np.zeros(size, int) for c, ok in zip(columns, is_whole, strict=True)]
    rows: list[list[float | None]] = np.array(whole).T.tolist()
    for index, column in enumerate(columns):
        if not is_whole[index]:
            for row, value in zip(
                rows, [None] * size if column is None else column.tolist(), strict=True
            ):
                row[index] = value
    return rows


@lru_cache(maxsize=1 << 16)
def _message(*tally: int) -> str:
    """Describe a sentence's faults, such as "wrong: 1 UPOS, 2 head". Return "" for none."""
    words = ("UPOS", "features", "lemma", "head", "label", "unaligned", "extra")
    listed = ", ".join(f"{count} {name}" for count, name in zip(tally, words, strict=True) if count)
    return listed and f"wrong: {listed}"


def _locations(treebank: Treebank, first: int, last: int) -> list[tuple[str, int, int]]:
    """Say where the store keeps each sentence: a text's digest, and a range of bytes."""
    blocks, starts, ends = treebank.locations[first:last].T.tolist()
    return list(zip(map(treebank.digests.__getitem__, blocks), starts, ends, strict=True))


def _details(stretch: Stretch, wrong: list[Array]) -> list[dict[str, Any]]:
    """Make each sentence's `Result.detail`, from which `view` draws it.

    Its keys are:

    - `sentences`: where the store keeps the system's sentences that overlap the gold one;
    - `faults`: a character for each gold word (see `FAULT_FIELDS`);
    - `partners`, only if the words differ: each gold word's index among the system's, or -1;
    - `extra`, if there are any: the indexes of the system's words that have no gold one;
    - `agreement`, if there are any: the pairs that fail AgreementScore.
    """
    judged = stretch.judged
    gold, system = judged.gold, judged.system
    bits = sum(flags.astype(np.uint8) << bit for bit, flags in enumerate(wrong))
    faults = (np.asarray(bits, np.uint8) + NO_FAULT).tobytes().decode()
    first = system.sentence_at(gold.sentence_bounds[:-1])
    last = np.searchsorted(system.sentence_bounds, gold.sentence_bounds[1:])
    # Beside a multiword token, a word may align just across the end of its sentence.
    paired = np.flatnonzero(judged.aligned)
    np.minimum.at(first, gold.sentence[paired], system.sentence[judged.partner[paired]])
    np.maximum.at(last, gold.sentence[paired], system.sentence[judged.partner[paired]] + 1)
    locations, bounds = _locations(system.treebank, system.first, system.last), gold.bounds.tolist()
    details: list[dict[str, Any]] = [
        {"sentences": locations[a:b], "faults": faults[start:end]}
        for a, b, (start, end) in zip(first.tolist(), last.tolist(), pairwise(bounds), strict=True)
    ]
    offset = system.bounds[first]
    partners = np.where(judged.aligned, judged.partner - offset[gold.sentence], -1)
    moved = gold.per_sentence(partners != np.arange(len(gold)) - gold.bounds[gold.sentence])
    for number in np.flatnonzero(moved).tolist():
        details[number]["partners"] = partners[bounds[number] : bounds[number + 1]].tolist()
    strays = np.flatnonzero(judged.gold_partner < 0)
    owner = gold.sentence_at(system.start[strays])
    for number, index in zip(owner.tolist(), (strays - offset[owner]).tolist(), strict=True):
        details[number].setdefault("extra", []).append(index)
    for number, pairs in _failed_pairs(stretch).items():
        details[number]["agreement"] = pairs
    return details


def _failed_pairs(stretch: Stretch) -> dict[int, list[dict[str, Any]]]:
    """List the pairs that fail AgreementScore, by their sentence's index in the stretch."""
    pairs, gold, rules = stretch.pairs, stretch.judged.gold, stretch.agreement.rules
    failed = np.flatnonzero(~pairs.correct & (stretch.counts["Agreement"] is not None))
    sentence = gold.sentence[pairs.dependent[failed]]
    ids = [words[failed] - gold.bounds[sentence] + 1 for words in (pairs.dependent, pairs.head)]
    columns = (sentence, *ids, pairs.pattern[failed], pairs.graded[failed], pairs.right[failed])
    by_sentence = defaultdict(list)
    for number, dependent, head, pattern, graded, right in zip(
        *(c.tolist() for c in columns), strict=True
    ):
        categories = {c: ok for c, g, ok in zip(rules.categories, graded, right, strict=True) if g}
        name = rules.patterns[pattern].name
        by_sentence[number].append(
            {"dependent": dependent, "head": head, "pattern": name, "right": categories}
        )
    return by_sentence


def _answer_hashes(judged: Judgement) -> list[str]:
    """Hash each sentence's analysis, so that a diff sees two parsers err differently."""
    gold, system, lookups = judged.gold, judged.system, judged.lookups

    def hashes(texts: Sequence[str]) -> Array:
        return np.array([zlib.crc32(text.encode()) for text in texts], np.int64)

    lemma = np.zeros(len(system), np.int64)
    wrong = judged.partner[judged.aligned & ~judged.lemma]
    lemma[wrong] = list(map(zlib.crc32, system.lemma.take(wrong).cast(pa.binary()).to_pylist()))
    owner = gold.sentence_at(system.start)
    mixed = np.zeros(len(system), np.uint64)
    for values in (
        system.start - gold.sentence_bounds[owner],
        np.where(system.parent < 0, system.parent, (system.parent - np.arange(len(system))) << 3),
        hashes(lookups.vocabularies.upos.values)[system.upos],
        hashes(lookups.ufeats_names)[system.ufeats],
        hashes(lookups.relation_names)[system.relation],
        lemma,
    ):
        mixed = (mixed ^ values.astype(np.uint64)) * _MIXER
        mixed ^= mixed >> np.uint64(29)
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed)])
    sums = np.diff(running[np.searchsorted(system.start, gold.sentence_bounds)])
    return [f"{value:x}" for value in sums.tolist()]
