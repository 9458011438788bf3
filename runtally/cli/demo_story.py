"""What `runtally demo` says of its runs: the scores, one finding, and the command that shows more.

An evaluator's `DemoStory` chooses the kind of finding. Every figure is read from the run.
"""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.constrain import Constrain
from rich.padding import Padding
from rich.text import Text

from runtally.analysis.tables.scores import ranked_scores
from runtally.browser import Browser
from runtally.cli import output
from runtally.plugin.display import counted, metric_value, one_line
from runtally.records.cases import ALL
from runtally.records.runs import Run
from runtally.runner.registry import load_evaluator
from runtally.views.significance import conclusion, group_deltas

_WIDTH = 80
_MOST_CASES = 4
_OPENING = (
    "Each evaluator now runs on bundled examples, and reports one finding. The command under a"
    " finding shows more."
)


@dataclass(frozen=True)
class _Finding:
    """Something worth knowing about a run.

    Attributes:
        lines: What was found.
        command: The `runtally` command that shows more.
        options: What follows the run's name in that command.
    """

    lines: Sequence[RenderableType]
    command: str
    options: Sequence[str] = ()


class Story:
    """Prints the demo's story, an evaluator at a time.

    Args:
        bench: The store that holds the runs.
        db: The user's `--db`, if they gave one. The commands that the story names repeat it.
    """

    def __init__(self, bench: Browser, db: str | None) -> None:
        self._bench = bench
        self._program = ["runtally", *(["--db", db] if db else [])]

    def begin(self) -> None:
        """Say what is about to happen."""
        _show(Text(_OPENING), Text())

    def tell(self, runs: Sequence[Run]) -> None:
        """Print what the first of one evaluator's runs shows, and name the others."""
        run, *others = runs
        story = load_evaluator(run.evaluator).demo_story
        finding = _FINDERS[story.look_for](self._bench, run) if story else None
        finding = finding or _Finding([], "show")
        heading = one_line(run.evaluator, "bold")
        _show(heading + one_line(f": {story.intro}" if story else ""))
        _show(*(_indented(line) for line in (_scores(run), *finding.lines)))
        if others:
            _show(_indented(one_line(f"Also recorded: {', '.join(map(self._name, others))}.")))
        self._show_command(finding.command, self._name(run), *finding.options)
        output.show("\n")

    def end(self) -> None:
        """Say how to find the runs again."""
        _show(Text("The runs are kept, and the app shows every case of them:"))
        self._show_command()

    def _name(self, run: Run) -> str:
        """Return the run's label, or its id if it has none or a later run has taken it."""
        return run.label if run.label and self._bench.show(run.label).id == run.id else run.name

    def _show_command(self, *words: str) -> None:
        """Print a command on one line however long it is, so that it can be copied."""
        line = one_line(f"  $ {shlex.join([*self._program, *words])}", "cyan")
        line.no_wrap, line.overflow = True, "ignore"
        output.show(line)


def _show(*lines: RenderableType) -> None:
    output.show(Constrain(Group(*lines), _WIDTH))


def _indented(line: RenderableType) -> RenderableType:
    return Padding.indent(line, 2)


def _scores(run: Run) -> Text:
    """Give each system's main score, the best first."""
    metric = run.layout.main_metric
    scores = ranked_scores(run, metric, ALL)
    listed = ", ".join(f"{s.system} {metric_value(s.value, s.is_share)}" for s in scores)
    return one_line(f"{metric.name}: {listed}")


def _surest_group(bench: Browser, run: Run) -> _Finding | None:
    """Find the group in which two systems differ beyond chance, with a case that shows it."""
    pair = bench.diff(run).pairs[0]
    delta = next((delta for _, delta in group_deltas(pair) if delta.verdict), None)
    if delta is None:
        return None
    base, other = pair.base.label, pair.other.label
    before, after = (metric_value(value, delta.is_share) for value in (delta.before, delta.after))
    lines: list[RenderableType] = [
        conclusion(pair, brief=True),
        one_line(f"In the group {delta.group} the gap is real: {base} {before}, {other} {after}."),
    ]
    worse = other if delta.verdict == "worse" else base
    if failed := next(bench.cases(f"{run.id}:{worse}", status="fail", group=delta.group), None):
        lines.append(one_line(f"For example, {worse} fails on: {failed.case.name}"))
        lines.append(_indented(one_line(failed.message)))
    return _Finding(lines, "diff", ["--group", delta.group])


def _split_cases(bench: Browser, run: Run) -> _Finding | None:
    """Find the cases that one system passes and another does not."""
    compared = bench.diff(run, level=1)
    if not compared.listed:
        return None
    lines: list[RenderableType] = [Text(f"They differ on {counted(compared.listed, 'case')}:")]
    for case in compared.differences(0, _MOST_CASES):
        passed = " and ".join(one.side.label for one in case.outcomes if one.status == "pass")
        lines.append(_indented(one_line(f"{case.case} {case.name}: only {passed} passes")))
    return _Finding(lines, "diff")


def _broken_items(bench: Browser, run: Run) -> _Finding | None:
    """Count the items that the second system fixed and broke, and find where it broke most."""
    compared = bench.diff(run)
    if compared.items is None:
        return None
    pair = compared.pairs[0]
    by_case = Counter(one.case for one in compared.items.moved(pair) if one.change == "broken")
    if not by_case:
        return None
    items = compared.items.summary(pair)
    ((key, most),) = by_case.most_common(1)
    lines = [
        conclusion(pair),
        one_line(
            f"Of {items.compared} {items.name}, {pair.other.label} fixed {items.fixed} and broke"
            f" {items.broken}, with {most} in one case:"
        ),
        _indented(one_line(f"{key} {next(bench.cases(run, case=key)).case.name}")),
    ]
    return _Finding(lines, "diff", ["--items"])


def _open_ties(bench: Browser, run: Run) -> _Finding:
    """Say how many ties are open, and whether they matter."""
    return _Finding([bench.review(run).status().display], "ties")


_FINDERS: dict[str, Callable[[Browser, Run], _Finding | None]] = {
    "group": _surest_group,
    "cases": _split_cases,
    "items": _broken_items,
    "ties": _open_ties,
}
