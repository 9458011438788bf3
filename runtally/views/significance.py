"""Whether a difference is real, and where it lies, in tables and in plain words."""

from collections.abc import Iterable, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.plugin.display import counted, metric_change, metric_value, one_line, table
from runtally.records.cases import ALL
from runtally.records.diffs import ALPHA, Contribution, Delta, Pair
from runtally.records.units import scope_text, units_text

DELTA_HEADERS = ("Before", "After", "Change", "95% interval", "p", "")
DELTA_NOTE = "A share's change is in points. A group's p has Holm's correction."
LOSS_HEADERS = ("Adds", "Before", "After", "Cases")
_VERDICT_LOOKS = {"better": "bold green", "worse": "bold red"}
_SCOPE_MARK = "†"
_SMALLEST_P = 0.001
# A slice that holds nearly everything also holds nearly all of the change, which says nothing.
_LARGEST_WEIGHT = 0.9


def p_text(p: float) -> str:
    """Format a p-value with three decimals, or as `<0.001`."""
    if p < _SMALLEST_P:
        return f"<{_SMALLEST_P}"
    # Rounding must not carry a p across the line that it is judged by.
    return f"{min(p, ALPHA - _SMALLEST_P) if p < ALPHA else p:.3f}"


def conclusion(pair: Pair, *, brief: bool = False) -> Text:
    """Say in a sentence how the main metric changed, and whether that is beyond chance.

    With `brief`, it leaves out what the test rests on and what it could detect.
    """
    line, whole = one_line(f"{pair.label}: ", "bold"), pair.overall
    if whole is None or whole.delta is None:
        name = whole.name if whole else "Their metrics"
        return Text.assemble(line, one_line(f"{name} cannot be compared."))
    said = f"{whole.name} {metric_change(whole.delta, whole.is_share, unit=True)}"
    if whole.low is not None:
        said += f" ({_interval(whole)})"
    if whole.p is None:
        return Text.assemble(line, one_line(f"{said}."))
    if brief and not pair.are_seeds:
        judged = _short_verdict(whole, scope_text(whole.fixed))
        otherwise = "could be chance" if whole.delta else "no change"
        return Text.assemble(line, one_line(f"{said}: "), judged or otherwise)
    return Text.assemble(
        line, one_line(f"{said}, over {_basis(pair, whole)}: "), _verdict(pair, whole)
    )


def delta_cells(delta: Delta) -> list[Text]:
    """The cells under `DELTA_HEADERS`."""
    return [
        Text(metric_value(delta.before, delta.is_share)),
        Text(metric_value(delta.after, delta.is_share)),
        Text(metric_change(delta.delta, delta.is_share)),
        Text(_interval(delta)),
        Text("" if delta.p_adjusted is None else p_text(delta.p_adjusted)),
        _short_verdict(delta, _SCOPE_MARK if delta.fixed else ""),
    ]


def scope_note(deltas: Iterable[Delta]) -> str:
    """Explain the mark that `delta_cells` puts on some verdicts. Empty if none of these has it."""
    tags = ", ".join(dict.fromkeys(tag for one in deltas if one.verdict for tag in one.fixed))
    return tags and f"{_SCOPE_MARK} Holds only for the few values that were tested of: {tags}."


def overall_deltas(pair: Pair) -> list[tuple[str, Delta]]:
    """Name each major metric's delta over all cases, the main one first."""
    return [(delta.name, delta) for delta in pair.findings.deltas if delta.group == ALL]


def group_deltas(pair: Pair) -> list[tuple[str, Delta]]:
    """Name the main metric's deltas in the groups where it moved, the surest first."""
    groups = [delta for delta in pair.main_deltas if delta.group != ALL]
    moved = [delta for delta in groups if delta.delta != 0] if len(groups) > 1 else []
    moved.sort(key=lambda delta: (delta.p is None, delta.p, -abs(delta.delta or 0)))
    return [(f"  in {delta.group}", delta) for delta in moved]


def shown_deltas(pair: Pair) -> list[tuple[str, Delta]]:
    """List the main metric, then its groups, and then the other major metrics."""
    overall = overall_deltas(pair)
    return [*overall[:1], *group_deltas(pair), *overall[1:]]


