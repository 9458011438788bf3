"""The tables and plots of `runtally breakdown`, for one system or for several side by side."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from runtally.plugin.display import counted, metric_value, one_line, table
from runtally.records.breakdowns import Breakdown, Finding, SeedMean, SideBySide
from runtally.views.plots import Plot
from runtally.views.scores import score_bar

# With more systems than this they become rows, and only the best are plotted.
_MOST_COLUMNS, _MOST_PLOTTED = 6, 4
_MOST_BARS, _BAR_CELLS = 24, 20


def finding_headers(breakdown: Breakdown) -> list[str]:
    """The headings over `finding_cells`."""
    values = breakdown.findings[0].values if breakdown.findings else {}
    return [breakdown.heading, *values, "cases"]


def finding_cells(breakdown: Breakdown, finding: Finding) -> list[Text]:
    """Format one row of a breakdown: its key, its values and its number of cases."""
    values = (
        str(value) if isinstance(value, int) else metric_value(value, breakdown.is_share)
        for value in finding.values.values()
    )
    return [one_line(finding.key), *map(Text, values), Text(str(len(finding.positions)))]


def side_by_side_headers(compared: SideBySide) -> list[str]:
    """The headings over `side_by_side_cells`: the keys', and then each system's."""
    return [compared.first.heading, *compared.tables]


def side_by_side_cells(compared: SideBySide, key: str, name: str | None = None) -> list[Text]:
    """Format one row: its key, and each system's value, by default the one that is plotted."""
    name = name or compared.first.compared[0]
    return [one_line(key), *(_figure(compared, system, key, name) for system in compared.tables)]


def breakdown_plot(compared: SideBySide, limit: int | None = None) -> RenderableType:
    """Plot the first `limit` rows: as a line for each system if they lie on a scale, else as bars.

    Of many systems, only the best are drawn. A table that declares nothing to compare has no plot.
    """
    first = compared.first
    if not (first.compared and compared.keys):
        return Group()
    systems = list(compared.tables)
    systems = _ranked(compared)[:_MOST_PLOTTED] if len(systems) > _MOST_COLUMNS else systems
    is_share = first.is_share and not compared.is_count(first.compared[0])
    keys = [key for key in first.scale if key in compared.keys]
    if len(keys) > 1:
        lines = {
            system: [(x, compared.value(system, key).mean) for x, key in enumerate(keys)]
            for system in systems
        }
        return Plot(lines, dict(enumerate(keys)), is_share, widest=80)
    keys, room = list(compared.keys[:limit]), _MOST_BARS // len(systems)
    return Group(_bars(compared, systems, keys[:room], is_share), *_more(len(keys), room))


def side_by_side_report(compared: SideBySide, limit: int | None, *, full: bool) -> RenderableType:
    """Show the first `limit` rows of a breakdown, under its caption.

    A lone system gets all its values, and so does each system if the table declares nothing to
    compare. With `full` there is a plot, and a table for each of the compared values.
    """
    first, tables = compared.first, compared.tables
    plot = (
        [breakdown_plot(compared, limit), ""] if full and compared.keys and first.compared else []
    )
    if not first.compared or sum(map(len, tables.values())) == 1:
        own = (_one_system(one, limit) for seeds in tables.values() for one in seeds)
        return Group(*own, *plot)
    parts: list[RenderableType] = [_title(first.title, first)]
    keys = compared.keys[:limit]
    if not keys:
        return Group(*parts, "No rows.", "")
    for name in first.compared if full else first.compared[:1]:
        parts += [Text(name, "bold")] if len(first.compared) > 1 else []
        make = _systems_as_rows if len(tables) > _MOST_COLUMNS else _systems_as_columns
        parts += [make(compared, keys, name), *_more(len(compared.keys), limit), ""]
    notes = [one_line(note, "dim") for note in _notes(compared)]
    return Group(*parts, *notes, *[""] * bool(notes), *plot)


def _title(caption: str, breakdown: Breakdown) -> Text:
    return one_line(caption, "bold") + one_line(f" (--of {breakdown.name})", "not bold")


