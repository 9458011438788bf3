"""Carrying decisions over from other versions of a document's text.

The log is never rewritten. A decision that was made on another version is translated as it is read:
it gets this version's offsets, and an id of the form `UUID@DIGEST`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from runtally.evaluators.rover.corpus.documents import Document
from runtally.evaluators.rover.corpus.files import CORPUS_RECORD
from runtally.evaluators.rover.formats.spans import Range, merged, pack, span_of, unpack
from runtally.evaluators.rover.formats.whitespace import all_split_at_lines, line_pieces
from runtally.evaluators.rover.voting.alignment import Alignment, are_alike
from runtally.evaluators.rover.voting.decision_log import LINE_EDITED
from runtally.plugin import Decision, DecisionLog, Text
from runtally.plugin.files.text import decode_exactly

# The key, in a run's record of its corpus, of the other versions that it took decisions from.
OTHER_VERSIONS = "other versions"
_ID_CHARACTERS = 12


class VersionedLog:
    """Reads the decisions on some documents, whichever version of the text they were made on.

    A text is another version of a document if it had that document's name, and either had its path
    or shares half of its words.

    Attributes:
        other_texts: Those versions, by digest.
        other_versions: The document's name, the path and the digest of each.
    """

    def __init__(self, log: DecisionLog, documents: Sequence[Document]) -> None:
        self._log = log
        self._read_to = 0
        self._texts = {document.digest: document.text for document in documents}
        self._current = set(self._texts)
        self._alignments: dict[str, dict[str, Alignment]] = defaultdict(dict)
        self._subject_of: dict[str, str] = {}
        self.other_texts: dict[str, Text] = {}
        self.other_versions: list[tuple[str, str, str]] = []
        named = {document.name: document for document in documents}
        for name, path, digest in sorted(set(self._decided_texts(named))):
            self._add_version(named[name], path, digest)

    def new_decisions(self) -> list[Decision]:
        """Return the decisions that were added since the last call, fitted to the present texts."""
        decisions, self._read_to = self._log.read(set(self._texts), self._read_to)
        self._subject_of.update((decision.uuid, decision.subject) for decision in decisions)
        fitted = []
        for decision in decisions:
            targets = list(self._alignments.get(decision.subject, ()))
            targets += [decision.subject] if decision.subject in self._current else []
            fitted += [self._fitted(decision, target) for target in targets]
        if self.other_texts:
            self._replace_across_versions(fitted)
        return fitted

    def _decided_texts(self, named: Mapping[str, Document]) -> Iterator[tuple[str, str, str]]:
        """Yield the name, path and digest of each decided text that had a document's name."""
        decided = self._log.subjects()
        if len(decided | self._current) == 1 or not decided:
            return
        # A decision names its document, but one that was stored without a name has only its runs.
        known = [
            (*decision.value["document"], decision.subject)
            for decision in self._log.read(decided)[0]
            if "document" in decision.value
        ]
        for record in self._log.run_records(CORPUS_RECORD):
            known += [(stored["name"], *stored["text"]) for stored in record["documents"]]
            known += record.get(OTHER_VERSIONS, ())
        for name, path, digest in known:
            if digest in decided and name in named and digest != named[name].digest:
                yield name, path, digest

    def _add_version(self, document: Document, path: str, digest: str) -> None:
        """Align a decided text with a document, if it is another version of that."""
        if document.digest in self._alignments.get(digest, ()):
            return
        if (data := self._log.read_subject(digest)) is None:
            return
        text = decode_exactly(data, path)
        if path == document.path or are_alike(text, document.text):
            self._texts[digest] = text
            self._alignments[digest][document.digest] = Alignment(text, document.text)
            self.other_texts[digest] = Text(data)
            self.other_versions.append((document.name, path, digest))

    def _fitted(self, decision: Decision, target: str) -> Decision:
        """Translate a decision for the text whose digest is `target`."""
        value = dict(decision.value)
        if "undoes" in value:
            value["undoes"] = self._id_in(value["undoes"], target)
        else:
            value["replaces"] = [self._id_in(name, target) for name in value["replaces"]]
            choices = value["says"]
            if target != decision.subject:
                alignment = self._alignments[decision.subject][target]
                choices = [
                    _carried(choice, self._texts[decision.subject], alignment) for choice in choices
                ]
            value["says"] = [_split_at_lines(choice, self._texts[target]) for choice in choices]
        return replace(
            decision, subject=target, value=value, uuid=self._id_in(decision.uuid, target)
        )

    def _id_in(self, name: str, target: str) -> str:
        """Return the id that a decision, or one of its choices, has in a version of the text."""
        decision, slash, number = name.partition("/")
        uuid = decision.partition("@")[0]
        is_native = self._subject_of.get(uuid, target) == target
        return f"{uuid}{'' if is_native else f'@{target[:_ID_CHARACTERS]}'}{slash}{number}"

    def _replace_across_versions(self, decisions: Sequence[Decision]) -> None:
        """Where one place was decided on two versions, let one decision replace the other."""
        at: dict[tuple[str, int], list[tuple[Decision, str]]] = defaultdict(list)
        for decision in decisions:
            for number, choice in enumerate(decision.value.get("says", ())):
                if choice["spans"] is None:
                    continue
                name = f"{decision.uuid}/{number}"
                places = [
                    at[decision.subject, n] for piece in choice["covers"] for n in range(*piece)
                ]
                rivals = {rival: earlier for place in places for earlier, rival in place}
                for rival, earlier in rivals.items():
                    winner = self._prevailing(earlier, decision)
                    loser = rival if winner is decision else name
                    if winner and loser not in winner.value["replaces"]:
                        winner.value["replaces"].append(loser)
                for place in places:
                    place.append((decision, name))

    def _prevailing(self, earlier: Decision, later: Decision) -> Decision | None:
        """Return the decision that replaces the other, or None if both stand."""
        pair = (earlier, later)
        if len({self._subject_of[decision.uuid.partition("@")[0]] for decision in pair}) == 1:
            return None
        native = [decision for decision in pair if "@" not in decision.uuid]
        # Decisions without a document's name were made when each version stood alone.
        if native and not any("document" in decision.value for decision in pair):
            return native[0]
        if earlier.author != later.author:
            return None
        return later if later.made_at >= earlier.made_at else earlier


