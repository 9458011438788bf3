"""The actions of which a script is made, and the parser of BabelNAR's `.nal` language.

A test's fingerprint hashes the `repr` of its actions, sentences and terms. Renaming one of those
classes or their fields would make every stored test look changed.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from runtally.evaluators.nal.narsese.parser import NarseseError, parse_sentence
from runtally.evaluators.nal.narsese.syntax import Sentence
from runtally.evaluators.nal.suite.expectation import OUTPUT_TYPES, Expectation, parse_expectation
from runtally.plugin import InputError, faults_at, suggest

# The reasoners read a cycle count into a 32-bit integer.
MAX_CYCLES = 2**31 - 1

_COMMANDS = (
    *("VOL", "CYC", "NSE", "RES", "REG", "INF", "REM"),
    *("EXI", "SAV", "LOA", "NEW", "DEL", "HLP"),
)
_FORMS = {
    "sleep": "''sleep: 0.2s",
    "await": "''await: OUT <a --> b>.",
    "expect-contains": "''expect-contains: OUT <a --> b>.",
    "expect-cycle": "''expect-cycle(10, 1, 0.1s): OUT <a --> b>.",
    "save-outputs": "''save-outputs: outputs.json",
    "terminate": "''terminate(if-no-user): message",
}
_COMMAND = re.compile(r"(?:'''|'/)\s*([A-Za-z][\w-]*)(.*)")
_DIRECTIVE = re.compile(r"''([^\W\d][\w-]*)\s*(?:\(([^()]*)\))?\s*(?::(.*)|(.*))")
# Two quotes, then anything that looks meant as a directive rather than as prose.
_NEAR_DIRECTIVE = re.compile(
    rf"''(?:\W*(?:expect-|await\s*:|save-outputs|terminate\s*(?:[(:]|$))"
    rf"|.*:\s*(?:{'|'.join(OUTPUT_TYPES)})\b)"
)
_DURATION = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)\s*(?:s|ms|μs|µs|ns)")
_WHOLE = re.compile(r"[0-9]+")
# An input as OpenNARS logs it, perhaps with its stamp: {cycle|occurrence : evidence}.
_LOGGED_INPUT = re.compile(r"IN\s*:(.*?)(?:\s\{([0-9]+)(?:\|-?[0-9]+)? *:[^{}]*\})?")
LOGGED_OUTPUT = re.compile(r"(?:OUT|ANSWER|Answer|EXE)\s*:")
_SETTING = re.compile(r"\*[A-Za-z]\w*[= ]\S.*")
_HEADER_FIELD = re.compile(r"(\w+):\s*(.*)")


@dataclass(frozen=True)
class Say:
    """Input a sentence."""

    sentence: Sentence


@dataclass(frozen=True)
class Cycles:
    """Run a number of inference cycles."""

    count: int


@dataclass(frozen=True)
class RunUntil:
    """Run up to the cycle at which a pasted line of a log was input."""

    cycle: int


@dataclass(frozen=True)
class Command:
    """One of BabelNAR's commands, such as `VOL 100`, which each dialect translates."""

    name: str
    argument: str


@dataclass(frozen=True)
class Check:
    """An expectation in BabelNAR's style.

    Attributes:
        kind: The directive.
        expectation: The output to look for.
        limit: For `expect-cycle`, the most cycles to run.
        step: For `expect-cycle`, the cycles to run before each look.
    """

    kind: Literal["await", "expect-contains", "expect-cycle"]
    expectation: Expectation
    limit: int = 0
    step: int = 0


@dataclass(frozen=True)
class SaveOutputs:
    """Write the outputs so far to a JSON file, whose path is relative to the test."""

    path: str


@dataclass(frozen=True)
class Terminate:
    """End the test: as a failure, if there is a message."""

    message: str


@dataclass(frozen=True)
class Verbatim:
    """A line that is sent unchanged: a setting, or any line of a test in a reasoner's own style."""

    line: str


@dataclass(frozen=True)
class Claim:
    """An expectation in a reasoner's own style.

    Attributes:
        kind: `contains` and `lacks` are OpenNARS's. The rest are ONA's, where `hoped` is an answer
            with no truth value: it is counted, but cannot fail the test.
        text: What the output must have in it.
        confidence: For `answered`, the least confidence that will do.
    """

    kind: Literal["contains", "lacks", "answered", "hoped", "executed"]
    text: str
    confidence: str = ""


