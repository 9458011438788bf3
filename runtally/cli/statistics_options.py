"""The options with which `diff`, `table` and `curve` are told what varies by chance."""

import click

seeds_option = click.Option(
    ["--seeds/--no-seeds"],
    default=None,
    help="Systems named base/seed1, base/seed2, ... are one configuration. --seeds also takes"
    " base-s3 and base_run3 for seeds; --no-seeds takes every system by itself.",
)
unit_option = click.Option(
    ["--unit"],
    multiple=True,
    metavar="TAG|case",
    help="Take this tag's values, or single cases, as drawn by chance. May be repeated."
    " Default: the cases that belong together, such as a document's.",
)
average_option = click.Option(
    ["--average"],
    type=click.Choice(["micro", "macro"]),
    help="Pool the groups' counts, or average their scores. Default: as the metric does.",
)