def deltas_table(heading: str, deltas: Sequence[tuple[str, Delta]]) -> RenderableType:
    """Make a table with a row for each named delta, and a footnote if a verdict needs one."""
    listing = table(heading, *DELTA_HEADERS, right=range(1, len(DELTA_HEADERS)))
    for column in listing.columns[1:]:
        column.no_wrap = True
    for name, delta in deltas:
        listing.add_row(one_line(name), *delta_cells(delta))
    note = scope_note(delta for _, delta in deltas)
    return Group(listing, one_line(note, "dim")) if note else listing


def telling_losses(pair: Pair) -> list[Contribution]:
    """Pick the groups and tags that explain the main metric's change, the largest part first.

    They go the way of the change, and hold more of it than their size would give them. If it did
    not change, they are the losses that gains elsewhere made up for.
    """
    change = (pair.overall.delta or 0) if pair.overall else 0
    if not pair.findings.losses:
        return []
    way = 1 if change > 0 or (not change and not pair.metrics[0].higher_is_better) else -1
    telling = [
        loss
        for loss in pair.findings.losses
        if way * (loss.contribution - change * loss.weight) > abs(change) / 100
        and loss.weight < _LARGEST_WEIGHT
    ]
    telling.sort(key=lambda loss: -way * (loss.contribution - change * loss.weight))
    # A group and a tag are often the same cases under two names.
    distinct: dict[object, Contribution] = {}
    for loss in telling:
        distinct.setdefault((loss.cases, loss.before, loss.after), loss)
    return list(distinct.values())


def loss_cells(loss: Contribution, is_share: bool) -> list[Text]:
    """The cells under `LOSS_HEADERS`."""
    scores = (metric_value(value, is_share) for value in (loss.before, loss.after))
    return [*map(Text, (metric_change(loss.contribution, is_share), *scores, str(loss.cases)))]


def loss_line(loss: Contribution, whole: Delta) -> Text:
    """Say what a group or a tag adds to the change: `news holds -1.20 of the -1.50 pts`."""
    part, before, after, _ = loss_cells(loss, whole.is_share)
    total = metric_change(whole.delta, whole.is_share, unit=True)
    scores = f"{whole.name} {before} → {after} on {counted(loss.cases, 'case')}"
    # `relation=obl holds` would read as if the words with that relation made the change.
    holder = f"cases with {loss.name} hold" if loss.tag else f"{loss.name} holds"
    return one_line(f"{holder} {part} of the {total} ({scores})")


def _short_verdict(delta: Delta, scope: str) -> Text:
    if not delta.verdict:
        return Text()
    return one_line(delta.verdict + scope, _VERDICT_LOOKS[delta.verdict])


def _verdict(pair: Pair, whole: Delta) -> Text:
    p = f"p = {p_text(whole.p or 0)}".replace("= <", "< ")
    if pair.are_seeds:
        return Text(
            "these two outputs are seeds of one configuration, so neither method is better."
        )
    if whole.verdict:
        is_single = len(pair.base.outputs) == len(pair.other.outputs) == 1
        said = (f"{whole.verdict}, beyond chance ({p})", _VERDICT_LOOKS[whole.verdict])
        return Text.assemble(said, ", for these two outputs." if is_single else ".")
    found = f"this could be chance ({p})" if whole.delta else "no change"
    if whole.detectable is None or (whole.is_share and whole.detectable >= 1):
        return Text(f"{found}. This test set is too small to detect a change.")
    least = metric_change(whole.detectable, whole.is_share, signed=False, unit=True)
    return Text(f"{found}. This test set would detect a change of {least} or more.")


def _basis(pair: Pair, whole: Delta) -> str:
    """What a test rests on: `5 seeds a side and 20 documents`."""
    old, new = len(pair.base.outputs), len(pair.other.outputs)
    seeds = f"{old} seeds a side" if old == new else f"{counted(old, 'seed')} against {new}"
    units = units_text(whole.units) or counted(whole.cases or 0, "case")
    units += f" with just these {units_text(whole.fixed)}" if whole.fixed else ""
    return units if old == new == 1 else f"{seeds} and {units}"


def _interval(delta: Delta) -> str:
    ends = (metric_change(end, delta.is_share) for end in (delta.low, delta.high))
    return "" if delta.low is None else " to ".join(ends)
