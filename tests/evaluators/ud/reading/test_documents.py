"""The tag `document`, which comes from the gold's `# newdoc` lines."""

import pytest
from support import write
from support.conllu_pairs import conllu

from runtally.evaluators.ud.reading import sources
from runtally.evaluators.ud.scores import comparison

SENTENCE = conllu("1 newdoc newdoc X _ 0 root")
# Each sentence's comments, and its document.
DOCUMENTS = [
    ("", "news#1"),
    ("# newdoc id = первый, a=b \n# sent_id = 2\n", "первый, a=b"),
    ("# text = # newdoc\n# newdocument\n", "первый, a=b"),
    ("# newpar\n# newdoc\n", "news#3"),
    ("", "news#3"),
    ("#newdoc id=4\n# newdoc title = Four\n", "4"),
    ("# newdoc\n# newdoc_id = five\n", "five"),
    ("# newdoc id =\n", "news#6"),
]


def documents(bench, run):
    return [result.case.tags.get("document") for result in bench.cases(run)]


@pytest.mark.parametrize("piece_bytes", [30, 1 << 20])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_sentences_are_tagged_with_their_documents(bench, monkeypatch, piece_bytes, line_end):
    monkeypatch.setattr(sources, "PIECE_BYTES", piece_bytes)
    monkeypatch.setattr(comparison, "STRETCH_ROWS", 3)
    text = "".join(comments + SENTENCE for comments, _ in DOCUMENTS).replace("\n", line_end)
    output = write("x.conllu", SENTENCE * len(DOCUMENTS))
    run = bench.run("ud", gold=write("news.conllu", text), systems=output)
    assert documents(bench, run) == [document for _, document in DOCUMENTS]


def test_only_gold_files_with_newdoc_have_documents(bench):
    for genre, comment in {"a": "# newdoc\n", "b": "", "c": "# newdoc\n"}.items():
        write(f"gold/{genre}.conllu", comment + SENTENCE)
        write(f"parser/{genre}.conllu", "# newdoc id = x\n" + SENTENCE)
    assert documents(bench, bench.run("ud", gold="gold", systems="parser")) == ["a#1", None, "c#1"]