def _more(rows: int, limit: int | None) -> list[str]:
    return [f"and {rows - limit} more"] if limit and rows > limit else []


def _one_system(breakdown: Breakdown, limit: int | None) -> RenderableType:
    title = _title(f"{breakdown.system}: {breakdown.caption}", breakdown)
    if not breakdown.findings:
        return Group(title, "No rows.", "")
    headers = finding_headers(breakdown)
    listing = table(*headers, right=range(1, len(headers)))
    for finding in breakdown.findings[:limit]:
        listing.add_row(*finding_cells(breakdown, finding))
    return Group(title, listing, *_more(len(breakdown.findings), limit), "")


def _sizes(compared: SideBySide, keys: Sequence[str]) -> dict[str, list[str]]:
    """Find the first count that all systems share in every row, such as the gold's words."""
    findings = (f for seeds in compared.tables.values() for one in seeds for f in one.findings)
    for name in next(findings).values:
        if name not in compared.first.compared and compared.is_count(name):
            sizes = [compared.shared(key, name) for key in keys]
            if None not in sizes:
                return {name: list(map(str, sizes))}
    return {}


def _systems_as_columns(compared: SideBySide, keys: Sequence[str], name: str) -> Table:
    sizes, (heading, *systems) = _sizes(compared, keys), side_by_side_headers(compared)
    listing = table(heading, *sizes, *systems, right=range(1, len(sizes) + len(systems) + 1))
    for place, key in enumerate(keys):
        label, *cells = side_by_side_cells(compared, key, name)
        listing.add_row(label, *(size[place] for size in sizes.values()), *cells)
    return listing


def _systems_as_rows(compared: SideBySide, keys: Sequence[str], name: str) -> Table:
    listing = table(compared.first.heading, *keys, right=range(1, len(keys) + 1))
    for size, cells in _sizes(compared, keys).items():
        listing.add_row(one_line(size), *cells, style="dim")
    for system in _ranked(compared):
        listing.add_row(one_line(system), *(_figure(compared, system, key, name) for key in keys))
    return listing


def _ranked(compared: SideBySide) -> list[str]:
    """Order the systems by their run's main metric, the best first."""
    return sorted(
        compared.tables,
        key=lambda system: (
            sum(one.rank for one in compared.tables[system]) / len(compared.tables[system])
        ),
    )


def _figure(compared: SideBySide, system: str, key: str, name: str) -> Text:
    value: SeedMean = compared.value(system, key, name)
    if value.mean is not None and compared.is_count(name):
        return Text(str(value.mean) if value.sd is None else f"{value.mean:.1f} ± {value.sd:.1f}")
    spread = "" if value.sd is None else f" ± {metric_value(value.sd, compared.first.is_share)}"
    return Text(metric_value(value.mean, compared.first.is_share) + spread.removesuffix("%"))


def _bars(
    compared: SideBySide, systems: Sequence[str], keys: Sequence[str], is_share: bool
) -> Table:
    """Draw a bar for each row and system. A share's is full at 100%, any other at the largest."""
    name = compared.first.compared[0]
    sizes = {(k, s): abs(compared.value(s, k).mean or 0) for k in keys for s in systems}
    most = max([*sizes.values(), float(is_share)]) or 1
    bars = table(compared.first.heading, "", name, "", right=[2], keys=2)
    for (key, system), size in sizes.items():
        bars.add_row(
            one_line(key if system == systems[0] else ""),
            one_line(system if len(compared.tables) > 1 else "", "dim"),
            _figure(compared, system, key, name),
            score_bar(size / most, _BAR_CELLS),
        )
    return bars


def _notes(compared: SideBySide) -> Iterator[str]:
    """Say over how many seeds the means are, and where a system could not be measured."""
    numbers = sorted({len(seeds) for seeds in compared.tables.values() if len(seeds) > 1})
    if numbers:
        fewer = f"{numbers[0]} to " if len(numbers) > 1 else ""
        yield f"Mean ± standard deviation over {fewer}{counted(numbers[-1], 'seed')}."
    for one in (one for seeds in compared.tables.values() for one in seeds if one.left_out):
        yield f"{one.system} is not measured on {', '.join(one.left_out)}."
