"""The tables of `runtally breakdown`."""

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.plugin.display import metric_value, one_line, table
from runtally.records.breakdowns import Breakdown, Finding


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


def breakdown_report(system: str, breakdown: Breakdown, limit: int) -> RenderableType:
    """Show the first `limit` rows of one of a system's breakdowns, under its caption."""
    title = one_line(f"{system}: {breakdown.caption}", "bold") + one_line(
        f" (--of {breakdown.name})"
    )
    if not breakdown.findings:
        return Group(title, "No rows.", "")
    headers = finding_headers(breakdown)
    listing = table(*headers, right=range(1, len(headers)))
    for finding in breakdown.findings[:limit]:
        listing.add_row(*finding_cells(breakdown, finding))
    left_out = len(breakdown.findings) - limit
    return Group(title, listing, f"and {left_out} more\n" if left_out > 0 else "")
