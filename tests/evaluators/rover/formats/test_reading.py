import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli
from support.brat import ann, corpus, counts_of, save, words_in

from runtally import InputError
from runtally.evaluators.rover.formats.brat import read_brat, write_brat
from runtally.evaluators.rover.formats.spans import Span, span_of
from runtally.evaluators.rover.formats.whitespace import all_split_at_lines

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
    assert "all but 1 of the spans would fit if they count UTF-16 units" in read.warnings[0].message
    assert read.spans[1].words(TEXT) == "nna."


def shifted(content, to_start, to_end):
    return re.sub(r"(\d+) (\d+)", lambda m: f"{int(m[1]) + to_start} {int(m[2]) + to_end}", content)


@pytest.mark.parametrize("shift", [(0, -1), (1, 1), (1, 0)])
@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n")])
def test_inclusive_ends_and_counting_from_one_are_repaired(bench, text, shift):
    entities = [*ENTITIES, "FACE 🎉", "VERB 16 20;29 33"]
    inputs = corpus(TEXT, a=shifted(ann(TEXT, entities), *shift))
    save("texts/doc.txt", text)
    save(
        "gold/doc.ann",
        ann(text, entities if text == TEXT else [*entities[:-1], "VERB 17 21;30 34"]),
    )
    done = bench.tool("rover", "score", gold="gold", **inputs)
    assert (done["systems"]["a"]["all"]["tp"], done["systems"]["a"]["all"]["f1"]) == (6, 1)
    assert "They were repaired" in done["warnings"][0]


@pytest.mark.parametrize(
    "right", ["T2\tPER 0 3\tZoë\n", "T2\tPER 0 3\tZoë \n", "T2\tX 16 20\tOslo\n"]
)
def test_one_inclusive_end_does_not_move_the_spans_that_are_right(right):
    read = read_brat("T1\tPER 8 11\tAnna\n" + right, "Zoë met Anna at Oslo", "x.ann")
    assert any("The end looks inclusive" in note.message for note in read.warnings)
    assert Span(8, 11, "PER") in read.spans


def test_inclusive_ends_are_refused_where_there_is_no_text_to_repair_them_by(bench):
    corpus(TEXT, gold=CLEAN, a=shifted(CLEAN, 0, -1))
    with pytest.raises(InputError, match="a: has inclusive ends") as refusal:
        bench.tool("rover", "score", gold="gold", systems=["a"])
    assert "--texts" in refusal.value.hint
    assert bench.tool("rover", "score", gold="a", systems=["a"])["systems"]["a"]["all"]["f1"] == 1


PROTEINS = "Loss of KRX2 blocks growth."
A1, A2 = "T1\tProtein 8 12\tKRX2", "T2\tRegulation 13 19\tblocks\n"


def test_a1_and_a2_files_are_one_annotation_and_are_stored(bench):
    inputs = corpus(PROTEINS, gold=f"{A1}\n{A2}", a=None, b=None)
    for system, encoding in (("a", "utf-8"), ("b", "utf-16")):
        save(f"{system}/doc.a1", A1.encode(encoding))
        save(f"{system}/doc.a2", A2.encode("utf-8-sig"))
    assert bench.tool("rover", "score", gold="gold", **inputs)["systems"]["a"]["all"]["f1"] == 1
    assert bench.tool("rover", "convert", source="a", texts="texts", out="c")["entities"] == 2
    run = bench.run("rover", **inputs, gold="gold")
    assert counts_of(run, "b", "exact.F1") == [2, 0, 0]
    Path("a/doc.a2").unlink()
    bench.export(run, format="brat", out="out")
    assert words_in("out/doc.ann") == ["Protein KRX2", "Regulation blocks"]


