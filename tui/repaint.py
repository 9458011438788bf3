"""Sending the terminal only the cells that changed.

Textual repaints whole lines of a widget, and spells out both colours around every stretch of text,
so a list that scrolls by one row costs several kilobytes. `Repainter` remembers what the terminal
shows, and rewrites each frame as its difference from that.
"""

import re
import sys
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len
from textual.drivers.linux_driver import LinuxDriver

# A frame is made of moves to a row and a column, each followed by text and its styles.
_MOVE = re.compile(r"\x1b\[(\d+);(\d+)H")
_STYLE = re.compile(r"\x1b\[([\d;]*)m")
_CODE = re.compile(r"[34]8;5;\d+|[34]8;2;\d+;\d+;\d+|\d+")
_OTHER_CONTROL = re.compile(r"\x1b(?!\[\d+;\d+H|\[[\d;]*m)|[\x00-\x09\x0b-\x1a]")
# These only tell the terminal where a frame begins and ends.
_FRAME_MARKS = ("\x1b[?2026h", "\x1b[?2026l")
# Underlining, reversing, striking and overlining, which show on a space too.
_SEEN_ON_SPACE = {"4", "7", "9", "21", "53"}


class _Pen(NamedTuple):
    """A style, as the terminal's codes. A space has no `attributes` or `colour`: any will do."""

    attributes: tuple[str, ...] | None
    colour: str | None
    background: str


_PLAIN = _Pen((), "39", "49")
_Cell = tuple[str, _Pen]


class Repainter:
    """Rewrites what Textual sends, so that the terminal shows the same for fewer bytes."""

    def __init__(self) -> None:
        self._rows: dict[int, dict[int, _Cell]] = {}
        self._pen = _PLAIN
        self._width = self._height = sys.maxsize

    def forget(self) -> None:
        """Assume nothing of what the terminal shows, so that the next frame is sent whole."""
        self._rows = {}

    def resize(self, width: int, height: int) -> None:
        """Note the terminal's new size. Its cells may now be anywhere."""
        self._width, self._height = width, height
        self.forget()

    def rewrite(self, data: str) -> str:
        """Return what to send in place of `data`. Anything but a frame is sent as it is."""
        if data in _FRAME_MARKS:
            return data
        before, *parts = _MOVE.split(data)
        if before or _OTHER_CONTROL.search(data):
            self.forget()
            return data
        sent = []
        for row, column, styled in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            sent += self._paint(int(row), int(column), styled.removesuffix("\n"))
        sent.append(self._take_up(_PLAIN))
        if parts and not parts[-1] and any(sent):  # Where Textual leaves the cursor.
            sent.append(f"\x1b[{parts[-3]};{parts[-2]}H")
        return "".join(sent)

    def _paint(self, row: int, column: int, styled: str) -> list[str]:
        """List the codes and characters that bring one stretch of a row up to date."""
        # A frame for the size before may still come. The terminal would pile it up at its edge.
        if row > self._height:
            return []
        pieces = ["", *_STYLE.split(styled)]
        if not all(map(_is_one_cell, set("".join(pieces[1::2])))):
            # Terminals disagree on the width of such characters, so no cell of the row is sure.
            self._rows.pop(row, None)
            return [self._take_up(_PLAIN), f"\x1b[{row};{column}H", styled]
        shown, sent = self._rows.setdefault(row, {}), []
        cursor = None
        for codes, text in zip(pieces[::2], pieces[1::2], strict=True):
            pen, space = _pens(codes)
            for character in text:
                cell = (character, space if character == " " else pen)
                if shown.get(column) != cell and column <= self._width:
                    shown[column] = cell
                    if cursor is None:
                        sent.append(f"\x1b[{row};{column}H")
                    elif cursor != column:
                        sent.append(f"\x1b[{column - cursor}C")
                    sent.append(self._take_up(cell[1]) + character)
                    cursor = column + 1
                column += 1
        return sent

    def _take_up(self, wanted: _Pen) -> str:
        """Return the shortest codes that change the terminal's style to `wanted`."""
        self._pen, codes = _change(self._pen, wanted)
        return codes


def sparing_driver(repainter: Repainter) -> type[LinuxDriver]:
    """Make a class of terminal driver for Textual, whose output goes through `repainter`."""

    class SparingDriver(LinuxDriver):
        def write(self, data: str) -> None:
            if sent := repainter.rewrite(data):
                super().write(sent)

    return SparingDriver


@lru_cache(maxsize=4096)
def _is_one_cell(character: str) -> bool:
    return cell_len(character) == 1


@lru_cache(maxsize=1024)
def _pens(codes: str) -> tuple[_Pen, _Pen]:
    """Read a style's codes, which Textual always gives in full: for text, and for a space."""
    attributes, colour, background = [], _PLAIN.colour, _PLAIN.background
    for code in _CODE.findall(codes):
        first = int(code.partition(";")[0])
        if 30 <= first <= 39 or 90 <= first <= 97:
            colour = code
        elif 40 <= first <= 49 or 100 <= first <= 107:
            background = code
        elif first:
            attributes.append(code)
    pen = _Pen(tuple(attributes), colour, background)
    return pen, _Pen(None, None, background) if _SEEN_ON_SPACE.isdisjoint(attributes) else pen


@lru_cache(maxsize=4096)
def _change(held: _Pen, wanted: _Pen) -> tuple[_Pen, str]:
    """Return the pen that draws like `wanted`, and the codes that lead to it from `held`."""
    attributes = wanted.attributes
    if attributes is None:
        kept = held.attributes or ()
        attributes = kept if _SEEN_ON_SPACE.isdisjoint(kept) else ()
    pen, codes = _Pen(attributes, wanted.colour or held.colour, wanted.background), []
    if not set(held.attributes or ()) <= set(attributes):
        held, codes = _PLAIN, ["0"]
    codes += [code for code in attributes if code not in (held.attributes or ())]
    codes += [str(new) for old, new in zip(held[1:], pen[1:], strict=True) if new != old]
    return pen, f"\x1b[{';'.join(codes)}m" if codes else ""
