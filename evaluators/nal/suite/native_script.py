"""Parsing tests in OpenNARS's and ONA's own styles, and telling those from BabelNAR's."""

import re
from difflib import get_close_matches

from runtally.evaluators.nal.narsese.parser import MAX_DEPTH
from runtally.evaluators.nal.suite.script import (
    LOGGED_OUTPUT,
    MAX_CYCLES,
    Action,
    Claim,
    Script,
    Verbatim,
    parse_script,
    read_logged_input,
)
from runtally.plugin import InputError, faults_at

OPENNARS, ONA = "opennars", "ona"
# OpenNARS's harness runs these after a file's last line.
CLOSING_CYCLES = 1550
LONGEST_LINE = 10_000

_ONE_STYLE = "Use one of ''expect-cycle, ''outputMustContain and //expected:."
_BABELNAR_CHECK = re.compile(r"^[^\S\n]*''(?:expect-|await)", re.MULTILINE)
_STYLES = {
    OPENNARS: re.compile(
        r"^[^\S\n]*''(?:outputMust|expect\.outEmpty)", re.MULTILINE | re.IGNORECASE
    ),
    ONA: re.compile(r"^[^\S\n]*//\s*expected\s*:", re.MULTILINE | re.IGNORECASE),
}
_NATIVE_LINE = re.compile(r"^[^\S\n]*(?://|\*)", re.MULTILINE)
_COMMENT = re.compile(r"'(?!['/])")
_CONDITION = re.compile(r"''outputMust(Not)?Contain\('(.*)'\)")
# As in ONA's harness, the confidence is all that follows its sign, and the frequency is not read.
_TRUTH = re.compile(r"Truth:.*confidence=\s*((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE]-?[0-9]{1,3})?)$")
# Lines that are meant as expectations, but that the projects' own harnesses take for comments.
_NEAR_CONDITION = re.compile(r"''\w+\s*\(\s*['\"]")
_NEAR_EXPECTED = re.compile(r"//\s*([A-Za-z]+)\s*:?\s*(?:Answer:|\^\w+ executed)")


def parse_test(text: str, where: object) -> Script:
    """Parse a test in whichever of the three styles its expectations are written.

    Args:
        text: The whole script.
        where: Its file, for messages.

    Raises:
        InputError: A line is malformed or too long, or the test mixes styles or checks nothing.
    """
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > LONGEST_LINE and not _COMMENT.match(line):
            message = f"the line has {len(line):,} characters, and the limit is {LONGEST_LINE:,}"
            hint = f"Write one item a line, with terms nested at most {MAX_DEPTH} deep."
            raise InputError(message, where=f"{where}:{number}", hint=hint)
    styles = [style for style, mark in _STYLES.items() if mark.search(text)]
    if styles and (own := _BABELNAR_CHECK.search(text)):
        other = _STYLES[styles[0]].search(text)
        assert other
        first, second = sorted(text.count("\n", 0, found.start()) + 1 for found in (own, other))
        whose = "OpenNARS's" if styles[0] == OPENNARS else "ONA's"
        message = f"the test mixes BabelNAR's and {whose} expectations, here and on line {first}"
        raise InputError(message, where=f"{where}:{second}", hint=_ONE_STYLE)
    if _BABELNAR_CHECK.search(text) or not (styles or _NATIVE_LINE.search(text)):
        return parse_script(text, where)
    if len(styles) != 1:
        message = "mixes OpenNARS's and ONA's expectations" if styles else "checks nothing"
        raise InputError(f"the test {message}", where=f"{where}:1", hint=_ONE_STYLE)
    actions: list[tuple[int, Action]] = []
    warnings = []
    has_quit = False
    for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
        line = line.strip()
        has_quit |= (styles, line) == ([ONA], "quit")
        if has_quit:
            if _STYLES[ONA].match(line):
                warnings.append(f"{where}:{number}: never checked: the test ends before this line")
            continue
        with faults_at(f"{where}:{number}"):
            line, waits = read_logged_input(line) if styles == [OPENNARS] else (line, [])
            actions += [(number, wait) for wait in waits]
            if styles == [OPENNARS] and LOGGED_OUTPUT.match(line):
                warnings.append(
                    f"{where}:{number}: this line of output is neither sent nor checked;"
                    " to expect it, write ''outputMustContain('...')"
                )
                continue
            if line.isdecimal() and (len(line) > 10 or int(line) > MAX_CYCLES):
                raise InputError(f"'{line[:40]}' is too many cycles")
            if action := _opennars_line(line) if styles == [OPENNARS] else _ona_line(line):
                actions.append((number, action))
    idle = [
        f"{where}:{number}: this cannot fail, since ONA's harness needs 'Answer:' before it"
        for number, line in enumerate(text.split("\n"), 1)
        if re.match(r"\s*//expected: (?!\^|Answer:)", line)
    ]
    script = Script(actions, warnings + idle, styles[0])
    if not script.claims:
        raise InputError("the test checks nothing before it quits", where=f"{where}:1")
    return script


def _opennars_line(line: str) -> Action | None:
    """Parse a line in OpenNARS's style. Comments and blank lines give None."""
    if condition := _CONDITION.fullmatch(line):
        return Claim("lacks" if condition[1] else "contains", condition[2])
    if line == "''expect.outEmpty":
        return Claim("lacks", "")
    if _STYLES[OPENNARS].match(line) or _NEAR_CONDITION.match(line):
        raise InputError("malformed condition", hint="Write ''outputMustContain('<a --> b>.')")
    if line.startswith("*save="):
        raise InputError("a test may not make the reasoner write a file")
    return Verbatim(line) if line and not line.startswith(("'", "//")) else None


def _ona_line(line: str) -> Action | None:
    """Parse a line in ONA's style. Comments give None; a blank line is kept, as it runs a cycle."""
    if line.startswith("//expected: ^"):
        return Claim("executed", line.removeprefix("//expected: "))
    if line.startswith("//expected: Answer: "):
        words, mark, _ = line.removeprefix("//expected: Answer: ").partition("Truth:")
        if truth := _TRUTH.search(line):
            return Claim("answered", words, truth[1])
        if not mark:
            return Claim("hoped", f"{words} ")
    if line.startswith("//expected: ") and "Answer:" not in line:
        return Claim("hoped", line.removeprefix("//expected: ").partition("Truth:")[0])
    if _STYLES[ONA].match(line) or _is_misspelt_expectation(line):
        hint = "Write //expected: Answer: <a --> b>. Truth: frequency=1.0, confidence=0.9"
        raise InputError("malformed expectation", hint=hint)
    return None if line.startswith("//") else Verbatim(line)


def _is_misspelt_expectation(line: str) -> bool:
    near = _NEAR_EXPECTED.match(line)
    return bool(near and get_close_matches(near[1].lower(), ["expected"], cutoff=0.8))
