"""Rebuilds the view `ud_words` by scoring again the CoNLL-U text that a run stored."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from runtally.evaluators.ud.cases import case_position, genre_number
from runtally.evaluators.ud.reading.columns import Array, Texts, Vocabularies
from runtally.evaluators.ud.reading.fields import ROOT
from runtally.evaluators.ud.reading.lookups import Lookups
from runtally.evaluators.ud.reading.sources import Source
from runtally.evaluators.ud.reading.treebank import Treebank, read_treebank
from runtally.evaluators.ud.reading.words import Words
from runtally.evaluators.ud.scores.comparison import judge_stretches
from runtally.evaluators.ud.scores.conll18 import Judgement
from runtally.evaluators.ud.scores.multiword import with_gold_tokens
from runtally.evaluators.ud.scores.trees import depths, projective_arcs
from runtally.evaluators.ud.training import read_forms
from runtally.plugin import Case, Input, ItemChunk, ItemTable, RunView

# Part of a stored text: its digest, and a range of its bytes. None is the end of the text.
_Excerpt = Sequence[Any]


class _StoredPair(NamedTuple):
    """Where the store keeps a gold file and one system's output for it, if there is any."""

    first_position: int
    gold: list[_Excerpt]
    system: str
    output: list[_Excerpt]


def read_words(view: RunView, table: ItemTable) -> Iterator[ItemChunk]:
    """Yield a row for each gold word and system, a stretch of sentences at a time.

    The columns that say nothing of a system are null: all of its own if it has no output for the
    gold file, and those of syntax if either file has no heads.
    """
    read_text = lru_cache(maxsize=1)(view.read_text)
    seen_lists = {r["number"]: r["seen"] for r in view.records.values() if "seen" in r}
    pairs = sorted(_stored_pairs(view), key=lambda pair: pair.first_position)
    for (first_position, excerpts), same_gold in groupby(pairs, lambda pair: pair[:2]):
        vocabularies = Vocabularies()
        gold = _read_stored(excerpts, read_text, vocabularies)
        listed = seen_lists.get(genre_number(first_position))
        seen = read_forms(read_text(listed)) if listed else None
        for pair in same_gold:
            output = _read_stored(pair.output, read_text, vocabularies) if pair.output else None
            for words, columns in _word_columns(gold, output, Lookups(vocabularies)):
                columns |= {} if seen is None else {"seen": pc.is_in(words.form, seen)}
                yield dict.fromkeys(table.columns, pa.nulls(len(words))) | {
                    "system": pa.repeat(pair.system, len(words)),
                    "position": first_position + words.first + words.sentence,
                    **columns,
                }


def _stored_pairs(view: RunView) -> Iterator[_StoredPair]:
    """Find the texts of each gold file and system.

    A record lists them once the pair is scored to its end. For a pair that was interrupted or
    could not be scored, they are put together from the sentences that its results point to.
    """
    records = (record for record in view.records.values() if "answer" in record)
    recorded = {(record["genre"], record["system"]): record for record in records}
    for (_, system), record in recorded.items():
        gold, output = ([(text, 0, None) for text in record[side]] for side in ("gold", "answer"))
        yield _StoredPair(case_position(record["number"], 0), [*gold], system, [*output])
    if len(recorded) == len(view.run.groups) * len(view.run.systems):
        return
    unrecorded: dict[tuple[str, str], list[tuple[Case, list[_Excerpt]]]] = defaultdict(list)
    for result in view.read_results():
        if result.case.detail and (result.case.group, result.system) not in recorded:
            sentences = result.detail["sentences"] if result.detail else []
            unrecorded[result.case.group, result.system].append((result.case, sentences))
    for (_, system), results in unrecorded.items():
        cases, overlaps = zip(*results, strict=True)
        # A system's sentence that reaches over several of the gold's is listed under each.
        excerpts = [
            *overlaps[0],
            *(one for before, now in pairwise(overlaps) for one in now if one not in before),
        ]
        yield _StoredPair(cases[0].position, [case.detail for case in cases], system, excerpts)


def _read_stored(
    excerpts: list[_Excerpt], read_text: Callable[[str], bytes], vocabularies: Vocabularies
) -> Treebank:
    """Read stored excerpts as one file. Those of one text are joined, since small ones are slow."""

    def pieces() -> Iterator[bytes]:
        for digest, ranges in groupby(excerpts, lambda excerpt: excerpt[0]):
            text = read_text(digest)
            yield b"".join(text[start:end] for _, start, end in ranges)

    name = "the stored text"
    return read_treebank(Source(name, pieces, lambda: Input(name, ""), True), vocabularies)


