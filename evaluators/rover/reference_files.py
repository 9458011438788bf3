"""Writing the reference as a BRAT folder: each .ann, with its text beside it."""

import os
from pathlib import Path

from runtally.evaluators.rover.corpus.files import Corpus, stored_corpus
from runtally.evaluators.rover.voting.vote import CorpusVote
from runtally.plugin import Context, InputError, Options, RunView, ToolOutput
from runtally.plugin.display import counted
from runtally.plugin.files.outputs import check_targets, has_content, write_files


def check_out(corpus: Corpus, out: Path, *, force: bool) -> None:
    """Raise `InputError` if writing to `out` would harm an input, or any file without `force`."""
    targets = [out / f"{sources.name}.ann" for sources in corpus.documents]
    check_targets(
        [*targets, *_text_copies(corpus, out)],
        [Path(file.path) for file in corpus.files()],
        force=force,
    )
    # Even a new file there would pass for that system's own, the next time.
    for folder in filter(None, (*corpus.folders.values(), corpus.gold_folder)):
        if os.path.realpath(folder) == os.path.realpath(out):
            raise InputError(
                "holds an input's annotations", where=out, hint="Choose another --out."
            )


def write_reference(vote: CorpusVote, out: Path) -> int:
    """Write each document's reference to a folder, and return how many have one."""
    made = {out / f"{s.document.name}.ann": vote.reference_file(s) for s in vote.states}
    files = {path: content for path, content in made.items() if content is not None}
    write_files(files | _text_copies(vote.corpus, out))
    for stale in made.keys() - files.keys():
        stale.unlink(missing_ok=True)  # Left by an earlier run, it would pass for this one's.
    return len(files)


def export_brat(
    view: RunView, options: Options, context: Context, out: Path, force: bool
) -> ToolOutput:
    """Vote again on a run's stored files with today's decisions, and write the reference.

    Raises:
        InputError: If `check_out` refuses the folder, or it cannot be written.
    """
    corpus = stored_corpus(view)
    check_out(corpus, out, force=force)
    vote = CorpusVote(corpus, options, context)
    written = write_reference(vote, out)
    still_open, total = vote.ties()
    decisions = len({r.decision.uuid for s in vote.states for r in s.choices if s.is_in_force(r)})
    entities = sum(len(vote.reference(state) or ()) for state in vote.states)
    links = sum(len(vote.links(state).links) for state in vote.states)
    also = f" and {counted(links, 'link')}" if links else ""
    fate = "left out" if options["ties"] == "omit" else "given their first reading"
    summary = (
        f"Wrote {counted(written, 'document')} with {counted(entities, 'span')}{also} to {out},"
        f" applying {counted(decisions, 'decision')}.\n{still_open} of {counted(total, 'tie')}"
        f" remain open{f', and were {fate}' if still_open else ''}.\n"
    )
    data = {"out": str(out), "documents": written, "entities": entities, "decisions": decisions}
    warnings = vote.warnings()
    data |= {"links": links, "ties": {"open": still_open, "total": total}, "warnings": warnings}
    return ToolOutput(summary, data, warnings)


def _text_copies(corpus: Corpus, out: Path) -> dict[Path, bytes]:
    """Return the texts that `out` lacks, by the path to write each to.

    There are none if `out` lies in the folder of texts, where copies would be documents of the next
    run.
    """
    texts = {s.name: s.text for s in corpus.documents if s.text}
    name, file = next(iter(texts.items()))
    if out.resolve().is_relative_to(Path(file.path).parents[name.count("/")].resolve()):
        return {}
    copies = {out / f"{name}.txt": file.content.data for name, file in texts.items()}
    return {path: data for path, data in copies.items() if not has_content(path, data)}
