"""The one-line text field that every screen uses."""

from textual.widgets import Input

from runtally.plugin.display import one_line


class LineInput(Input):
    """A field that shows control codes as pictures, and whose cursor does not blink.

    Its text may come from someone else's store, and must not drive the terminal. A blinking
    cursor would send bytes from an idle screen.
    """

    def __init__(self, value: str = "", placeholder: str = "", id: str | None = None) -> None:
        super().__init__(
            value,
            placeholder=one_line(placeholder).plain,
            id=id,
            compact=True,
            select_on_focus=False,
        )
        self.cursor_blink = False

    def validate_value(self, value: str) -> str:
        """Replace control codes in each new value, whether it is set, typed or pasted."""
        return one_line(value).plain
