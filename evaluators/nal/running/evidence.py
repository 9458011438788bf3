"""Which printed line meets which expectation of a BabelNAR script.

A line meets at most one expectation, and an `expect-cycle` is met only by a line that was printed
in response to the inputs above it. BabelNAR itself searches all output so far, each time.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from runtally.evaluators.nal.narsese.syntax import Sentence
from runtally.evaluators.nal.running.diagnosis import Diagnosis
from runtally.evaluators.nal.suite.expectation import Matcher
from runtally.evaluators.nal.suite.script import Action, Check, Command, Cycles, Say


@dataclass(eq=False)
class TrackedCheck:
    """An expectation during a trial, with the outputs that could meet it and what became of it."""

    line: int
    check: Check
    matcher: Matcher
    # Output counts from this line of the script on; 0 is the test's start.
    from_line: int
    # Each matching output's index, with its cycle if that is known.
    matches: dict[int, int | None] = field(default_factory=dict)
    # When an answer was first there, if that was between two of the script's pauses.
    first_seen: int | None = None
    # The index of the output that met it.
    evidence: int | None = None
    met: bool | None = None
    steps: int | None = None
    diagnosis: Diagnosis | None = None


def first_counted_lines(actions: Sequence[tuple[int, Action]]) -> dict[int, int]:
    """Map each check's line to the line of the script from which output counts for it.

    For `expect-cycle`, that is the first line of the latest block of inputs. It cannot be the
    last, since some reasoners run a cycle on each input. Cycles and checks end a block. A question
    that is repeated within a block also outdates the answers before it.
    """
    counted = {}
    block_start = answers_start = 0
    block: set[Sentence] = set()
    for line, action in actions:
        match action:
            case Say(sentence):
                if not block:
                    block_start = answers_start = line
                elif sentence.punctuation == "?" and sentence in block:
                    answers_start = line
                block.add(sentence)
            case Command("RES"):
                block_start = answers_start = line
                block = set()
            case Cycles(count) if count:
                block = set()
            case Check(kind, expectation):
                start = answers_start if expectation.type == "ANSWER" else block_start
                counted[line] = start if kind == "expect-cycle" else 0
                block = set()
    return counted


def assign_evidence(tracked: TrackedCheck, owners: dict[int, TrackedCheck]) -> bool:
    """Give an expectation a matching output of its own, and return whether there was one.

    An earlier expectation gives up its output if another of its matches will do, so that a loose
    one such as `OUT` does not use up the only line that meets a precise one.

    Args:
        tracked: The expectation to meet.
        owners: The expectation that each used output meets, by the output's index. It is updated.
    """
    wanted_by: dict[int, TrackedCheck] = {}
    queue = deque([tracked])
    while queue:
        seeker = queue.popleft()
        for index in seeker.matches:
            if index in wanted_by:
                continue
            wanted_by[index] = seeker
            if index in owners:
                queue.append(owners[index])
                continue
            freed: int | None = index
            while freed is not None:
                taker = owners[freed] = wanted_by[freed]
                taker.evidence, freed = freed, taker.evidence
            return True
    return False