Action = Say | Cycles | RunUntil | Command | Check | SaveOutputs | Terminate | Verbatim | Claim


@dataclass(frozen=True)
class Script:
    """A parsed test: each action with its line number, up to the first that ends the test."""

    actions: Sequence[tuple[int, Action]]
    warnings: Sequence[str]
    # `opennars` or `ona` for a test in that project's own style.
    style: str = ""

    @property
    def claims(self) -> list[tuple[int, Claim]]:
        """The expectations in a reasoner's own style, each with its line number."""
        return [(line, action) for line, action in self.actions if isinstance(action, Claim)]

    @property
    def checks(self) -> list[tuple[int, Check]]:
        """The expectations in BabelNAR's style, each with its line number."""
        return [(line, action) for line, action in self.actions if isinstance(action, Check)]

    @property
    def sentences(self) -> list[Sentence]:
        """The inputs of a script in BabelNAR's style."""
        return [action.sentence for _, action in self.actions if isinstance(action, Say)]

    @property
    def last_line(self) -> int:
        """The line of the last action."""
        return self.actions[-1][0]

    @property
    def most_cycles(self) -> int:
        """An upper bound on the cycles that the script's own lines ask for."""
        run = sum(action.count for _, action in self.actions if isinstance(action, Cycles))
        lines = (action.line for _, action in self.actions if isinstance(action, Verbatim))
        run += sum(int(line) for line in lines if line.isdecimal())
        run += max((a.cycle for _, a in self.actions if isinstance(a, RunUntil)), default=0)
        return run + sum(check.limit for _, check in self.checks)


def parse_script(text: str, where: object) -> Script:
    """Parse a test in BabelNAR's style. `where` names its file in messages.

    Raises:
        InputError: A line is malformed, or the test checks nothing.
    """
    actions: list[tuple[int, Action]] = []
    unreached = []
    for number, line in enumerate(text.split("\n"), 1):
        with faults_at(f"{where}:{number}"):
            line, waits = read_logged_input(line.strip())
            action = _parse_line(line)
        if actions and isinstance(actions[-1][1], Terminate):
            if isinstance(action, Check):
                unreached.append(f"{where}:{number}: never checked: the test ends before this line")
        elif action:
            actions += [(number, one) for one in (*waits, action)]
    script = Script(actions, unreached)
    if not script.checks:
        raise InputError(
            "the test checks nothing",
            where=f"{where}:{actions[-1][0] if actions else 1}",
            hint=f"Before it ends, add a line such as {_FORMS['expect-cycle']}",
        )
    return script


def read_logged_input(line: str) -> tuple[str, list[RunUntil]]:
    """Undo what OpenNARS's log adds to an input: `IN:` before it, and a stamp after it.

    Returns:
        The line without those, and what must run before it. As when OpenNARS loads a log, the
        input comes no earlier than the cycle in its stamp.

    Raises:
        InputError: Nothing follows `IN:`, or the cycle is too large.
    """
    logged = _LOGGED_INPUT.fullmatch(line)
    if not logged:
        return line, []
    if not logged[1].strip():
        raise InputError("no sentence follows IN:")
    cycle = _cycles(logged[2] or "0").count
    return logged[1].strip(), [RunUntil(cycle)] if cycle else []


def script_title(text: str) -> str:
    """Return the opening comments' `rule:` or `name:`, else the first of them that is no field."""
    prose = []
    for line in text.lstrip().split("\n"):
        comment = line.strip()
        if not comment.startswith("'") or comment.startswith(("''", "'/")):
            break
        comment = comment.strip("'* ")
        field = _HEADER_FIELD.fullmatch(comment)
        if field and field[1].lower() in ("rule", "name"):
            return field[2]
        if not field and re.match(r"[\"(]?\w", comment):
            prose.append(comment)
    return prose[0] if prose else ""


