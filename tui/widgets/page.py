"""A scrolling page of text."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll


class Page(VerticalScroll):
    """A box that scrolls with the same keys as a table."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "scroll_down", "Down", show=False, id="down"),
        Binding("up,k", "scroll_up", "Up", show=False, id="up"),
        Binding("home,g", "scroll_home", "Top", show=False, id="first"),
        Binding("end,G", "scroll_end", "Bottom", show=False, id="last"),
    ]
