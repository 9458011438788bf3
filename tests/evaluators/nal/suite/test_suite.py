from pathlib import Path

import pytest
from support import echo_test, write

from runtally import InputError
from runtally.evaluators.nal.suite.loading import gather_tests
from runtally.evaluators.nal.suite.selection import select_tests


@pytest.fixture
def gather(bench):
    return lambda *suite: gather_tests(suite, bench.context(), keep_going=False)


def test_files_folders_and_hjson_mix_and_each_script_runs_once(gather):
    for name in ("s/2.10", "s/deep/2.9", "s/nal7.1", "s/.hidden", "loose", "a/same", "b/same"):
        write(f"{name}.nal", echo_test("a"))
    write("s/ignored.hjson", "not a test")
    write("c/2.9.hjson", 'preludeNAL: {file: "..\\\\s\\\\deep\\\\2.9.nal"}\nshortFloatEpoch: 0.01')
    write("c/3.0.hjson", "preludeNAL: {text: \"''await: IN a.\"}")
    tests = gather("s", "loose.nal", "c/2.9.hjson", "c/3.0", "a", "b", "s/2.10.nal")
    assert [(test.id, test.group, test.fault) for test in tests] == [
        *[("2.9", "NAL-2", ""), ("2.10", "NAL-2", ""), ("3.0", "NAL-3", "")],
        *[("nal7.1", "NAL-7", ""), ("a/same", "other", ""), ("b/same", "other", "")],
        ("loose", "other", ""),
    ]
    assert str(tests[0].tolerance) == "0.01"


def test_missing_paths_are_reported_together_unless_told_to_keep_going(bench, gather):
    Path("empty").mkdir()
    with pytest.raises(InputError, match=r"(?s)2 faults.*gone.nal: does not exist.*no \.nal file"):
        gather("gone.nal", "empty")
    (test,) = gather_tests(["gone.nal"], bench.context(), keep_going=True)
    assert "does not exist" in test.fault


def test_a_bad_file_is_a_test_with_a_fault(gather):
    Path("latin.nal").write_bytes(b"' fine\n' caf\xe9\n")
    write("lost.hjson", "preludeNAL: {\n  file: gone.nal\n}")
    latin, lost = gather("latin.nal", "lost.hjson")
    assert "latin.nal:2: is not valid UTF-8" in latin.fault
    assert "lost.hjson:2: names" in lost.fault


def test_only_meaning_changes_the_fingerprint(gather):
    plain = echo_test("鸟")
    write("0.nal", plain)
    Path("1.nal").write_bytes(plain.replace("\n", "  \r\n\r\n").encode("utf-8-sig"))
    Path("2.nal").write_bytes(
        ("' note\n''sleep: 1s\n" + plain).replace("\n", "\r").encode("utf-16")
    )
    write("3.nal", echo_test("other"))
    first, *rest = [test.fingerprint for test in gather(".")]
    assert [fingerprint == first for fingerprint in rest] == [True, True, False]


def test_fingerprints_stay_those_that_stores_hold(gather):
    """They hash the names of a script's classes, so a rename would change every stored test."""
    write("a.nal", "'''VOL 100\n<a --> b>.\n5\n''await: IN\n''save-outputs: x\n''terminate")
    write("b.nal", "<a --> b>.\n''outputMustContain('a')")
    assert [test.fingerprint for test in gather(".")] == ["98087879991d7ad3", "752c5e0810810051"]


@pytest.mark.parametrize(
    ("only", "skip", "ids"),
    [
        (["2.1"], [], "2.1"),
        (["NAL-2.1"], [], "2.1"),
        (["2"], [], "2.1 2.10"),
        (["nal-1", "2.10"], [], "1.2 2.10"),
        (["2.1*"], [], "2.1 2.10"),
        (["DEDUC"], [], "1.2 12.1"),
        (["演绎"], [], "12.1"),
        ([], ["2.1", "NAL-12"], "1.2 2.10"),
        (["NAL-2"], ["analogy"], "2.1"),
    ],
)
def test_selection(gather, only, skip, ids):
    rules = {"1.2": "deduction", "2.1": "as in 1.2", "2.10": "analogy", "12.1": "deduction 演绎"}
    for name, rule in rules.items():
        write(f"{name}.nal", f"' rule: {rule}\n{echo_test('a')}")
    assert " ".join(test.id for test in select_tests(gather("."), only, skip)[0]) == ids


def test_an_id_or_a_group_ends_the_search(gather):
    for name in ("7.6", "nal7.6", "loose"):
        write(f"{name}.nal", f"' rule: another\n{echo_test('a')}")
    found = [
        [test.id for test in select_tests(gather("."), [query], [])[0]]
        for query in ("NAL7.6", "other")
    ]
    assert found == [["nal7.6"], ["loose"]]


def test_a_query_that_finds_nothing_is_never_silent(gather):
    write("2.10.nal", echo_test("a"))
    with pytest.raises(InputError, match=r"no test matches '2\.1'.* levels are NAL-2\."):
        select_tests(gather("."), ["2.1"], [])
    with pytest.raises(InputError, match="every test is skipped"):
        select_tests(gather("."), [], ["2"])
    assert select_tests(gather("."), [], ["2.1"])[1] == ["no test matches '2.1', so it skips none"]
