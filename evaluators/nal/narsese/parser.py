"""Parsing standard Narsese and ONA's infix notation into the same trees."""

import re

from runtally.evaluators.nal.narsese.syntax import (
    COMPARATIVES,
    COPULAS,
    IMAGES,
    PLACEHOLDER,
    Sentence,
    Term,
)

MAX_DEPTH = 100
# Matching, and the nesting that ONA needs, go a level deeper for each.
MAX_WORDS = 200

_CONNECTORS = ("&&", "||", "&/", "&|", "--", "/1", "/2", "\\1", "\\2", *"&|*~-/\\!")
_ARITY = {"--": 1, "-": 2, "~": 2, "+": 1, "=": 1}
_COPULA = "|".join(map(re.escape, COPULAS))
# Any script, but not the arrows and full-width punctuation that get typed for ASCII by mistake.
_LETTER = r"(?:\w|[^\x00-\xa0\s\u2000-\u206f\u2190-\u21ff\u3000-\u303f\ufe00-\uffff])"
_WORD = rf"""[$#?^+]?{_LETTER}(?:{_LETTER}|(?!{_COPULA})[-.'])*|[$#?]|"[^"]+\""""
_TOKEN = re.compile(
    rf"\s*(?:(?P<sign>{_COPULA}|{'|'.join(map(re.escape, _CONNECTORS))}|[<>(){{}}\[\],]"
    r"|[+=](?=[\s,]))"
    rf"|(?P<word>{_WORD})|(?P<bad>\S))"
)
_NUMBER = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")
_BUDGET = re.compile(r"\$([0-9.; ]*)\$")
_TRUTH = re.compile(r"%([^%]*)%$|(?<=[.!:] )\{([0-9.]+ [0-9.]+)\}$")
_OFFSET = re.compile(rf"dt=(-?(?:{_NUMBER.pattern}))\s+")
_TENSE = re.compile(r":(?:[|/\\]|[!+-]-?[0-9]+):$")


class NarseseError(ValueError):
    """A text is not well-formed Narsese. The message says what was expected."""


def parse_sentence(text: str) -> Sentence:
    """Parse `[$budget$] [dt=N] TERM PUNCTUATION [tense] [%truth%]`.

    Raises:
        NarseseError: The text is no sentence.
    """
    rest = text.strip()
    budget: tuple[str, ...] = ()
    truth: tuple[str, ...] = ()
    tense = offset = ""
    if found := _BUDGET.match(rest):
        budget, rest = _numbers(found[1], "budget", 3), rest[found.end() :]
    if found := _OFFSET.match(rest := rest.lstrip()):
        offset, rest = found[1], rest[found.end() :]
    if found := _TRUTH.search(rest):
        values = found[2].replace(" ", ";") if found[2] else found[1]
        truth, rest = _numbers(values, "truth value", 2), rest[: found.start()].rstrip()
    if found := _TENSE.search(rest):
        tense, rest = found[0], rest[: found.start()].rstrip()
    if not rest.endswith(tuple(".?!@")):
        raise NarseseError("a sentence ends with . ? ! or @, then an optional tense and %truth%")
    return Sentence(parse_term(rest[:-1]), rest[-1], tense, truth, budget, offset)


def parse_term(text: str) -> Term:
    """Parse a text that holds exactly one term.

    Raises:
        NarseseError: It is malformed, or beyond `MAX_DEPTH` or `MAX_WORDS`.
    """
    parser = _Parser(text)
    term = parser.term(0)
    if parser.peek():
        raise NarseseError(f"unexpected '{parser.peek()}' after the term")
    return term


def _numbers(text: str, what: str, most: int) -> tuple[str, ...]:
    """Split and check the numbers of a truth value or a budget."""
    values = tuple(value.strip() for value in text.split(";")) if text.strip() else ()
    if len(values) > most or not all(_NUMBER.fullmatch(v) and float(v) <= 1 for v in values):
        raise NarseseError(f"a {what} is up to {most} numbers from 0 to 1, separated by ;")
    return values


