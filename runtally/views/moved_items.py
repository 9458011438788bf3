"""The items that one system fixed and broke: the commonest kinds, and each one."""

from collections.abc import Sequence
from itertools import islice, zip_longest

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from runtally.plugin.display import one_line, table
from runtally.records.diffs import Pair
from runtally.records.items import ItemSummary, MovedItem

_STYLES = {"fixed": "green", "broken": "red"}


def item_summary_report(pair: Pair, summary: ItemSummary, kinds: int = 5) -> RenderableType:
    """Count a pair's fixed and broken items, and list the commonest `kinds` of each."""
    seeds = f", added up over {len(pair.matches)} seeds" if len(pair.matches) > 1 else ""
    title = one_line(f"{summary.name.capitalize()}, {pair.label}: ", "bold") + Text(
        f"{summary.fixed} fixed and {summary.broken} broken of {summary.compared}{seeds}",
        "not bold",
    )
    listing = table("", "Most often fixed", "", "Most often broken", right=[0, 2], keys=0)
    both = (summary.commonest_fixed.items(), summary.commonest_broken.items())
    for fixed, broken in islice(zip_longest(*both, fillvalue=("", "")), kinds):
        listing.add_row(*map(one_line, (fixed[1], fixed[0], broken[1], broken[0])))
    return Group(title, listing) if listing.rows else title


def moved_items_table(moved: Sequence[MovedItem]) -> Table:
    """Make the table of `runtally diff --items`. Systems are named if there are several pairs."""
    is_mixed = len({(one.base, one.system) for one in moved}) > 1
    listing = table("Case", *["System"] * is_mixed, *moved[0].item, "Change", "Mistake")
    for one in moved:
        listing.add_row(
            one_line(one.case),
            *[one_line(one.system)] * is_mixed,
            *(one_line("-" if value is None else value) for value in one.item.values()),
            Text(one.change, _STYLES[one.change]),
            one_line(one.mistake),
        )
    return listing
