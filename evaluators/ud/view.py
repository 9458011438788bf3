"""Draws one stored sentence: its words, its tree and its failed agreement pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import conllu
from conllu.parser import DEFAULT_FIELDS
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from runtally.evaluators.ud.cases import FAULT_FIELDS, NO_FAULT
from runtally.evaluators.ud.reading.fields import ROOT, WORD, feature_sets, read_head, read_id
from runtally.plugin import CaseView, Result
from runtally.plugin.display import grid, one_line, plain, status_text, table

_WRONG = "bold red"
_DEEPEST_INDENT = 20
# Values stay as they were written: the library's own parsers refuse what parsers really print.
_AS_WRITTEN: Any = {name: lambda line, index: line[index] for name in DEFAULT_FIELDS}


@dataclass(frozen=True)
class _SystemSentence:
    """A system's result on a gold sentence, with its words that overlap that sentence."""

    result: Result
    words: conllu.TokenList

    def partner(self, index: int) -> conllu.Token | None:
        """Return the word that is aligned with the gold word at `index`, if any."""
        at = self.result.detail["partners"][index] if "partners" in self.result.detail else index
        return self.words[at] if at >= 0 else None

    def wrong(self, index: int) -> set[str]:
        """Return the `FAULT_FIELDS` that are wrong for the gold word at `index`."""
        bits = ord(self.result.detail["faults"][index]) - NO_FAULT
        return {field for bit, field in enumerate(FAULT_FIELDS) if bits >> bit & 1}


def render_sentence(view: CaseView) -> RenderableType:
    """Draw a case with every system's result, from the text that the run stored."""
    parts: list[RenderableType] = [_verdict(result) for result in view.results]
    if view.case.detail is None:
        return Group(*parts)
    gold = _words(view, [view.case.detail])
    answers = [
        _SystemSentence(r, _words(view, r.detail["sentences"])) for r in view.results if r.detail
    ]
    parts = [one_line(" ".join(word["form"] for word in gold)), "", *parts, ""]
    parts += [_word_table(gold, answers), "", Text("Gold tree", "bold"), _tree(gold, answers)]
    if pairs := [line for answer in answers for line in _failed_pairs(gold, answer)]:
        parts += ["", Text("Failed agreement", "bold"), *pairs]
    return Group(*parts)


def _words(view: CaseView, locations: Sequence[Sequence[Any]]) -> conllu.TokenList:
    """Read the words of stored sentences, adding each one's head's form as `head_form`."""
    texts = {digest: view.read_text(digest) for digest in {place[0] for place in locations}}
    words = conllu.TokenList()
    for digest, start, end in locations:
        rows = (line.split("\t")[:10] for line in texts[digest][start:end].decode().split("\n"))
        # The library would split a column at two spaces, and shift the rest when one is empty.
        lines = [
            "\t".join(" ".join(cell.split()) or "_" for cell in row)
            for row in rows
            if read_id(row[0])[0] == WORD
        ]
        (sentence,) = conllu.parse("\n".join(lines), field_parsers=_AS_WRITTEN)
        for word in sentence:
            at = read_head(word["head"])
            word["head_form"] = sentence[at]["form"] if 0 <= at < len(sentence) else ""
        words.extend(sentence)
    return words


def _verdict(result: Result) -> Text:
    parts = [one_line(result.system, "bold"), status_text(result.status), plain(result.message)]
    return Text("  ").join(parts)


def _word_table(gold: conllu.TokenList, answers: list[_SystemSentence]) -> Table:
    """List the gold words, each above the systems that have it wrong. `·` is a right field."""
    rows = table("#", "Word", "UPOS", "Lemma", "Head", "Label", "Features", right=[0])
    for number in (0, 2, 4):
        rows.columns[number].no_wrap = True
    for index, word in enumerate(gold):
        rows.add_row(
            word["id"], one_line(word["form"], "bold"), *map(one_line, _cells(word).values())
        )
        for answer in answers:
            who = one_line(f"↳ {answer.result.system}", "dim")
            partner, wrong = answer.partner(index), answer.wrong(index)
            if partner is None:
                rows.add_row("", who, "", Text("✗ unaligned", _WRONG))
            elif wrong:
                cells = _cells(partner) | {"feats": _feature_changes(word, partner)}
                marked = [
                    one_line(f"✗{v}", _WRONG) if f in wrong else "·" for f, v in cells.items()
                ]
                rows.add_row("", who, *marked)
    for answer in answers:
        for word in (answer.words[at] for at in answer.result.detail.get("extra", ())):
            who = one_line(word["form"], _WRONG) + one_line(f" ({answer.result.system})", "dim")
            rows.add_row(Text("+", _WRONG), who, *map(one_line, _cells(word).values()))
    return rows


