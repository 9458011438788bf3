"""Cutting a text short without leaving half of a figure."""

from rich.text import Text


def shortened(text: Text, width: int) -> Text:
    """Return a copy that is at most `width` cells wide. A word with a digit is not cut in two."""
    cut = Text.assemble(text)
    if cut.cell_len > width:
        cut.truncate(width, overflow="ellipsis")
        kept, _, begun = cut.plain.removesuffix("…").rpartition(" ")
        word = text.plain[len(kept) + 1 :].partition(" ")[0]
        if kept and word != begun and any(map(str.isdigit, word)):
            return cut[: len(kept)] + Text("…")
    return cut
