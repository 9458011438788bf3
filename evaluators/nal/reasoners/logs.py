"""Reading a reasoner's stored output again, as the outputs that a trial saw."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runtally.evaluators.nal.reasoners.dialect import Dialect, all_dialects, without_colour
from runtally.evaluators.nal.reasoners.session import CYCLES_NOTE, LOG_GAP
from runtally.evaluators.nal.suite.expectation import Output

# BabelNAR's console puts the type before a line, and perhaps the Narsese and operation it found.
_BABELNAR_PREFIX = re.compile(r"^\[[A-Z]+\] (?:\[# .*? #\] )?(?:\[% .*? %\] )?", re.MULTILINE)


class LoggedOutput(NamedTuple):
    """An output, and when it came.

    Attributes:
        output: The line, as its dialect classifies it.
        cycle: The cycles announced before it. None if the log has no announcement, or lost some.
        is_exact: False if the latest announcement was of several cycles, so it may be earlier.
    """

    output: Output
    cycle: int | None
    is_exact: bool


def read_log(log: str, dialect: Dialect, remnant: re.Pattern[str] | None) -> Iterator[LoggedOutput]:
    """Yield the outputs of a test's stdout log. A line that may be incomplete is left out.

    Args:
        log: The stored text.
        dialect: That of the reasoner which printed it.
        remnant: What `sentinel_remnant` found in this reasoner's logs.
    """
    known = [dialect] if dialect.announcement else all_dialects().values()
    # Without notes, a configured protocol may still be a way to speak to a reasoner that we know.
    patterns = {CYCLES_NOTE} if CYCLES_NOTE.search(log) else {d.announcement for d in known}
    start, *after_gap = LOG_GAP.split(log)
    outputs = list(_outputs(start.split("\n")[:-1], dialect, remnant))
    batches = [_announced_cycles(output.line, patterns) for output in outputs]
    is_timed, cycle, is_exact = any(batches), 0, True
    for output, batch in zip(outputs, batches, strict=True):
        if batch:
            cycle, is_exact = cycle + batch, batch == 1
        else:
            yield LoggedOutput(output, cycle if is_timed else None, is_timed and is_exact)
    for end in after_gap:
        for output in _outputs(end.split("\n")[1:-1], dialect, remnant):
            yield LoggedOutput(output, None, False)


def sentinel_remnant(log: str) -> re.Pattern[str] | None:
    """Find what a reasoner prints before a sentinel's reply, from a test that ended normally.

    Some stored logs have no line break after that text, such as `Comment: `, so that it runs
    into the next line. Such a log ends in it, once for each last exchange that printed nothing.

    Returns:
        A pattern for any repeats of it, with the last as its group. None if the log ends a line.
    """
    tail = re.sub("[0-9]+", "0", log.rpartition("\n")[2])  # It may tell the time.
    if not tail:
        return None
    once = tail[: (tail + tail).index(tail, 1)]
    return re.compile(f"({re.escape(once).replace('0', '[0-9]+')})+")


def without_babelnar_prefixes(console: str) -> str:
    """Turn the text of BabelNAR's console into the reasoner's own lines, each one ended."""
    return _BABELNAR_PREFIX.sub("", without_colour(console)) + "\n"


def _outputs(
    lines: Iterable[str], dialect: Dialect, remnant: re.Pattern[str] | None
) -> Iterator[Output]:
    for line in lines:
        line = line.rstrip("\r")
        found = remnant.match(line) if remnant else None
        output = dialect.parse_output(line[found.end() :] if found else line)
        if found and output and output.type == "OTHER":
            # A reasoner may begin other lines as it does the reply, so the last may be the line's.
            with_prefix = dialect.parse_output(line[found.start(1) :])
            if with_prefix and with_prefix.type not in ("OTHER", "COMMENT"):
                output = with_prefix
        if output:
            yield output


def _announced_cycles(line: str, patterns: Iterable[re.Pattern[str] | None]) -> int:
    """Return how many cycles a line says are about to run; 0 for any other line."""
    found = (pattern.search(line) for pattern in patterns if pattern)
    return next((int(announcement[1]) for announcement in found if announcement), 0)
