"""The vote of Cyril Grouin's Perl scripts, faults and all, to reproduce published references.

docs/rover-reference.md lists what it loses. Nothing here may be corrected.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property

from runtally.evaluators.rover.corpus.documents import Document, ignored_links
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.voting.interface import Reproduction
from runtally.plugin.display import counted

_NUMBER = re.compile(r"\s*[+-]?(?:\d+\.?\d*|\.\d+)", re.ASCII)
_OFFSET = re.compile(r"0|[1-9][0-9]{0,14}")
_OUTSIDE = "O"
_DEFAULT_DIVISOR = 2.0


class LegacyVote(Reproduction):
    """Gives each character the first label that has `voters / divisor` votes."""

    def output(self, document: Document) -> tuple[list[Span], bytes]:
        """Return what the scripts write, which is an empty file where a voter's is missing."""
        return self._outputs.get(document, ([], b""))

    def settings(self) -> str:
        """Name the divisor. The scripts know of no ties."""
        return f"divisor {self._divisor:g}"

    def warnings(self) -> list[str]:
        """Count the spans that the scripts lose or invent, and the links that they skip."""
        lost = invented = 0
        for document in self.documents:
            written = set(self.output(document)[0])
            ballots = [set(document.answers[v].spans) for v in self.voters if v in document.answers]
            votes = Counter(span for ballot in ballots for span in ballot)
            lost += sum(2 * n > len(ballots) for span, n in votes.items() if span not in written)
            invented += len(written - votes.keys())
        losses = (
            f"the legacy vote lost {counted(lost, 'span')} on which most voters agree, and wrote"
            f" {invented} that no voter proposed; --vote region does neither"
        )
        skipped = ignored_links(self.documents, "a legacy vote has only entities")
        return [losses, *skipped] if lost or invented else skipped

    @property
    def _divisor(self) -> float:
        return self.options["divisor"] or _DEFAULT_DIVISOR

    @cached_property
    def _outputs(self) -> dict[Document, tuple[list[Span], bytes]]:
        outputs = {}
        for document in self.documents:
            if not any(voter in document.absent for voter in self.voters):
                files = [document.sources.answers.get(voter) for voter in self.voters]
                contents = [f.content.data.decode(errors="replace") if f else "" for f in files]
                outputs[document] = legacy_vote(document.text, contents, self._divisor)
        return outputs


METHOD = LegacyVote


def legacy_vote(text: str, contents: Sequence[str], divisor: float) -> tuple[list[Span], bytes]:
    """Vote as the scripts do, and return the entities and the file that they would write.

    Args:
        text: The document.
        contents: The text of each voter's .ann file.
        divisor: A label needs the number of voters, divided by this, to win a character.
    """
    spans: list[Span] = []
    lines: list[str] = []
    label, start, last, words = "", 0, 0, ""
    for offset, tag in enumerate(legacy_tags(text, contents, divisor)):
        if tag == _OUTSIDE:
            if words:
                spans.append(Span(start, last + 1, label))
                quoted = words.replace("SPACE", " ").replace("LINE", " ")
                lines.append(f"T{len(spans)}\t{label} {start} {last + 1}\t{quoted}\n")
                words = ""
            continue
        if tag[0] == "B":
            label, start, words = tag[2:], offset, ""
        words += {" ": "SPACE", "\n": "LINE", "\t": ""}.get(text[offset], text[offset])
        last = offset
    return spans, "".join(lines).encode()


def legacy_tags(text: str, contents: Sequence[str], divisor: float) -> list[str]:
    """Return the BIO tag that wins each character. The arguments are those of `legacy_vote`."""

    @cache
    def winner(tags: tuple[str, ...], on_tab: bool) -> str | None:
        """Return the first label in byte order that has enough votes on a character, if any.

        The scripts split their rows at tabs, so a tab in the text counts as one more voter.
        """
        votes = Counter(tag[1:] for tag in tags if tag != _OUTSIDE)
        needed = (len(tags) + on_tab) / divisor
        if on_tab and needed <= 1:
            return None
        return min((label for label, count in votes.items() if count >= needed), default="")

    columns = [_column(content, len(text)) for content in contents]
    voted, previous = [], ""
    for character, tags in zip(text, zip(*columns, strict=True), strict=True):
        label = winner(tags, character == "\t")
        if label is None:  # The empty column won, so the next script reads the last system's.
            tag, label = tags[-1], ""
        elif not label or (label != previous and character == " "):
            tag, label = _OUTSIDE, ""
        else:
            tag = ("I" if label == previous else "B") + label
        voted.append(tag)
        previous = label
    return voted


def _column(content: str, length: int) -> list[str]:
    """Tag each character from one file. Earlier lines win, and any line counts as an entity."""
    column = [_OUTSIDE] * length
    beginnings = {}
    for line in reversed(content.split("\n")):
        fields = [*line.split("\t"), ""][1].split(" ")
        label, start, end = [*fields, "", ""][:3]
        first = _as_perl_reads(start)
        if _OFFSET.fullmatch(start):
            beginnings[int(start)] = f"B-{label}"
        else:
            first += 1  # It is looked up as written, so it names no character.
        if first.is_integer():
            low, high = max(int(first), 0), int(-(-min(_as_perl_reads(end), length) // 1))
            if low < high:
                column[low:high] = [f"I-{label}"] * (high - low)
    for offset, tag in beginnings.items():
        if offset < length:
            column[offset] = tag
    return column


def _as_perl_reads(field: str) -> float:
    """Convert text to a number as Perl does: its leading digits, or else 0."""
    found = _NUMBER.match(field)
    return float(found[0]) if found else 0.0