def _word_columns(
    gold: Treebank, output: Treebank | None, lookups: Lookups
) -> Iterator[tuple[Words, dict[str, Any]]]:
    """Yield stretches of the gold's words, each with the columns that are known for them."""
    if output is None:
        for words in Words.in_chunks(gold, lookups):
            yield words, _gold_columns(words, lookups)
        return
    for judged in judge_stretches(gold, with_gold_tokens(gold, output), lookups):
        yield judged.gold, _gold_columns(judged.gold, lookups) | _system_columns(judged)


def _gold_columns(gold: Words, lookups: Lookups) -> dict[str, Any]:
    depth = depths(gold.parent)
    return _annotation(gold, lookups) | {
        "depth": pa.array(depth, mask=depth == 0),
        "is_projective": pa.array(projective_arcs(gold.parent, depth), mask=depth == 0),
        "id": gold.ids,
        "form": gold.form,
        "head": _head_ids(gold, gold.parent),
        "arc_length": pa.array(abs(gold.parent - np.arange(len(gold))), mask=gold.parent < 0),
        "is_content": lookups.is_content[gold.relation],
    }


def _system_columns(judged: Judgement) -> dict[str, Any]:
    """Give each gold word the values of the system's word that is aligned with it."""
    system = judged.system
    annotation = _annotation(system, judged.lookups)
    partner = pa.array(judged.partner, mask=~judged.aligned)
    columns = {f"system_{name}": values.take(partner) for name, values in annotation.items()}
    columns |= {
        "system_head": _head_ids(judged.gold, judged.system_parent),
        "aligned": judged.aligned,
        "lemma_correct": judged.lemma,
        "upos_correct": judged.upos,
        "xpos_correct": judged.xpos,
        "ufeats_correct": judged.feats,
        "extra_forms": _list_by_gold_word(judged, system.form, judged.gold_partner < 0),
    }
    if not judged.has_syntax:
        return columns
    spurious = np.ones(len(system), bool)
    spurious[judged.partner[judged.las]] = False
    return columns | {
        "head_correct": judged.head,
        "relation_correct": judged.label,
        "las_correct": judged.las,
        "mlas_correct": judged.mlas,
        "spurious_relations": _list_by_gold_word(judged, annotation["relation"], spurious),
    }


def _annotation(words: Words, lookups: Lookups) -> dict[str, Texts]:
    """Turn the words' codes back into text."""
    vocabularies = lookups.vocabularies
    coded = {
        "upos": vocabularies.upos.values,
        "xpos": vocabularies.xpos.values,
        "feats": vocabularies.feats.values,
        "ufeats": lookups.ufeats_names,
        "deprel": vocabularies.deprel.values,
        "relation": lookups.relation_names,
    }
    texts = {name: pa.array(values).take(getattr(words, name)) for name, values in coded.items()}
    return texts | {"lemma": words.lemma}


def _head_ids(gold: Words, parent: Array) -> pa.Array:
    """Number each gold word's `parent` as CoNLL-U does; null if it is not in the same sentence."""
    in_sentence = (parent >= 0) & (gold.sentence[np.maximum(parent, 0)] == gold.sentence)
    ids = np.where(in_sentence, parent - gold.bounds[gold.sentence] + 1, 0)
    return pa.array(ids, mask=~in_sentence & (parent != ROOT))


def _list_by_gold_word(judged: Judgement, values: Texts, chosen: Array) -> pa.ListArray:
    """List the values of the chosen system words, each under the gold word in which it starts.

    That puts it in the sentence whose counts include it. The words of a multiword token all start
    together, so among them it goes to its own partner, or else to the last.
    """
    gold, words = judged.gold, np.flatnonzero(chosen)
    host = np.searchsorted(gold.start, judged.system.start[words], side="right") - 1
    partner = judged.gold_partner[words]
    is_own = (partner >= 0) & (gold.start[np.maximum(partner, 0)] == gold.start[host])
    host = np.where(is_own, partner, host)
    order = np.argsort(host, kind="stable")
    offsets = np.searchsorted(host[order], np.arange(len(gold) + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, values.take(words[order]))
