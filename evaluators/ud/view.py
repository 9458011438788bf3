"""Draws one stored sentence: its wrong words first, then its tree and all its annotation."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import conllu
from conllu.parser import DEFAULT_FIELDS
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from runtally.evaluators.ud.cases import FAULT_FIELDS, NO_FAULT
from runtally.evaluators.ud.reading.fields import ROOT, WORD, feature_sets, read_head, read_id
from runtally.plugin import ID_TAG, CaseView, Result
from runtally.plugin.display import grid, one_line, plain, status_text, table

_WRONG = "bold red"
_DEEPEST_INDENT = 20
_MOST_NAMES = 3
# Systems get a column each if there are these cells for the gold's side, and for each of them.
_GOLD_WIDTH, _SYSTEM_WIDTH = 22, 11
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

    def gold_head(self, index: int) -> str:
        """Name the head that the system gives to the gold word at `index`.

        It is a number of the gold's, or else the form of a word that the gold sentence lacks.
        """
        partners = self.result.detail.get("partners", range(len(self.result.detail["faults"])))
        word = self.words[partners[index]]
        if not word["head_form"]:
            return str(word["head"])
        at = partners[index] + int(word["head"]) - int(word["id"])
        return str(partners.index(at) + 1) if at in partners else f"«{word['head_form']}»"

    def wrong(self, index: int) -> set[str]:
        """Return the `FAULT_FIELDS` that are wrong for the gold word at `index`."""
        bits = ord(self.result.detail["faults"][index]) - NO_FAULT
        return {field for bit, field in enumerate(FAULT_FIELDS) if bits >> bit & 1}


@dataclass(frozen=True)
class _Mistake:
    """One aspect of a word, such as its attachment, that some system has wrong.

    Attributes:
        number: The word's id, or "+" for a word that the gold lacks.
        form: The word.
        gold: What the gold has.
        said: What each system that is wrong has instead, by its name.
    """

    number: str
    form: str
    gold: str
    said: dict[str, str]


@dataclass(frozen=True)
class _MistakeTable:
    """The wrong words. Systems are columns if they fit; else those that err alike share a line."""

    mistakes: Sequence[_Mistake]
    systems: Sequence[str]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        needed = _GOLD_WIDTH + sum(max(len(name) + 2, _SYSTEM_WIDTH) for name in self.systems)
        has_columns = len(self.systems) == 1 or needed <= options.max_width
        rows = table("#", "Word", "Gold", *(self.systems if has_columns else ["Wrong"]), right=[0])
        previous = None
        for mistake in self.mistakes:
            word, said = (mistake.number, mistake.form), mistake.said
            if has_columns:
                cells = [_wrong(said[name]) if name in said else Text("·") for name in self.systems]
            else:
                cells = [_shared_lines(said)]
            number, form = ("", "") if word == previous else word
            rows.add_row(one_line(number), one_line(form, "bold"), one_line(mistake.gold), *cells)
            previous = word
        yield rows


def render_sentence(view: CaseView) -> RenderableType:
    """Draw a case with every system's result, from the text that the run stored."""
    if view.case.detail is None:
        return Group(*map(_verdict, view.results))
    gold = _words(view, [view.case.detail])
    answers = [
        _SystemSentence(r, _words(view, r.detail["sentences"])) for r in view.results if r.detail
    ]
    mistakes = list(_mistakes(gold, answers))
    marked = {mistake.number for mistake in mistakes}
    forms = (one_line(word["form"], "underline" * (word["id"] in marked)) for word in gold)
    parts: list[RenderableType] = [Text(" ").join(forms), _scores(gold, answers)]
    parts += [_verdict(result) for result in view.results if not result.detail]
    if mistakes:
        parts += ["", _MistakeTable(mistakes, [answer.result.system for answer in answers])]
    if pairs := [line for answer in answers for line in _failed_pairs(gold, answer)]:
        parts += ["", Text("Failed agreement", "bold"), *pairs]
    parts += ["", Text("Gold tree", "bold"), _tree(gold, answers), "", _gold_table(gold)]
    sentence_id = (view.case.tags or {}).get(ID_TAG)
    return Group(*parts, *([one_line(f"sent_id = {sentence_id}", "dim")] if sentence_id else []))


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


