"""The store and the configuration that `--db` and `--config` chose."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from runtally.browser import Browser


def workbench(context: click.Context | None = None) -> "Browser":
    """Return the workbench for the current command, or for `context` while completing one."""
    from runtally.browser import Browser  # Too slow for --help.

    settings = (context or click.get_current_context()).ensure_object(dict)
    return Browser(settings.get("db"), settings.get("config"))
