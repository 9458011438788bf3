"""Writing the reference as a BRAT folder: each .ann, with its text beside it."""

import os
from collections import defaultdict
from pathlib import Path

from runtally.evaluators.rover.corpus.files import CORPUS_RECORD, Corpus, stored_corpus
from runtally.evaluators.rover.corpus.listing import list_files
from runtally.evaluators.rover.voting.vote import CorpusVote
from runtally.plugin import Context, InputError, Options, RunView, ToolOutput, digest
from runtally.plugin.display import counted
from runtally.plugin.files.outputs import check_targets, has_content, write_files
from runtally.plugin.files.text import read_bytes

# The key, in a run's record of its corpus, of the folder that `--out` named.
WRITTEN_TO = "written to"
_NAMES_SHOWN = 10


def check_out(corpus: Corpus, out: Path, *, force: bool) -> None:
    """Raise `InputError` if writing to `out` would harm an input, or any file without `force`."""
    targets = [out / f"{sources.name}.ann" for sources in corpus.documents]
    check_targets(
        [*targets, *_text_copies(corpus, out)],
        [Path(file.path) for file in corpus.inputs()],
        force=force,
    )
    # Even a new file there would pass for that system's own, the next time.
    for folder in filter(None, (*corpus.folders.values(), corpus.gold_folder)):
        if os.path.realpath(folder) == os.path.realpath(out):
            raise InputError(
                "holds an input's annotations", where=out, hint="Choose another --out."
            )


def write_reference(
    vote: CorpusVote, out: Path, context: Context, *, force: bool
) -> tuple[int, list[str]]:
    """Write each document's reference to a folder, and with `force` remove those that are gone.

    Returns:
        How many documents have a reference, and warnings about the folder's other .ann files.
    """
    made = {out / f"{s.document.name}.ann": vote.reference_file(s) for s in vote.states}
    files = {path: content for path, content in made.items() if content is not None}
    write_files(files | _text_copies(vote.corpus, out))
    for stale in made.keys() - files.keys():
        stale.unlink(missing_ok=True)  # Left by an earlier run, it would pass for this one's.
    return len(files), _clear_others(vote.corpus, out, context, force=force)


def _clear_others(corpus: Corpus, out: Path, context: Context, *, force: bool) -> list[str]:
    """Report the .ann files in `out` that are no part of this reference.

    With `force`, those of documents that are gone are removed, with their copies of the text.
    Anything else may be the user's own work, and stays.
    """
    folders = filter(None, (*corpus.folders.values(), corpus.gold_folder))
    found = list_files(out, ".ann", set(map(os.path.realpath, folders))) if out.is_dir() else {}
    names = {sources.name for sources in corpus.documents}
    others = {name: path for name, path in sorted(found.items()) if name not in names}
    removed = []
    if others and force:
        earlier, inputs = _earlier_documents(corpus, out, context)
        for name in sorted(others.keys() & earlier.keys()):
            annotations, text = others[name], out / f"{name}.txt"
            is_copy = text.is_file() and digest(read_bytes(text)) in earlier[name]
            if (is_copy or not text.exists()) and os.path.realpath(annotations) not in inputs:
                others.pop(name).unlink()
                removed.append(name)
                if is_copy and os.path.realpath(text) not in inputs:
                    text.unlink()
    why = "no run in this store is known to have written them" if force else "there is no --force"
    messages = (
        (f"documents that are gone were removed from {out}", removed),
        (f"{out} has other documents' .ann files, which stay since {why}", list(others)),
    )
    return [
        f"{message}: {', '.join(listed[:_NAMES_SHOWN])}{', ...' * (len(listed) > _NAMES_SHOWN)}"
        for message, listed in messages
        if listed
    ]


def _earlier_documents(
    corpus: Corpus, out: Path, context: Context
) -> tuple[dict[str, set[str]], set[str]]:
    """Look through the store's runs.

    Returns:
        The digests of the texts, by name, of the runs that had this folder of texts or wrote to
        `out`; and the real path of every run's every input.
    """
    first = corpus.documents[0]
    assert first.text and context.read_all_records
    root = _texts_folder(first.name, first.text.path)
    texts, inputs = defaultdict(set), {file.path for file in corpus.inputs()}
    for record in context.read_all_records(CORPUS_RECORD):
        for stored in record["documents"]:
            path, text_digest = stored["text"]
            files = filter(None, (stored["text"], stored["gold"], *stored["answers"].values()))
            inputs.update(part for file in files for part in file[::2])
            if record.get(WRITTEN_TO) == str(out) or _texts_folder(stored["name"], path) == root:
                texts[stored["name"]].add(text_digest)
    return texts, set(map(os.path.realpath, inputs))


def _texts_folder(name: str, path: str) -> Path:
    """Return the folder of texts, given one document's name and path."""
    return Path(path).parents[name.count("/")]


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
    written, about_files = write_reference(vote, out, context, force=force)
    still_open, total = vote.ties()
    decisions = vote.count_applied()
    entities = sum(len(vote.reference(state) or ()) for state in vote.states)
    links = sum(len(vote.links(state).links) for state in vote.states)
    also = f" and {counted(links, 'link')}" if links else ""
    fate = "left out" if options["ties"] == "omit" else "left as the vote has them"
    summary = (
        f"Wrote {counted(written, 'document')} with {counted(entities, 'span')}{also} to {out},"
        f" by the {options['vote']} vote, applying {counted(decisions, 'decision')}.\n"
        f"{still_open} of {counted(total, 'tie')}"
        f" remain open{f', and were {fate}' if still_open else ''}.\n"
    )
    data = {"out": str(out), "documents": written, "entities": entities, "decisions": decisions}
    warnings = vote.warnings() + about_files
    data |= {"links": links, "ties": {"open": still_open, "total": total}, "warnings": warnings}
    return ToolOutput(summary, data, warnings)


def _text_copies(corpus: Corpus, out: Path) -> dict[Path, bytes]:
    """Return the texts that `out` lacks, by the path to write each to.

    There are none if `out` lies in the folder of texts, where copies would be documents of the next
    run.
    """
    texts = {s.name: s.text for s in corpus.documents if s.text}
    name, file = next(iter(texts.items()))
    if out.resolve().is_relative_to(_texts_folder(name, file.path).resolve()):
        return {}
    copies = {out / f"{name}.txt": file.content.data for name, file in texts.items()}
    return {path: data for path, data in copies.items() if not has_content(path, data)}
