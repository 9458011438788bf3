"""Confusions and scores by relation, worked out from the texts that a run stored."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from runtally.evaluators.ud.cases import position
from runtally.evaluators.ud.reading.columns import Array, Vocabularies
from runtally.evaluators.ud.reading.sources import Source
from runtally.evaluators.ud.reading.treebank import read_treebank
from runtally.evaluators.ud.scores.agreement_rules import load_rules
from runtally.evaluators.ud.scores.comparison import compare
from runtally.evaluators.ud.scores.conll18 import Judgement
from runtally.evaluators.ud.scores.multiword import with_gold_tokens
from runtally.plugin import Breakdown, Finding, Input, RunView, ratio

_TITLES = {
    "upos": "UPOS confusions",
    "relation": "Relation confusions",
    "feature": "Feature confusions",
    "lemma": "Lemma confusions",
}
_BY_RELATION = ("gold", "system", "head right", "correct")


def break_down(view: RunView, system: str) -> list[Breakdown]:
    confusions: dict[str, dict[tuple[str, str], list[int]]] = {
        k: defaultdict(list) for k in _TITLES
    }
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    misses: dict[str, set[int]] = defaultdict(set)
    has_syntax: dict[str, bool] = {}
    for record in view.records.values():
        if record["system"] == system and record["genre"] in view.groups:
            for judged in _judgements(view, record):
                first = position(record["number"], judged.gold.first)
                for kind, word, pair in _confusions(judged):
                    confusions[kind][pair].append(first + word)
                has_syntax[record["genre"]] = judged.has_syntax
                if judged.has_syntax:
                    _count_relations(judged, first, counts, misses)
    tables = [_confusion_table(kind, found) for kind, found in confusions.items()]
    unscored = [genre for genre in view.groups if genre not in has_syntax]
    unparsed = [genre for genre in view.groups if not has_syntax.get(genre)]
    return [
        replace(table, left_out=unparsed if table.name in ("relation", "las") else unscored)
        for table in (*tables, _relation_table(counts, misses))
    ]


def _judgements(view: RunView, record: dict[str, Any]) -> Iterator[Judgement]:
    def stored(name: str) -> Source:
        return Source(
            name, lambda: map(view.read_text, record[name]), lambda: Input(name, ""), is_mended=True
        )

    vocabularies = Vocabularies()
    gold, answer = (read_treebank(stored(name), vocabularies) for name in ("gold", "answer"))
    answer = with_gold_tokens(gold, answer)
    return (stretch.judged for stretch in compare(gold, answer, vocabularies, load_rules(None)))


def _confusions(judged: Judgement) -> Iterator[tuple[str, int, tuple[str, str]]]:
    """Each wrong value of an aligned word: its kind, its sentence, and the gold's and system's."""
    gold, system, tables = judged.gold, judged.system, judged.tables

    def wrong(right: Array) -> tuple[Array, Array, list[int]]:
        words = np.flatnonzero(judged.aligned & ~right)
        return words, judged.partner[words], gold.sentence[words].tolist()

    def named(column: str, right: Array, names: Sequence[str]) -> Iterator[tuple[int, str, str]]:
        ours, theirs, sentences = wrong(right)
        codes = getattr(gold, column)[ours].tolist(), getattr(system, column)[theirs].tolist()
        return ((n, names[a], names[b]) for n, a, b in zip(sentences, *codes, strict=True))

    for sentence, wanted, found in named("upos", judged.upos, tables.vocabularies.upos.values):
        yield "upos", sentence, (wanted, found)
    if judged.has_syntax:
        for sentence, wanted, found in named("relation", judged.label, tables.relation_names):
            yield "relation", sentence, (wanted, found)
    features = [
        {part.partition("=")[0]: part for part in name.split("|") if part}
        for name in tables.ufeats_names
    ]
    by_name = dict(zip(tables.ufeats_names, features, strict=True))
    for sentence, wanted, found in named("ufeats", judged.feats, tables.ufeats_names):
        ours, theirs = by_name[wanted], by_name[found]
        for name in ours | theirs:
            if ours.get(name) != theirs.get(name):
                yield (
                    "feature",
                    sentence,
                    (ours.get(name, f"no {name}"), theirs.get(name, f"no {name}")),
                )
    words, twins, sentences = wrong(judged.lemma)
    lemmas = gold.lemma.take(words).to_pylist(), system.lemma.take(twins).to_pylist()
    for sentence, wanted, found in zip(sentences, *lemmas, strict=True):
        yield "lemma", sentence, (wanted, found)


def _count_relations(
    judged: Judgement, first: int, counts: dict[str, Counter[str]], misses: dict[str, set[int]]
) -> None:
    gold, system = judged.gold, judged.system
    attached = judged.head & judged.label
    spurious = np.ones(len(system), bool)
    spurious[judged.partner[attached]] = False
    owner = gold.sentence_at(system.start)
    for code, name in enumerate(judged.tables.relation_names):
        ours, theirs = gold.relation == code, system.relation == code
        chosen = (ours, theirs, ours & judged.head, ours & attached)
        counts[name].update({c: int(m.sum()) for c, m in zip(_BY_RELATION, chosen, strict=True)})
        sentences = np.union1d(gold.sentence[ours & ~attached], owner[theirs & spurious])
        misses[name].update((first + sentences).tolist())


def _confusion_table(kind: str, found: dict[tuple[str, str], list[int]]) -> Breakdown:
    ranked = sorted(found.items(), key=lambda item: (-len(item[1]), item[0]))
    findings = [
        Finding(f"{wanted} as {given}", {"words": len(places)}, sorted(set(places)))
        for (wanted, given), places in ranked
    ]
    return Breakdown(kind, _TITLES[kind], "Gold as system", findings)


def _relation_table(counts: dict[str, Counter[str]], misses: dict[str, set[int]]) -> Breakdown:
    findings = [
        Finding(
            name,
            {
                "gold": count["gold"],
                "system": count["system"],
                "correct": count["correct"],
                "UAS": ratio(count["head right"], count["gold"]),
                "precision": ratio(count["correct"], count["system"]),
                "recall": ratio(count["correct"], count["gold"]),
                "F1": ratio(2 * count["correct"], count["gold"] + count["system"]),
            },
            sorted(misses[name]),
        )
        for name, count in sorted(counts.items(), key=lambda item: (-item[1]["gold"], item[0]))
        if count["gold"] + count["system"]
    ]
    return Breakdown("las", "LAS by relation", "Relation", findings)