def _carried(choice: Mapping[str, Any], old_text: str, alignment: Alignment) -> dict[str, Any]:
    """Move a stored choice to the new text. If its words were edited, it covers nothing there."""
    covers = line_pieces(map(tuple, choice["covers"]), old_text)
    spans = all_split_at_lines(unpack(choice["spans"] or ()), old_text)
    pieces = [*covers, *(piece for span in spans for piece in span.ranges)]
    found = {piece: place for piece in pieces if (place := alignment.find(*piece))}
    if not found or len(found) < len(set(pieces)):
        lost: dict[str, Any] = {"covers": [], "spans": None, "readings": ""}
        successors = merged(new for piece in pieces for new in alignment.successors(*piece))
        return lost if choice["spans"] is None else lost | {"outdated": successors}

    def moved(piece: Range) -> Range:
        return piece[0] + found[piece].shift, piece[1] + found[piece].shift

    moved_spans = [span_of(span.label, map(moved, span.ranges)) for span in spans]
    line_edited = any(place.line_edited for place in found.values())
    return {
        "covers": merged(map(moved, covers)),
        "spans": None if choice["spans"] is None else pack(moved_spans),
        "readings": LINE_EDITED if line_edited else choice["readings"],
        "shift": choice.get("shift", 0) + found[pieces[0]].shift,
    }


def _split_at_lines(choice: Mapping[str, Any], text: str) -> dict[str, Any]:
    """Give a stored choice's spans the form that the systems' have: a fragment for each line."""
    return {
        **choice,
        "spans": choice["spans"] and pack(all_split_at_lines(unpack(choice["spans"]), text)),
    }
