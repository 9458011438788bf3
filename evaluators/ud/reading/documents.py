"""Reads the comments that name sentences (`# sent_id`) and open documents (`# newdoc`)."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from runtally.evaluators.ud.reading.blocks import Block

# The standard has `# newdoc` and `# newdoc id = X`. Some treebanks write `# newdoc_id = X`.
_NEWDOC = re.compile(rb"\n[ \t]*#[ \t]*newdoc(?:[ \t_]+id)?(?![^\s=])(?:[ \t]*=(.*))?")
_SENT_ID = re.compile(rb"\n#[ \t]*sent_id[ \t]*[= \t](.*)")


def find_sentence_ids(block: Block) -> Iterator[tuple[int, str]]:
    """Yield each `# sent_id` comment's sentence, counted in the block, and the id."""
    comments = list(_SENT_ID.finditer(b"\n" + block.data))
    starts = [comment.start() for comment in comments]
    sentences = np.searchsorted(block.sentence_bytes, starts, side="right") - 1
    return zip(sentences.tolist(), (c[1].decode().strip() for c in comments), strict=True)


def find_newdocs(block: Block) -> Iterator[tuple[int, str]]:
    """Yield each `# newdoc` comment's sentence, counted in the block, and its id or ""."""
    if b"newdoc" in block.data:
        for comment in _NEWDOC.finditer(b"\n" + block.data):
            sentence = np.searchsorted(block.sentence_bytes, comment.start(), side="right") - 1
            yield int(sentence), (comment[1] or b"").decode().strip()


def name_documents(newdocs: Mapping[int, str], sentences: range, genre: str) -> list[str]:
    """Name the document of each of some sentences.

    A document with no id is named by its genre and its number in the file, such as `news#2`, so
    that it is not taken for another file's. Any sentences before the first comment are one too.

    Args:
        newdocs: The id, or "", by the index of each sentence that has a `# newdoc`, in order.
        sentences: Indexes in the file.
        genre: The file's name in the run.
    """
    ids = {0: "", **newdocs}
    starts = list(ids)
    numbers = np.searchsorted(starts, sentences, side="right").tolist()
    return [ids[starts[number - 1]] or f"{genre}#{number}" for number in numbers]
