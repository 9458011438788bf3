"""Frames that are rewritten as their differences must leave the terminal showing the same."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console
from rich.style import Style
from rich.text import Text

from runtally.tui.repaint import Repainter

CONSOLE = Console()
STYLES = ["", "1", "4;31", "7", "1;3;38;5;4;48;5;1", "38;2;1;4;7;48;2;0;0;0", "44", "2;97;100"]
STRETCHES = st.lists(st.tuples(st.sampled_from(STYLES), st.text("ab  █", min_size=1, max_size=4)))
FRAMES = st.lists(st.lists(st.tuples(st.integers(1, 2), st.integers(1, 4), STRETCHES), max_size=3))


def frame(rows):
    """Write (row, column, stretches) as Textual does."""
    return "\n".join(
        f"\x1b[{row};{column}H"
        + "".join(f"\x1b[{s}m{text}\x1b[0m" if s else text for s, text in own)
        for row, column, own in rows
    )


def shown(data):
    """Be a terminal. Rich reads the styles, which are all those since the last reset."""
    cells, codes, row, column = {}, "", 1, 1
    for move, right, style, character in re.findall(
        r"\x1b\[(?:(\d+;\d+)H|(\d+)C|([\d;]+)m)|(.)", data
    ):
        if move:
            row, column = map(int, move.split(";"))
        elif style:
            codes = f"{codes * (style.partition(';')[0] != '0')}\x1b[{style}m"
        elif right:
            column += int(right)
        else:
            look = Text.from_ansi(codes + "x").get_style_at_offset(CONSOLE, 0)
            look = Style(color="default", bgcolor="default") + look
            is_blank = character == " " and not (look.underline or look.reverse)
            cells[row, column] = look.bgcolor if is_blank else (character, str(look))
            column += 1
    return cells


@settings(max_examples=60)
@given(FRAMES)
def test_the_terminal_shows_what_it_would_have(frames):
    repainter, frames = Repainter(), [*map(frame, frames)]
    assert shown("".join(map(repainter.rewrite, frames))) == shown("".join(frames))


def test_only_what_changed_is_sent_until_the_terminal_may_have_changed():
    repainter, line = Repainter(), frame([(3, 1, [("31", "score 41.5")])])
    assert "score" in repainter.rewrite(line)
    assert repainter.rewrite(line + "\x1b[1;1H") == ""
    assert repainter.rewrite(line.replace("41.5", "42.6")) == "\x1b[3;8H\x1b[31m2\x1b[1C6\x1b[39m"
    assert repainter.rewrite("\x1b[2J") == "\x1b[2J"
    assert "score" in repainter.rewrite(line)
    repainter.resize(4, 3)
    assert repainter.rewrite(line + frame([(4, 1, [("", "x")])])) == "\x1b[3;1H\x1b[31mscor\x1b[39m"


def test_a_row_with_wide_or_combining_characters_is_sent_whole_and_so_is_the_next():
    repainter = Repainter()
    for text in ("a 苹果 b", "a 苹果 b", "a e\u0301 b", "a e b"):
        assert text in repainter.rewrite(frame([(1, 1, [("1", text)])]))
