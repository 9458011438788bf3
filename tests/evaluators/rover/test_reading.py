import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli
from support.brat import ann, corpus, counts_of, save, words_in

from runtally import InputError
from runtally.evaluators.rover.brat import read_brat, write_brat
from runtally.evaluators.rover.spans import Span, span_of
from runtally.evaluators.rover.whitespace import all_split_at_lines

TEXT = "Zoë 🎉 met Anna.\nThey flew to Oslo 🛫 and 北京.\n"
ENTITIES = ["PER Zoë", "PER Anna", "LOC Oslo", "LOC 北京"]
CLEAN = ann(TEXT, ENTITIES)


def counted_in(encoding, width, text=TEXT):
    lines = []
    for number, entity in enumerate(ENTITIES):
        label, words = entity.split()
        start = len(text[: text.index(words)].encode(encoding)) // width
        end = start + len(words.encode(encoding)) // width
        lines.append(f"T{number}\t{label} {start} {end}\t{words}\n")
    return "".join(lines)


@pytest.mark.parametrize(
    ("text", "content", "warning"),
    [
        (TEXT, "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"), None),
        (TEXT, CLEAN.encode("utf-16"), None),
        (TEXT.encode("utf-16"), CLEAN, None),
        (TEXT, CLEAN.replace("\n", " \t\n").rstrip(), None),
        (TEXT, CLEAN.replace("\t", "  "), "spaces, not tabs"),
        (TEXT, CLEAN + "R1\tMet Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes T1\tok\n", None),
        (TEXT, CLEAN + "T9\tPER four\tAnna\n", "doc.ann:5: 'T9.* is not a BRAT line"),
        (TEXT.replace("\n", "\r\n"), CLEAN, "CRLF counts as one character. They were repaired"),
        (TEXT, ann(TEXT.replace("\n", "\r\n"), ENTITIES), "a line end counts as two"),
        ("\ufeff" + TEXT, CLEAN, "byte-order mark is not counted"),
        (TEXT, counted_in("utf-16-le", 2), "UTF-16 units"),
        (TEXT, counted_in("utf-8", 1), "UTF-8 bytes"),
        ("\ufeff" + TEXT.replace("\n", "\r\n"), counted_in("utf-16-le", 2), "mark.*CRLF.*UTF-16"),
        (TEXT, CLEAN.replace("Anna\n", "Anne\n"), "doc.ann:2: the text column says 'Anne'"),
        (TEXT, CLEAN + "T5\tX 5 5\t\nT6\tX 9 900\tx\n", "T5 does not end after its start"),
        (TEXT, "".join(line.rsplit("\t", 1)[0] + "\n" for line in CLEAN.splitlines()), "unseen"),
    ],
)
def test_files_as_people_save_them_give_the_clean_result(bench, text, content, warning):
    inputs = corpus(TEXT, a=content, b=content)
    save("texts/doc.txt", text)
    run = bench.run("rover", **inputs, out="out")
    assert words_in("out/doc.ann") == ENTITIES
    if warning:
        assert re.search(warning, run.warnings[0])
    else:
        assert run.warnings == []


def test_a_miscount_that_does_not_explain_everything_is_named_but_not_repaired():
    content = counted_in("utf-16-le", 2).replace("Zoë\n", "Zoe\n")
    read = read_brat(content, TEXT, "x.ann")
    assert "all but 1 of the spans would fit if they count UTF-16 units" in read.notes[0].message
    assert read.spans[1].words(TEXT) == "nna."


def test_an_inclusive_end_is_named_as_the_likely_cause():
    (note,) = read_brat("T1\tPER 10 13\tAnna\n", TEXT, "x.ann").notes
    assert str(note).startswith("x.ann:1: the text column says 'Anna', but the offsets give 'Ann'")
    assert "inclusive" in note.message


def test_a_span_outside_the_text_has_no_vote_but_is_a_false_positive(bench):
    inputs = corpus(TEXT, gold=CLEAN, a=CLEAN + "T5\tLOC 40 99\tx\n")
    run = bench.run("rover", **inputs, gold="gold")
    assert counts_of(run, "a", "exact.F1") == [4, 1, 0]
    assert counts_of(run, "rover", "exact.F1") == [4, 0, 0]


def test_bad_files_are_reported_together_or_passed_over(bench):
    inputs = corpus(TEXT, a=CLEAN, b="Anna\tB-PER\nmet\tO\n", c="T1\tPER 0 3\tZoë".encode("cp1252"))
    with pytest.raises(
        InputError, match=r"(?s)b/doc.ann:1: is not a BRAT.*c/doc.ann:1: is not valid"
    ):
        bench.run("rover", **inputs)
    run = bench.run("rover", **inputs, keep_going=True)
    assert {result.system for result in bench.cases(run, status="error")} == {"b", "c"}
    checked = cli("rover", "check", "texts", "a", "b", "c")
    assert (checked.returncode, len(checked.stdout.splitlines())) == (1, 2)
    assert cli("rover", "check", "texts", "a").returncode == 0


def test_folders_that_cannot_be_meant_are_refused(bench):
    corpus(TEXT, a=CLEAN, rover=CLEAN)
    save("other/unrelated.ann", "")
    for texts, systems, message in (
        ("a", ["texts"], "holds no .txt file"),
        ("texts", ["a", "nowhere"], "is not a folder"),
        ("texts", ["other"], "no .ann file for any"),
        ("texts", ["rover"], "stands for the vote"),
    ):
        with pytest.raises(InputError, match=message):
            bench.run("rover", texts=texts, systems=systems)


def test_systems_inside_the_folder_of_texts_and_hidden_files_are_not_documents(bench):
    for name in ("doc", "a/doc", "._doc", ".trash/doc"):
        save(f"{name}.txt", TEXT)
    save("a/doc.ann", CLEAN)
    run = bench.run("rover", texts=".", systems=["a"], out="out")
    assert {result.case.tags["document"] for result in bench.cases(run)} == {"doc"}
    assert [path.name for path in sorted(Path("out").iterdir())] == ["doc.ann"]


@given(st.text("ab \t\r\n\x85é🎉", min_size=4, max_size=20), st.data())
def test_what_is_written_reads_back_the_same(text, data):
    bounds = sorted(data.draw(st.sets(st.integers(0, len(text)), min_size=4, max_size=4)))
    spans = [Span(bounds[0], bounds[3], "A"), span_of("B", [tuple(bounds[:2]), tuple(bounds[2:])])]
    content = write_brat(spans, text).decode()
    read = read_brat(content, text, "x.ann")
    split = list(all_split_at_lines(spans, text))
    assert (read.spans, len(content.splitlines())) == (split, len(split))
    assert {note.kind for note in read.notes} <= {"unchecked offsets"}


@given(st.lists(st.sampled_from([*"T1 \t;\n0945R#x", "T1\tA ", "9" * 30]), max_size=30))
def test_no_content_gives_a_traceback(pieces):
    try:
        read = read_brat("".join(pieces), TEXT, "x.ann")
    except InputError as refusal:
        assert refusal.where.startswith("x.ann:")
    else:
        assert all(0 <= span.start < span.end <= len(TEXT) for span in read.spans)