def _cells(word: conllu.Token) -> dict[str, str]:
    """Return a word's cells of the table, by their names in `FAULT_FIELDS`."""
    shown = {"upos": "upos", "lemma": "lemma", "head": "head", "label": "deprel"}
    return {field: word[key] for field, key in shown.items()} | {
        "feats": word["feats"].replace("|", " ")
    }


def _feature_changes(gold: conllu.Token, word: conllu.Token) -> str:
    """List the features of `word` that the gold lacks, then those that it misses."""
    wanted, found = gold["feats"].split("|"), word["feats"].split("|")
    given = feature_sets(word["feats"])
    missing = [f"no {name}" for name in feature_sets(gold["feats"]) if name not in given]
    return " ".join([*(part for part in found if part not in (*wanted, "_")), *missing])


def _tree(gold: conllu.TokenList, answers: list[_SystemSentence]) -> Table:
    """Draw the gold tree, with the systems' wrong attachments beside each word."""
    rows = grid()
    for index, branch in _walk_tree(gold):
        word = gold[index]
        node = Text(branch[-2 * _DEEPEST_INDENT :], "dim") + one_line(word["form"], "not dim")
        rows.add_row(
            node + one_line(f" {word['deprel']}", "dim"), _wrong_attachments(index, answers)
        )
    return rows


def _walk_tree(gold: conllu.TokenList) -> Iterator[tuple[int, str]]:
    """Yield each word's index in the tree's order, with the branch to draw before it.

    The gold may be very deep, so this does not recurse. It may be no tree, so words that no root
    reaches come last.
    """
    children: dict[int, list[int]] = {}
    for index, word in enumerate(gold):
        children.setdefault(read_head(word["head"]), []).append(index)
    drawn: set[int] = set()
    for top in [*children.get(ROOT, []), *range(len(gold))]:
        waiting = [(top, "", "")]
        while waiting:
            index, branch, indent = waiting.pop()
            if index not in drawn:
                drawn.add(index)
                yield index, branch
                for place, child in enumerate(reversed(children.get(index, []))):
                    stem, fork = ("│ ", "├ ") if place else ("  ", "└ ")
                    waiting.append((child, indent + fork, indent + stem))


def _wrong_attachments(index: int, answers: list[_SystemSentence]) -> Text:
    """Describe a gold word's wrong heads and labels. Systems that err alike share a line."""
    systems: dict[str, list[str]] = {}
    for answer in answers:
        if (partner := answer.partner(index)) and answer.wrong(index) & {"head", "label"}:
            under = f" of {partner['head_form']}" if partner["head_form"] else ""
            systems.setdefault(partner["deprel"] + under, []).append(answer.result.system)
    return Text("\n").join(
        one_line(f"✗ {', '.join(names)}: {arc}", "red") for arc, names in systems.items()
    )


def _failed_pairs(gold: conllu.TokenList, answer: _SystemSentence) -> Iterator[Text]:
    """Yield two lines for each failed pair: its words, then a verdict on each category."""
    for pair in answer.result.detail.get("agreement", ()):
        indexes = pair["dependent"] - 1, pair["head"] - 1
        forms = " + ".join(gold[index]["form"] for index in indexes)
        yield one_line(f"{answer.result.system}: {forms} ({pair['pattern']})")
        line = Text()
        for category, right in pair["right"].items():
            wanted = _value(gold[indexes[0]], category)
            found = " + ".join(_value(answer.partner(index), category) for index in indexes)
            words = category if right else f"{category} {found}, not {wanted}"
            if not right and found == f"{wanted} + {wanted}":
                words = f"{category} (wrong head)"
            line += Text("  ") + status_text("pass" if right else "fail", words)
        yield line


def _value(word: conllu.Token | None, category: str) -> str:
    """Return a word's value in an agreement category, as it is shown."""
    if word is None:
        return "unaligned"
    return ",".join(sorted(feature_sets(word["feats"]).get(category, ["none"])))