@pytest.mark.parametrize("holder", ["texts", "gold"])
def test_a_submitted_a2_is_read_with_the_given_a1(bench, holder):
    inputs = corpus(PROTEINS, a=None, whole=None)
    save(f"{holder}/doc.a1", A1)
    save("gold/doc.a2", A2)
    save("a/doc.a2", A2)
    save("whole/doc.a2", f"{A1}\n{A2}")
    done = bench.tool("rover", "score", gold="gold", **inputs)
    assert [(t["all"]["tp"], t["all"]["f1"]) for t in done["systems"].values()] == [(2, 1)] * 2
    assert "a/doc.a2: has no .a1 beside it" in done["warnings"][-1]


def test_an_ann_file_is_read_instead_of_its_parts_with_a_warning(bench):
    inputs = corpus(PROTEINS, gold=A1, a=A1)
    save("a/doc.a1", A1)
    done = bench.tool("rover", "score", gold="gold", **inputs)
    assert done["systems"]["a"]["all"]["f1"] == 1
    assert "a/doc.a1: was ignored" in done["warnings"][0]


def test_a_bad_a2_is_named_and_can_be_passed_over(bench):
    inputs = corpus(PROTEINS, a=A1, b=None)
    save("b/doc.a1", A1)
    save("b/doc.a2", b"\n\xff")
    with pytest.raises(InputError, match=r"b/doc.a2:2: is not valid"):
        bench.run("rover", **inputs)
    run = bench.run("rover", **inputs, keep_going=True)
    assert {result.system for result in bench.cases(run, status="error")} == {"b"}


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
    assert (list(read.spans), len(content.splitlines())) == (split, len(split))
    assert {note.kind for note in read.warnings} <= {"unchecked offsets"}


@given(st.lists(st.sampled_from([*"T1 \t;\n0945R#x", "T1\tA ", "9" * 30]), max_size=30))
def test_no_content_gives_a_traceback(pieces):
    try:
        read = read_brat("".join(pieces), TEXT, "x.ann")
    except InputError as refusal:
        assert refusal.where.startswith("x.ann:")
    else:
        assert all(0 <= span.start < span.end <= len(TEXT) for span in read.spans)


def test_an_event_in_an_a2_keeps_its_argument_from_the_a1(bench):
    inputs = corpus(PROTEINS, a=None, b=None)
    for system in "ab":
        save(f"{system}/doc.a1", A1)
        save(f"{system}/doc.a2", A2 + "E1\tRegulation:T2 Cause:T1\n")
    bench.run("rover", **inputs, out="out")
    assert "E1\tRegulation:T2 Cause:T1\n" in Path("out/doc.ann").read_text()


def test_a_warning_about_an_a2_names_that_file_and_its_own_line(bench):
    inputs = corpus(PROTEINS, a=None)
    save("a/doc.a1", A1)
    save("a/doc.a2", A2 + "T3\tProcess 20 26\tdeaths\n")
    (finding,) = bench.tool("rover", "check", **inputs)["findings"]
    assert re.match(r"\S*a/doc.a2:2: the text column says 'deaths'", finding)


def test_the_co_and_rel_files_that_brat_would_read_get_a_warning(bench):
    inputs = corpus(PROTEINS, gold=None, a=None)
    for path in ("gold/doc.a1", "gold/doc.co", "a/doc.a1", "a/doc.rel"):
        save(path, A1)
    unread = [told.split(":")[0] for told in bench.run("rover", **inputs, gold="gold").warnings]
    assert [Path(path).parts[-2:] for path in unread[:2]] == [("a", "doc.rel"), ("gold", "doc.co")]
    (finding,) = bench.tool("rover", "check", **inputs)["findings"]
    assert "a/doc.rel: was not read" in finding


def test_a_file_of_many_blocks_loses_no_line_and_numbers_them_all():
    lines = [f"T{n}\tA {2 * n} {2 * n + 1}\tx" for n in range(12_000)]
    read = read_brat("\n".join([*lines, "nonsense"]), "x " * 12_000, "x.ann")
    assert [span.start for span in read.spans] == list(range(0, 24_000, 2))
    assert [warning.where for warning in read.warnings] == ["x.ann:12001"]
