"""Scores one pair of files with no store, for `ud.score` and the drop-in tools."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runtally.evaluators.ud.reading.columns import Vocabularies
from runtally.evaluators.ud.reading.notices import KINDS
from runtally.evaluators.ud.reading.sources import Source, from_bytes, from_file
from runtally.evaluators.ud.reading.treebank import read_treebank
from runtally.evaluators.ud.scores.agreement import unused_name_warnings
from runtally.evaluators.ud.scores.agreement_rules import load_rules
from runtally.evaluators.ud.scores.comparison import Stretch, compare, grameval_warnings
from runtally.evaluators.ud.scores.metrics import define_metrics
from runtally.evaluators.ud.scores.multiword import with_gold_tokens
from runtally.plugin import ALL, Faults, InputError, Score, add_up, raise_together, score

if TYPE_CHECKING:
    from conllu import TokenList

    Conllu = str | os.PathLike[str] | TokenList | Iterable[TokenList]


@dataclass(frozen=True)
class Scores:
    """The scores of one system on one gold file.

    Attributes:
        metrics: Every metric, by the name that it has in a run.
        warnings: What was untidy in the files, the gravest first.
    """

    metrics: Mapping[str, Score]
    warnings: list[str]

    def to_json(self) -> dict[str, Any]:
        """Return the object that the tools print with `--json`."""
        return {"metrics": [asdict(s) for s in self.metrics.values()], "warnings": self.warnings}


def score_sources(
    gold_source: Source,
    system_source: Source,
    rules_file: Path | None,
    *,
    strict: bool,
    as_grameval: bool = False,
    on_stretch: Callable[[Stretch], None] = lambda stretch: None,
) -> Scores:
    """Read and compare two sources, and add up the counts of all sentences.

    Args:
        gold_source: The gold CoNLL-U.
        system_source: The system's.
        rules_file: AgreementScore's patterns, or None for the default ones.
        strict: Refuse a side whose sentences are not all trees.
        as_grameval: Give GramEval's figures even where they are misleading, with a warning.
        on_stretch: Called with each stretch of sentences, for details that the sums lack.

    Raises:
        InputError: A side or the patterns cannot be read, or the two texts differ.
    """
    rules, vocabularies = load_rules(rules_file), Vocabularies()
    treebanks, faults = [], Faults()
    for source in (gold_source, system_source):
        with faults.caught():
            treebanks.append(read_treebank(source, vocabularies, strict=strict))
    raise_together(faults)
    gold, system = treebanks[0], with_gold_tokens(*treebanks)
    parts = defaultdict(list)
    for stretch in compare(gold, system, vocabularies, rules, as_grameval=as_grameval):
        on_stretch(stretch)
        for name, values in stretch.counts.items():
            parts[name].append(None if values is None else values.sum().item())
    sums = {name: add_up(values) for name, values in parts.items()}
    # One file is its own mean, so it is scored as a group and as the whole.
    scores = [score(m, system.name, {"": sums, ALL: sums})[-1] for m in define_metrics(rules)]
    warnings = [*gold.warnings, *system.warnings, *unused_name_warnings(rules, gold, vocabularies)]
    warnings += grameval_warnings(gold, system) if as_grameval else []
    ordered = sorted(dict.fromkeys(warnings), key=lambda notice: KINDS.index(notice.kind))
    return Scores({scored.name: scored for scored in scores}, [notice.text for notice in ordered])


def as_source(name: str, given: "Conllu") -> Source:
    """Turn a path or `conllu.TokenList`s into a `Source`, which messages may call `name`.

    Raises:
        InputError: `given` is neither, or has a value that CoNLL-U cannot hold.
    """
    from conllu import TokenList

    if isinstance(given, str | os.PathLike):
        return from_file(Path(given))
    sentences = (
        list(given) if isinstance(given, Iterable) and not isinstance(given, TokenList) else [given]
    )
    if not all(isinstance(sentence, TokenList) for sentence in sentences):
        raise InputError("must be a path, a conllu.TokenList or several of them", where=name)
    return from_bytes(name, "".join(map(_serialize, sentences)).encode())


def _serialize(sentence: "TokenList") -> str:
    """Write a sentence as CoNLL-U.

    The library's own writer is not used: it orders the columns as a token's keys were set.
    """
    from conllu.exceptions import ParseException
    from conllu.parser import DEFAULT_FIELDS
    from conllu.serializer import serialize_field

    def cell(value: Any) -> str:
        try:
            return serialize_field(value if value or value == 0 else None)
        except (TypeError, ValueError, IndexError, ParseException) as error:
            raise InputError(f"{value!r} cannot be written as a CoNLL-U field") from error

    rows = ([cell(token.get(name)) for name in DEFAULT_FIELDS] for token in sentence)
    return "".join("\t".join(row) + "\n" for row in rows) + "\n"
