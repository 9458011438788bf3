"""An evaluator's breakdowns."""

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.plugin.display import one_line, percent, table
from runtally.records.breakdowns import Breakdown, Finding


def finding_headers(breakdown: Breakdown) -> list[str]:
    values = breakdown.findings[0].values if breakdown.findings else {}
    return [breakdown.heading, *values, "cases"]


def finding_cells(finding: Finding) -> list[Text]:
    values = (str(v) if isinstance(v, int) else percent(v) for v in finding.values.values())
    return [one_line(finding.key), *map(Text, values), Text(str(len(finding.positions)))]


def breakdown_report(system: str, breakdown: Breakdown, limit: int) -> RenderableType:
    title = one_line(f"{system}: {breakdown.caption}", "bold") + one_line(
        f" (--of {breakdown.name})"
    )
    if not breakdown.findings:
        return Group(title, "No rows.", "")
    headers = finding_headers(breakdown)
    listing = table(*headers, right=range(1, len(headers)))
    for finding in breakdown.findings[:limit]:
        listing.add_row(*finding_cells(finding))
    left_out = len(breakdown.findings) - limit
    return Group(title, listing, f"and {left_out} more\n" if left_out > 0 else "")
