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
    """A text parameter that the shell completes with its choices, a run's name, or a file."""

    def __init__(self, choices: Sequence[str] = ()) -> None:
        self._choices = choices

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        """Offer the runs if the parameter's metavar is RUN, else its choices, else files."""
        words = list(self._choices)
        with suppress(RuntallyError):
            if (param.metavar or "").startswith("RUN"):
                words = _run_names(workbench(ctx))
        return offer(words, incomplete) or [CompletionItem(incomplete, type="file")]


def job_names(context: click.Context) -> list[str]:
    """List the configuration's jobs, or none if it cannot be read."""
    with suppress(RuntallyError):
        return [*workbench(context).context().config.section("jobs")]
    return []


def offer(words: Iterable[str], incomplete: str) -> list[CompletionItem]:
    """Offer the words that begin with `incomplete`.

    The shell inserts a word as it is, so any with a character that it would interpret is left out.
    """
    return [
        CompletionItem(word)
        for word in dict.fromkeys(words)
        if word.startswith(incomplete) and word and all(c.isalnum() or c in "-_." for c in word)
    ]


def _run_names(bench: "Browser") -> list[str]:
    runs = bench.runs(limit=_NEWEST_RUNS)
    return [name for run in runs for name in (str(run.id), run.label)] + ["last"] * bool(runs)
