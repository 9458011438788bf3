"""Terms and sentences, and their spelling in standard Narsese."""

from collections.abc import Iterator
from dataclasses import dataclass, field

COPULAS = (
    *("-->", "<->", "==>", "<=>", "{--", "--]", "{-]"),
    *("=/>", "=|>", "=\\>", "</>", "<|>", "<\\>", "|->"),
)
SETS = ("{}", "[]")
IMAGES = ("/", "\\")
# ONA's relations on a measured property: `(+ height)` is "higher", `(= height)` "as high".
COMPARATIVES = ("+", "=")


@dataclass(frozen=True, slots=True)
class Term:
    """A word or variable (no parts), or a copula, connector or `^operator` with its parts."""

    head: str
    parts: tuple["Term", ...] = ()

    @property
    def is_variable(self) -> bool:
        """Whether this is an independent ($), dependent (#) or query (?) variable."""
        return not self.parts and self.head[0] in "$#?"

    def walk(self) -> Iterator["Term"]:
        """Yield this term and every term inside it, outermost first."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def __str__(self) -> str:
        if not self.parts:
            return self.head
        if self.head in COPULAS:
            return f"<{self.parts[0]} {self.head} {self.parts[1]}>"
        parts = ",".join(map(str, self.parts))
        if self.head in SETS:
            return f"{self.head[0]}{parts}{self.head[1]}"
        return f"({self.head},{parts})"


PLACEHOLDER = Term("_")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A judgement, question, goal or quest. Numbers stay text, which keeps their precision.

    Attributes:
        term: What it is about.
        punctuation: One of `. ? ! @`, or empty for an anticipation.
        tense: Such as `:|:`, or empty for an eternal sentence.
        truth: The frequency and the confidence, as far as they are given.
        budget: The priority, durability and quality, as far as they are given.
    """

    term: Term
    punctuation: str
    tense: str = ""
    truth: tuple[str, ...] = ()
    budget: tuple[str, ...] = ()
    # ONA's `dt=`, in cycles. It stays out of the repr, from which stored fingerprints were made.
    offset: str = field(default="", repr=False)

    def format_with_term(self, term: str) -> str:
        """Write the sentence without its budget, around a term that is spelt in any notation."""
        truth = f"%{';'.join(self.truth)}%" if self.truth else ""
        offset = f"dt={self.offset}" if self.offset else ""
        return " ".join(filter(None, [offset, term + self.punctuation, self.tense, truth]))

    def __str__(self) -> str:
        budget = f"${';'.join(self.budget)}$ " if self.budget else ""
        return budget + self.format_with_term(str(self.term))


def expand(term: Term) -> Term:
    """Write shorthand out: instance and property copulas, and operations."""
    head, parts = term.head, tuple(expand(part) for part in term.parts)
    if head in ("{--", "--]", "{-]"):
        subject = Term("{}", parts[:1]) if head[0] == "{" else parts[0]
        predicate = Term("[]", parts[1:]) if head[-1] == "]" else parts[1]
        return Term("-->", (subject, predicate))
    if head[0] == "^" and parts:
        return Term("-->", (Term("*", parts), Term(head)))
    return Term(head, parts)
