"""What the shell offers for a value. Click offers nothing, not even files, for plain text."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from runtally.cli.surroundings import workbench
from runtally.records.errors import RuntallyError

if TYPE_CHECKING:
    from runtally.browser import Browser

_NEWEST_RUNS = 50


class CompletedText(click.types.StringParamType):
    """One of `choices`, a run if that is what the parameter takes, or else a file."""

    def __init__(self, choices: Sequence[str] = ()) -> None:
        self._choices = choices

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        words = list(self._choices)
        with suppress(RuntallyError):
            if (param.metavar or "").startswith("RUN"):
                words = _run_names(workbench(ctx))
        return offer(words, incomplete) or [CompletionItem(incomplete, type="file")]


def job_names(context: click.Context) -> list[str]:
    with suppress(RuntallyError):
        return [*workbench(context).context().config.section("jobs")]
    return []


def offer(words: Iterable[str], incomplete: str) -> list[CompletionItem]:
    """The shell inserts a word as it is, so one that it would interpret is left out."""
    return [
        CompletionItem(word)
        for word in dict.fromkeys(words)
        if word.startswith(incomplete) and word and all(c.isalnum() or c in "-_." for c in word)
    ]


def _run_names(bench: "Browser") -> list[str]:
    runs = bench.runs(limit=_NEWEST_RUNS)
    return [name for run in runs for name in (str(run.id), run.label)] + ["last"] * bool(runs)
