"""OpenNARS for Applications. It misreads standard Narsese in silence, so input is translated."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from itertools import takewhile

from runtally.evaluators.nal.narsese.parser import NarseseError, parse_term
from runtally.evaluators.nal.narsese.syntax import (
    COPULAS,
    IMAGES,
    PLACEHOLDER,
    SETS,
    Sentence,
    Term,
    expand,
)
from runtally.evaluators.nal.reasoners.dialect import Dialect, Exchange, Inexpressible
from runtally.evaluators.nal.suite.expectation import Output
from runtally.evaluators.nal.suite.script import Command, Say, Script
from runtally.plugin.processes import ChildFault

_TYPES = {"Input": "IN", "Derived": "OUT", "Revised": "OUT", "Answer": "ANSWER"}
_LINE = re.compile(
    r"(?P<sentence>.*?)(?: (?:occurrenceTime|creationTime|Priority|Stamp)=.*?)?"
    r"(?: Truth: frequency=(?P<f>[0-9.]+),? confidence=(?P<c>[0-9.]+))?\s*"
)
_EXECUTED = " executed with args"
_LACKS = ("=\\>", "=|>", "</>", "<|>", "<\\>", "&|")
_ASSOCIATIVE = ("&&", "||", "&", "|")
_OPERATORS = "^left ^right ^up ^down ^say ^pick ^drop ^go ^activate ^deactivate".split()  # noqa: SIM905
# Limits of the default build: a term is a binary tree of 64 slots, and a word is cut at 31 bytes.
_SLOTS = 64
_WORD_BYTES = 31
_DEFAULT_PRIMING = 0.1
# BELIEF_CONCEPT_MATCH_TARGET in ONA's Config.h.
_MATCH_TARGET = 80


class Ona(Dialect):
    """The dialect of `NAR shell`, which writes compounds in binary infix notation."""

    name = "ona"
    title = "ONA"
    style = "ona"
    arguments = ("shell",)
    announcement = re.compile(r"^performing ([0-9]+) inference steps")
    reset = ("*reset", "*volume=100")
    takes_settings = True

    def sentinel(self, number: int) -> tuple[str, str]:
        return f"//sync {number}", f"Comment: sync {number}"

    def fitted(self, exchange: Exchange) -> Dialect:
        """Find out whether it has `*questionpriming`. Before 0.9.2, that line ends the process."""
        try:
            exchange(self.ask_again([]))
        except ChildFault:
            return _OnaWithFixedPriming()
        return self

    def may_carry_over(self, exchange: Exchange) -> bool:
        """Whether the count of matched concepts, which `*reset` keeps, can have had an effect.

        ONA ignores concepts of low priority once that count, divided by the current cycle, is
        over its target. While the count itself is within the target, that has never happened.
        """
        report = "\n".join(output.line for output in exchange(["*stats"]))
        matched = re.search(r"countConceptsMatchedTotal:\s*([0-9]+)", report)
        return not matched or int(matched[1]) > _MATCH_TARGET

    def needs_own_process(self, sentence: Sentence) -> bool:
        """True for events: `*reset` keeps the random generator, from which goal events draw."""
        return bool(sentence.tense)

    def parse_output(self, line: str) -> Output | None:
        label, _, content = line.partition(": ")
        if label == "Selected" or line.startswith("Answer: None."):
            return None
        if label in _TYPES and (found := _LINE.fullmatch(content)):
            truth = f" %{found['f']};{found['c']}%" if found["f"] else ""
            return Output(_TYPES[label], line, found["sentence"] + truth)
        if line.startswith("^") and _EXECUTED in line:
            name, _, arguments = line.partition(_EXECUTED)
            parts: tuple[Term, ...] = ()
            with suppress(NarseseError):
                parts = _arguments(parse_term(arguments))
            return Output("EXE", line, operation=Term(name, parts))
        if line.startswith(("performing ", "done with ")):
            return Output("INFO", line)
        return Output({"Comment": "COMMENT", "Parsing error": "ERROR"}.get(label, "OTHER"), line)

    def require_supported(self, sentence: Sentence) -> None:
        _to_infix(_nest(expand(sentence.term)), slot=1)
        if sentence.punctuation == "@":
            raise Inexpressible("ONA has no quests")
        allowed = ("", ":|:", ":/:", ":\\:") if sentence.punctuation == "?" else ("", ":|:")
        if sentence.tense not in allowed:
            raise Inexpressible(f"ONA takes no {sentence.tense} here")

    def format_input(self, sentence: Sentence) -> str:
        self.require_supported(sentence)
        if sentence.punctuation == "!" and not sentence.tense:
            raise Inexpressible("ONA has no eternal goals: they need :|:")
        return sentence.format_with_term(_to_infix(_nest(expand(sentence.term)), slot=1))

    def refusal_reason(self, sentence: Sentence, replies: Sequence[Output]) -> str | None:
        """Report an echo with a new word: ONA reduces terms as it reads, but never adds a word."""
        echo = next((reply for reply in replies if reply.type == "IN"), None)
        if echo is None or (echo.sentence and _words(echo.sentence) <= _words(sentence)):
            return None
        return f"ONA read it as {echo.narsese}"

    def skip_reason(self, script: Script) -> str | None:
        for word in sorted(word for sentence in script.sentences for word in _words(sentence)):
            if not re.match(r"[A-Za-z0-9^]|_$", word):
                return f"ONA links premises only by words that begin in ASCII, unlike '{word}'"
        return None

    def advice(self, script: Script, settings: Sequence[str]) -> str:
        """Point out an operator that is not registered, which ONA takes for any other word."""
        used = {word for one in script.sentences for word in _words(one) if word.startswith("^")}
        named = (line.split()[-1] for line in settings if line.startswith("*setopname "))
        unknown = sorted(used - {*_OPERATORS, *_registered(script), *named})
        if not unknown:
            return ""
        return f"ONA does not know {unknown[0]}: write '''REG {unknown[0][1:]} before any input"

    def translate_command(self, command: Command, script: Script) -> Sequence[str] | None:
        if command.name == "REG":
            return _register_operator(command, script)
        return ["*reset"] if command.name == "RES" else super().translate_command(command, script)

    def ask_again(self, questions: Sequence[str]) -> Sequence[str]:
        # Without priming, asking draws no attention and so leaves inference as it was.
        return ["*questionpriming=0", *questions, f"*questionpriming={_DEFAULT_PRIMING}"]

    def normalise(self, term: Term) -> Term:
        return _flatten(_nest(expand(term)))


class _OnaWithFixedPriming(Ona):
    """A build in which every question draws attention."""

    asking_primes = True

    def ask_again(self, questions: Sequence[str]) -> Sequence[str]:
        return questions


def _registered(script: Script) -> list[str]:
    """List the operators that a script's `REG` commands name, in their order."""
    commands = (action for _, action in script.actions if isinstance(action, Command))
    names = (f"^{one.argument.removeprefix('^')}" for one in commands if one.name == "REG")
    return list(dict.fromkeys(names))