def _scores(gold: conllu.TokenList, answers: list[_SystemSentence]) -> Text:
    """Say how many words each system attached rightly; for a tagger, how many it tagged rightly.

    Of many systems, those with equal scores are named together, the best first.
    """
    scores = []
    for answer in answers:
        is_parsed = all(any(word["head"] != "_" for word in side) for side in (gold, answer.words))
        metric, fields = ("LAS", {"head", "label"}) if is_parsed else ("UPOS", {"upos"})
        right = sum(
            answer.partner(index) is not None and not answer.wrong(index) & fields
            for index in range(len(gold))
        )
        scores.append((answer.result, metric, right))
    if len(scores) <= _MOST_NAMES:
        return Text("   ").join(
            one_line(f"{result.system} ", "bold")
            + status_text(result.status, f"{metric} {right}/{len(gold)}")
            # A full score beside a cross needs its reason.
            + one_line(f" ({result.message})" * (result.status == "fail" and right == len(gold)))
            for result, metric, right in scores
        )
    alike: dict[str, list[str]] = {}
    for result, metric, right in sorted(scores, key=lambda score: (score[1], -score[2])):
        alike.setdefault(f"{metric} {right}/{len(gold)}", []).append(result.system)
    return Text("   ").join(
        Text(score) + one_line(f" ({_names(systems)})", "dim") for score, systems in alike.items()
    )


def _mistakes(gold: conllu.TokenList, answers: list[_SystemSentence]) -> Iterator[_Mistake]:
    """Yield what is wrong, word by word: the attachment, the tag, the lemma, then the features."""
    for index, word in enumerate(gold):
        said: dict[str, dict[str, str]] = {name: {} for name in ("arc", "upos", "lemma", "feats")}
        wanted_features: dict[str, None] = {}
        for answer in answers:
            system, partner, wrong = (
                answer.result.system,
                answer.partner(index),
                answer.wrong(index),
            )
            if partner is None:
                said["arc"][system] = "unaligned"
                continue
            if wrong & {"head", "label"}:
                label = partner["deprel"] if "label" in wrong else ""
                head = f"→ {answer.gold_head(index)}" if "head" in wrong else ""
                said["arc"][system] = f"{label} {head}".strip()
            for field in wrong & {"upos", "lemma"}:
                said[field][system] = partner[field]
            if "feats" in wrong:
                said["feats"][system] = _feature_changes(word, partner)
                found = partner["feats"].split("|")
                wanted_features |= {f: None for f in word["feats"].split("|") if f not in found}
        wanted = {
            **word,
            "arc": _arc(word),
            "lemma": f"lemma {word['lemma']}",
            "feats": " ".join(wanted_features) or "_",
        }
        for aspect, by_system in said.items():
            if by_system:
                yield _Mistake(word["id"], word["form"], wanted[aspect], by_system)
    extra: dict[str, dict[str, str]] = {}
    for answer in answers:
        for at in answer.result.detail.get("extra", ()):
            word = answer.words[at]
            extra.setdefault(word["form"], {})[answer.result.system] = word["deprel"]
    for form, by_system in extra.items():
        yield _Mistake("+", form, "no such word", by_system)


def _arc(word: conllu.Token) -> str:
    return f"{word['deprel']} → {word['head']}"


def _wrong(value: str) -> Text:
    return one_line(f"✗ {value}", _WRONG)


def _shared_lines(said: Mapping[str, str]) -> Text:
    """Make a line for each wrong value, the commonest first, with the systems that gave it."""
    return Text("\n").join(
        _wrong(value)
        + one_line(f" ({_names([s for s in said if said[s] == value])})", "not bold dim")
        for value, _ in Counter(said.values()).most_common()
    )


def _names(systems: Sequence[str]) -> str:
    return ", ".join(systems) if len(systems) <= _MOST_NAMES else f"{len(systems)} systems"


def _gold_table(gold: conllu.TokenList) -> Table:
    """List all the gold's words with their annotation."""
    rows = table("#", "Word", "Arc", "UPOS, lemma, features", right=[0])
    for word in gold:
        features = "" if word["feats"] == "_" else word["feats"].replace("|", " ")
        tags = one_line(f"{word['upos']} {word['lemma']} ") + one_line(features, "dim")
        rows.add_row(
            one_line(word["id"]), one_line(word["form"], "bold"), one_line(_arc(word)), tags
        )
    return rows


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
        one_line(f"✗ {_names(names)}: {arc}", "red") for arc, names in systems.items()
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
