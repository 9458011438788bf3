"""Printing: data goes to standard output, and progress, warnings and errors to standard error."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from runtally.plugin import ToolOutput
    from runtally.runner.execute import OnProgress

_PIPE_WIDTH = 200
_MOST_WARNINGS = 20
# JSON allows these control codes unescaped, but terminals obey them.
_UNESCAPED_CONTROLS = re.compile("[\x7f-\x9f]")


def _console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    class Piped(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # Rich would exit with the status of a failed gate.

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else _PIPE_WIDTH
    return Piped(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def show(renderable: "RenderableType") -> None:
    """Print a table or other Rich renderable on standard output. A `str` gets no line end."""
    if isinstance(renderable, str):
        from runtally.plugin.display import plain

        # A file or a pipe gets the text exactly; a terminal must not be driven by it.
        on_terminal = sys.stdout.isatty()
        sys.stdout.write(
            plain(renderable.replace("\r\n", "\n")).plain if on_terminal else renderable
        )
        return
    console = _console()
    with console.capture() as captured:
        console.print(renderable, crop=False)  # A line that is too long is the terminal's to wrap.
    # Tables pad their last column, which only gets in the way of a pager or a file.
    sys.stdout.writelines(f"{line.rstrip(' ')}\n" for line in captured.get().split("\n")[:-1])


def drop_output(*streams: TextIO) -> None:
    """Send these streams to the null device, or Python would try to flush them again at exit."""
    for stream in streams:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_json(value: Any) -> None:
    """Print a value as one line of JSON on standard output."""
    # Escapes keep the JSON right where stdout cannot carry every character.
    in_utf8 = sys.stdout.encoding.lower().replace("-", "") == "utf8"
    text = json.dumps(value, ensure_ascii=not in_utf8, allow_nan=False)
    print(_UNESCAPED_CONTROLS.sub(lambda code: f"\\u{ord(code[0]):04x}", text))


def report(result: "ToolOutput", as_json: bool) -> None:
    """Print a tool's warnings, and then its data as JSON or its display."""
    warn(result.warnings)
    if as_json:
        print_json(result.data)
    else:
        show(result.display)


def tell(message: str, label: str = "", style: str = "") -> None:
    """Print a message on standard error, after a `label` such as `error: ` in the Rich `style`."""
    from runtally.plugin.display import plain

    text = plain("") + plain(label, style) + plain(message)
    _console(stderr=True).print(text, soft_wrap=True)


def warn(warnings: Iterable[str]) -> None:
    """Print the first warnings on standard error, and say how many more there are."""
    listed = list(warnings)
    for warning in listed[:_MOST_WARNINGS]:
        tell(warning, "warning: ", "yellow")
    if len(listed) > _MOST_WARNINGS:
        tell(f"and {len(listed) - _MOST_WARNINGS} more, which --json lists", "warning: ", "yellow")


@contextmanager
def progress_bar() -> Iterator["OnProgress | None"]:
    """Show a run's progress on standard error while the block lasts.

    Yields:
        The callback that moves the bar, or None if standard error is not a terminal.
    """
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=_console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task = bar.add_task("Preparing", total=None)

    def update(run_id: int, done: int, total: int | None) -> None:
        bar.update(task, description=f"Run {run_id}", completed=done, total=total)

    with bar:
        yield update