def _register_operator(command: Command, script: Script) -> list[str]:
    """Translate `REG`. Every slot is taken, so a new operator replaces an unused built-in."""
    operator = f"^{command.argument.removeprefix('^')}"
    if operator in _OPERATORS:
        return []
    actions = [action for _, action in script.actions]
    for earlier in reversed(list(takewhile(lambda action: action is not command, actions))):
        if isinstance(earlier, Say):
            raise Inexpressible("ONA registers operators only before any input")
        if isinstance(earlier, Command) and earlier.name == "RES":
            break
    registered = _registered(script)
    used = {*registered, *(word for sentence in script.sentences for word in _words(sentence))}
    free = [slot for slot, name in enumerate(_OPERATORS, 1) if name not in used]
    new = [name for name in registered if name not in _OPERATORS]
    if len(new) > len(free):
        raise Inexpressible(f"ONA has room for {len(_OPERATORS)} operators")
    return [f"*setopname {free[-1 - new.index(operator)]} {operator}"]


def _nest(term: Term) -> Term:
    """Nest longer compounds to the left, since ONA's are binary."""
    parts = tuple(map(_nest, term.parts))
    if len(parts) > 2 and term.head in ("*", "&/", *_ASSOCIATIVE):
        return reduce(lambda left, right: Term(term.head, (left, right)), parts)
    return Term(term.head, parts)


def _flatten(term: Term) -> Term:
    """Merge nested compounds of one associative connector, so that their nesting is ignored."""
    parts: list[Term] = []
    for part in map(_flatten, term.parts):
        parts += part.parts if part.head == term.head and term.head in _ASSOCIATIVE else [part]
    return Term(term.head, tuple(parts))


def _to_infix(term: Term, slot: int) -> str:
    """Spell a nested term for ONA. `slot` is its place in ONA's binary tree, whose root is 1."""
    head, parts = term.head, term.parts
    if slot + bool(parts) * (slot + 1) > _SLOTS:
        raise Inexpressible("the term is nested too deeply for ONA")
    if not parts:
        return _checked_word(head)
    if head in _LACKS:
        raise Inexpressible(f"ONA has no '{head}'")
    if head in IMAGES:
        if len(parts) != 3 or parts[0] == PLACEHOLDER:
            raise Inexpressible("ONA has images of two-place relations only")
        head += str(parts.index(PLACEHOLDER))
        parts = tuple(part for part in parts if part != PLACEHOLDER)
    if len(parts) > 2:
        raise Inexpressible("ONA would drop the third member of a set")
    spelt = [_to_infix(part, 2 * slot + index) for index, part in enumerate(parts)]
    if head in SETS:
        return head[0] + " ".join(spelt) + head[1]
    if len(spelt) == 1:
        return f"({'!' if head == '--' else head} {spelt[0]})"
    opener, closer = "<>" if head in COPULAS else "()"
    return f"{opener}{spelt[0]} {head} {spelt[1]}{closer}"


def _checked_word(word: str) -> str:
    """Return a word unchanged, or raise `Inexpressible` if ONA would misread it."""
    if len(word.encode()) > _WORD_BYTES:
        raise Inexpressible(f"ONA would cut '{word}' to {_WORD_BYTES} bytes")
    if re.fullmatch(r"\+[0-9]+", word):
        raise Inexpressible(f"ONA has no intervals such as {word}")
    if word in ("_", "$", "#", "?") or "--" in word or re.search(r"[\s,<>(){}\[\]]", word):
        raise Inexpressible(f"ONA would not read '{word}' as one word")
    return word


def _words(sentence: Sentence) -> set[str]:
    return {t.head for t in expand(sentence.term).walk() if not t.parts and not t.is_variable}


def _arguments(term: Term) -> tuple[Term, ...]:
    """Unpack an operation's arguments from ONA's left-nested product."""
    if term.head != "*":
        return (term,)
    return (*_arguments(term.parts[0]), *term.parts[1:])


DIALECT = Ona()