def _parse_line(line: str) -> Action | None:
    """Parse one line. Those that do nothing, such as comments and sleeps, give None."""
    if command := _COMMAND.fullmatch(line):
        return _command(command[1].upper(), command[2].strip())
    if directive := _DIRECTIVE.fullmatch(line):
        name, arguments, payload, stray = directive.groups()
        if name not in _FORMS:
            hint = f"{suggest(name, _FORMS)} A comment begins with a single '."
            raise InputError(f"unknown directive '{name}'", hint=hint)
        if stray:
            raise _malformed(name)
        listed = [part.strip() for part in arguments.split(",")] if arguments else []
        return _directive(name, listed, (payload or "").strip())
    if _NEAR_DIRECTIVE.match(line):
        hint = f"A directive is written as {_FORMS['expect-cycle']} A comment begins with one '."
        raise InputError("this is neither a directive nor a comment", hint=hint)
    if line.startswith(("‘", "’", "“", "”", '"expect', '"await')):
        raise InputError("the line begins with the wrong kind of quote", hint="Write ' or ''.")
    if not line or line.startswith("'"):
        return None
    if line.startswith("*volume="):
        return _command("VOL", line.removeprefix("*volume="))
    if _SETTING.fullmatch(line) and not line.startswith("*save="):
        return Verbatim(line)
    return _cycles(line) if _WHOLE.fullmatch(line) else _say(line)


def _command(name: str, argument: str) -> Action | None:
    if name not in _COMMANDS:
        hint = suggest(name, _COMMANDS)
        if name.lower() in _FORMS:
            hint = "A directive begins with two quotes."
        raise InputError(f"unknown command '{name}'", hint=hint)
    if name == "VOL" and not (re.fullmatch("[0-9]{1,3}", argument) and int(argument) <= 100):
        raise InputError(f"the volume is '{argument}'", hint="Write a number from 0 to 100.")
    if name == "REG" and not re.fullmatch(r"\^?\w+", argument):
        raise InputError(f"'{argument}' is not an operator's name", hint="Write '''REG name.")
    match name:
        case "CYC":
            return _cycles(argument)
        case "NSE":
            return _say(argument)
        case "REM":
            return None
        case "EXI":
            return Terminate("")
    return Command(name, argument)


def _directive(name: str, arguments: list[str], payload: str) -> Action | None:
    match name, arguments:
        case "sleep", [] if _DURATION.fullmatch(payload):
            return None  # Sentinels make waiting needless.
        case "await", [] if payload:
            return Check("await", _expectation(payload))
        case "expect-contains", [] if payload:
            return Check("expect-contains", _expectation(payload))
        case "expect-cycle", [limit, step, *wait] if payload and len(wait) < 2:
            cycles = [_cycles(limit).count, _cycles(step).count]
            if 0 in cycles:
                raise InputError("the limit and the step of expect-cycle must be at least 1")
            if all(map(_DURATION.fullmatch, wait)):
                return Check("expect-cycle", _expectation(payload), *cycles)
        case "save-outputs", [] if payload:
            return SaveOutputs(payload)
        case "terminate", [] | ["if-no-user"]:
            return Terminate(payload)
    raise _malformed(name)


def _malformed(name: str) -> InputError:
    return InputError(f"malformed {name}", hint=f"Write it as {_FORMS[name]}")


def _cycles(text: str) -> Cycles:
    if not _WHOLE.fullmatch(text) or len(text) > 10 or int(text) > MAX_CYCLES:
        hint = f"Write a whole number up to {MAX_CYCLES}."
        raise InputError(f"'{text[:40]}' is not a number of cycles", hint=hint)
    return Cycles(int(text))


def _say(text: str) -> Say:
    try:
        return Say(parse_sentence(text))
    except NarseseError as error:
        hint = ""
        if text.startswith("//"):
            hint = "A comment begins with ', not //."
        elif LOGGED_OUTPUT.match(text):
            hint = f"To expect an output, write {_FORMS['expect-contains']}"
        elif text.startswith("*"):
            hint = "Write commands as '''VOL 100 or '''RES, and a setting as *name=value."
        raise InputError(f"bad Narsese: {error}", hint=hint) from None


def _expectation(text: str) -> Expectation:
    try:
        return parse_expectation(text)
    except NarseseError as error:
        raise InputError(f"bad expectation: {error}") from None
