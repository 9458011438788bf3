"""Cutting a text short without leaving half of a figure."""

from rich.text import Text


def shortened(text: Text, width: int) -> Text:
    """Return a copy that is at most `width` cells wide. It is cut between words if it has any."""
    cut = Text.assemble(text)
    if cut.cell_len > width:
        cut.truncate(width)
        if (space := cut.plain.rstrip().rfind(" ")) > 0:
            return cut[:space] + Text("…")
        cut = Text.assemble(text)
        cut.truncate(width, overflow="ellipsis")
    return cut