class _Parser:
    """A recursive-descent parser over the tokens of one term."""

    def __init__(self, text: str) -> None:
        self._tokens: list[str] = []
        self._words: set[str] = set()
        self._next = self._taken_words = 0
        for found in _TOKEN.finditer(text.rstrip()):
            if found["bad"]:
                raise NarseseError(f"unexpected character '{found['bad']}'")
            if found["word"]:
                self._words.add(found["word"])
            self._tokens.append(found["sign"] or found["word"])

    def peek(self) -> str:
        """Return the next token without taking it, or an empty text at the end."""
        return self._tokens[self._next] if self._next < len(self._tokens) else ""

    def term(self, depth: int) -> Term:
        """Take one term, which lies inside `depth` others."""
        if depth > MAX_DEPTH:
            raise NarseseError(f"terms are nested more than {MAX_DEPTH} deep")
        token = self.peek()
        if token not in self._words and token not in ("<", "(", "{", "["):
            raise self._expected("a term")
        self._next += 1
        if token == "<":
            return self._statement(self.term(depth + 1), ">", depth + 1)
        if token == "(":
            return self._compound(depth + 1)
        if token in ("{", "["):
            closer = "}" if token == "{" else "]"
            return Term(token + closer, self._members(closer, depth + 1, spaces=True))
        self._taken_words += 1
        if self._taken_words > MAX_WORDS:
            raise NarseseError(f"a term has more than {MAX_WORDS} words")
        return Term(token)

    def _statement(self, subject: Term, closer: str, depth: int) -> Term:
        copula = self.peek()
        if copula not in COPULAS:
            raise self._expected("a copula such as -->")
        self._next += 1
        predicate = self.term(depth)
        self._close(closer)
        return Term(copula, (subject, predicate))

    def _compound(self, depth: int) -> Term:
        """Take what follows `(`: a prefix or infix compound, an operation, or a statement."""
        head = self.peek()
        if head in (*_CONNECTORS, *COMPARATIVES):
            self._next += 1
            return _build(head, self._members(")", depth, spaces=not self._take(",")))
        first = self.term(depth)
        if first.head[0] == "^" and not first.parts:
            if self._take(")"):
                return first
            if self._take(","):
                return Term(first.head, self._members(")", depth, spaces=False))
        if self.peek() in COPULAS:
            return self._statement(first, ")", depth)
        head, parts = self.peek(), [first]
        if head not in _CONNECTORS:
            raise self._expected("a connector such as * or &&")
        while self._take(head):
            parts.append(self.term(depth))
        self._close(")")
        return _build(head, tuple(parts))

    def _members(self, closer: str, depth: int, *, spaces: bool) -> tuple[Term, ...]:
        members = [self.term(depth)]
        # ONA separates members with spaces. A list that mixes the two has lost a comma.
        by_commas = self.peek() == ","
        closers = (">", ")", "}", "]", "", ",", *COPULAS)
        while self._take(",") if by_commas else spaces and self.peek() not in closers:
            members.append(self.term(depth))
        self._close(closer)
        return tuple(members)

    def _take(self, token: str) -> bool:
        taken = self.peek() == token
        self._next += taken
        return taken

    def _close(self, closer: str) -> None:
        if not self._take(closer):
            raise self._expected(f"'{closer}'")

    def _expected(self, what: str) -> NarseseError:
        found = f"'{self.peek()}'" if self.peek() else "the end"
        return NarseseError(f"expected {what}, found {found}")


def _build(head: str, parts: tuple[Term, ...]) -> Term:
    """Make a compound in its standard form, and check its number of parts."""
    head = "--" if head == "!" else head
    if head[-1] in "12":
        if len(parts) != 2:
            raise NarseseError(f"'{head}' takes 2 parts")
        rest = (PLACEHOLDER, parts[1]) if head[-1] == "1" else (parts[1], PLACEHOLDER)
        return Term(head[0], (parts[0], *rest))
    if len(parts) != _ARITY.get(head, len(parts)):
        raise NarseseError(f"'{head}' takes {_ARITY[head]}, not {len(parts)} parts")
    if head in IMAGES and parts.count(PLACEHOLDER) != 1:
        raise NarseseError("an image needs exactly one _")
    return Term(head, parts)
