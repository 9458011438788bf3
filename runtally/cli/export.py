"""`runtally export` and `runtally import`: runs as files."""

from collections import Counter
from pathlib import PurePath

import click

from runtally.cli import output
from runtally.cli.command import Command, json_option
from runtally.cli.surroundings import workbench
from runtally.records.decisions import Imported
from runtally.records.errors import InputError
from runtally.records.export_formats import FORMATS_BY_EXTENSION


@click.command(cls=Command, params=[json_option])
@click.argument("references", metavar="RUN...", nargs=-1, required=True)
@click.option(
    "--format",
    "form",
    metavar="F",
    help="store, json, csv, parquet, junit, markdown, latex or html; brat for a rover run,"
    " babelnar for a nal run. Default: by the extension of --out (.xml is junit), else store.",
)
@click.option("--out", required=True, metavar="PATH", help="Where to write; - is standard output.")
@click.option("--force", is_flag=True, help="Replace files that are there, except inputs.")
def export(
    references: tuple[str, ...], form: str | None, out: str, force: bool, as_json: bool
) -> None:
    """Write runs out as files."""
    if as_json and out == "-":
        hint = "For the runs as JSON, give --format json."
        raise InputError("--json and --out - would both write to standard output", hint=hint)
    form = form or FORMATS_BY_EXTENSION.get(PurePath(out).suffix.lower(), "store")
    output.report(workbench().exported(references, form, out, force), as_json)


@click.command("import", cls=Command, params=[json_option])
@click.argument("file")
@click.option("--label", help="A name by which other commands find the run.")
@click.option("--note", help="Any words to keep with it.")
def import_(file: str, label: str | None, note: str | None, as_json: bool) -> None:
    """Merge an exported store's runs and decisions, or record BabelNAR's results as a run."""
    from runtally.views.runs import runs_table

    bench = workbench()
    before = set(bench.run_ids(""))
    imported = bench.merge(file, label=label, note=note)
    found = list(imported.runs)
    new = [run for run in found if run.id not in before]
    output.warn(warning for run in new for warning in run.warnings)
    if as_json:
        output.print_json([run.to_json() | {"new": run in new} for run in found])
    else:
        output.show(runs_table(found))
        if len(new) < len(found):
            output.tell(f"{len(found) - len(new)} of {len(found)} had been imported before.")
    if imported.decisions:
        output.tell(_decisions_added(imported))


def _decisions_added(imported: Imported) -> str:
    """Say whose decisions an import added, and how many of them conflict."""
    from runtally.plugin.display import counted

    authors = Counter(decision.author for decision in imported.decisions)
    added = ", ".join(f"{counted(n, 'decision')} by {name}" for name, n in authors.most_common())
    if not (conflicts := len(imported.conflicts)):
        return f"Added {added}, with no conflict."
    return (
        f"Added {added}. {conflicts} conflict{'s' * (conflicts == 1)} with someone else's, so"
        " neither applies: 'runtally ties RUN --queue conflicts' lists them."
    )
