"""The limits in docs/inputs.md."""

import gzip
import io
import json
import shlex
from pathlib import Path

import pytest
from support import echo_test, write
from support.checklist import suite_file
from support.readers import READERS, conllu, outcome, read, sample, suite

from runtally import InputError
from runtally.evaluators.checklist.suite.suite import read_suite_file
from runtally.evaluators.nal.narsese.matching import same_term
from runtally.evaluators.nal.narsese.parser import parse_term
from runtally.evaluators.nal.reasoners.dialect import all_dialects
from runtally.evaluators.rover.formats.brat import read_brat
from runtally.evaluators.ud.reading import sources
from runtally.plugin.files import text

_HUNDRED = {"x": [str(number) for number in range(100)]}


def tags(number):
    return " ".join(f"{{x{n}}}" for n in range(number))


@pytest.mark.parametrize("name", [name for name in READERS if not name.startswith("doc.")])
def test_a_huge_file_is_refused_unread(name):
    most = (
        16 << 20 if name.endswith((".hjson", ".nal")) else 8 << 30 if "conllu" in name else 2 << 30
    )
    with Path(name).open("wb") as file:
        file.truncate(most + 1)
    with pytest.raises(InputError, match=f"{name}: is larger than the limit"):
        READERS[name](Path(name).absolute())


@pytest.mark.parametrize("reader", [text.read_bytes, text.hash_file, conllu])
def test_a_device_without_end_is_refused(reader):
    with pytest.raises(InputError, match="/dev/zero: is a device"):
        reader(Path("/dev/zero"))


def test_a_huge_file_is_not_hashed():
    with Path("weights").open("wb") as file:
        file.truncate((64 << 30) + 1)
    with pytest.raises(InputError, match="weights: is larger than the limit of 64 GiB"):
        text.hash_file(Path("weights"))


def test_a_stream_is_read_up_to_the_limit():
    assert len(text.read_stream(io.BytesIO(bytes(3 << 20)), "stdin", 3 << 20)) == 3 << 20
    with pytest.raises(InputError, match="stdin: is larger than the limit of 3 MiB"):
        text.read_stream(io.BytesIO(bytes((3 << 20) + 1)), "stdin", 3 << 20)


@pytest.mark.parametrize(
    ("unit", "times", "message"),
    [
        (b"\n", 8, "a sentence of over 64 MiB or 1,000,000 lines"),
        (b"x", 66, "a line of over 64 MiB"),
    ],
)
def test_a_gzip_bomb(unit, times, message):
    with pytest.raises(InputError, match=message):
        read("system.conllu", gzip.compress(unit * (1 << 20)) * times)


def test_a_gzip_bomb_of_good_sentences(monkeypatch):
    monkeypatch.setattr(sources, "ANY_SHRINKING_BYTES", 1 << 20)
    with pytest.raises(InputError, match="unpacks to more than 100 times its size"):
        read("system.conllu", gzip.compress(sample("system.conllu").encode() * 5000))


def test_conllu_is_bounded_once_it_is_unpacked(monkeypatch):
    monkeypatch.setattr(sources, "MOST_BYTES", 1 << 20)
    with pytest.raises(InputError, match="is larger than the limit of 1 MiB"):
        read("system.conllu", gzip.compress(sample("system.conllu").encode() * 5000))


def test_too_long_a_cell():
    with pytest.raises(InputError, match=r"data\.csv:2: a cell has over 16,777,216 characters"):
        read("data.csv", f"text,label\n{'x' * ((1 << 24) + 1)},positive\n")


def test_huge_numbers_in_conllu_and_brat():
    for old, new, message in [
        ("1-2", "1-999999999", "lacks some of its words"),
        ("1-2", "1-9999999999", "is no id"),
        ("\t3\tdet", "\t9999999999\tdet", "the head is"),
    ]:
        assert message in str(outcome("system.conllu", sample("system.conllu").replace(old, new)))
    found = read_brat(f"T1\tA 0 {'9' * 15}\tx\nT2\tA 0 {'9' * 16}\tx\n", "text", "x.ann")
    kinds = [warning.kind for warning in found.warnings]
    assert kinds == ["unreadable line", "span outside the text"]


@pytest.mark.parametrize("depth", [101, 300, 10_000])
@pytest.mark.parametrize("name", ["suite.hjson", "cases.jsonl", "results.json"])
def test_nesting(name, depth):
    with pytest.raises(InputError, match=f"{name}.*nested too deeply. The limit is 100"):
        read(name, f'{{"success": {"[" * (depth - 1)}{"]" * (depth - 1)}}}')


def test_a_template_at_the_limit_of_nesting_is_filled():
    template = json.loads(f'{"[" * 97}"deep"{"]" * 97}')
    assert suite(suite_file({"template": template, "label": 0}))[1][0][0]["name"] == "deep"


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"template": tags(6)}, "has 1,000,000,000,000 fillings. .*'samples'"),
        ({"template": tags(6), "samples": 10**7 + 1}, "Draw at most 10,000,000"),
        ({"template": tags(19), "samples": 5}, "too many even to draw from"),
        ({"template": tags(5), "samples": 10**7, "across": "x0"}, "up to 1,000,000,000 examples"),
        ({"template": [tags(3)] * 201}, "up to 201,000,000 examples"),
        ({"templates": [tags(3)] * 201}, "up to 201,000,000 examples"),
        ({"template": tags(3), "perturb": "typos", "variants": 200}, "up to 201,000,000 examples"),
        ({"data": ["a"], "perturb": "typos", "variants": 1001}, "'variants' is 1,001"),
        ({"data": ["a"], "perturb": {"kind": "urls_and_handles", "n": 10**9}}, "limit is 1,000"),
        ({"data": ["a"], "perturb": {"kind": "typos", "typos": 101}}, "'typos' is 101"),
        ({"data": ["a"], "perturb": ["case"] * 101}, "has 101 steps"),
        ({"data": ["a"], "samples": 10**20}, "'samples' is"),
        ({"data": "x" * 256}, "cannot be a path"),
    ],
)
def test_too_large_a_test_is_refused_before_any_case_is_made(test, message):
    path = suite_file({"template": "fine", "label": 0}, test | {"label": 0}, lexicons=_HUNDRED)
    with pytest.raises(InputError, match=rf"suite.hjson:\d+: in the test 't2', .*{message}"):
        read_suite_file(Path(path), {})


def test_a_sample_from_the_largest_template_varies_every_tag():
    test = {"template": tags(18), "label": 0, "samples": 20}
    _, results = suite(suite_file(test, lexicons=_HUNDRED))
    columns = zip(*(result["name"].split() for result, _, _ in results), strict=True)
    assert min(len(set(column)) for column in columns) > 10


def test_too_many_tests():
    with pytest.raises(InputError, match="the suite has 10,001 tests"):
        read_suite_file(Path(suite_file(*[{}] * 10_001)), {})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<" * 10_000 + "a" + " --> b>" * 10_000 + ".", "has 80,002 characters"),
        ("{" * 101 + "a" + "}" * 101 + ".", "nested more than 100 deep"),
        (f"(*{',a' * 201}).", "more than 200 words"),
        ("''await: EXE " + "(^" * 4000, "more than 100 operations"),
        ("2147483648", "not a number of cycles"),
    ],
    ids=range(5),
)
def test_too_much_narsese(line, message):
    with pytest.raises(InputError, match=f"babelnar.nal:1: .*{message}"):
        read("babelnar.nal", f"{line}\n{echo_test('a')}")


@pytest.mark.parametrize("dialect", all_dialects().values(), ids=all_dialects())
def test_the_largest_term_is_matched(dialect):
    wide = ",".join(f"${number}" for number in range(200))
    one, other = (f"{'{' * 99}(*,{words}){'}' * 99}" for words in (wide, wide.replace("$", "$v")))
    assert same_term(*(dialect.normalise(parse_term(term)) for term in (one, other)))


def test_a_comparison_that_would_take_for_ever_is_an_error_not_a_failure():
    def compare(size):
        members = ",".join(f"${number}" for number in range(size))
        return same_term(*(parse_term(f"<{{{members}}} --> (*,$0,${n})>") for n in (0, 1)))

    assert not compare(8)
    with pytest.raises(InputError, match="over 200,000 tries"):
        compare(30)


@pytest.mark.parametrize("flood", ["yes", "yes >&2", "cat /dev/zero >&2"])
def test_a_reasoner_that_prints_without_end(bench, flood):
    reasoners = {"flood": {"dialect": "ona", "command": ["sh", "-c", flood]}}
    write("runtally.hjson", json.dumps({"reasoners": reasoners}))
    [result] = bench.cases(bench.run("nal", suite=write("1.nal", echo_test("a"))))
    assert (result.status, "printed more than 64 MiB" in result.message) == ("error", True)


@pytest.mark.parametrize(
    "flood", [f"yes {'y' * 999}", "cat /dev/zero", "cat /dev/zero >&2"], ids=range(3)
)
def test_a_model_that_prints_without_end(bench, flood):
    path = suite_file({"data": ["a"], "label": 0})
    model = f"flood=cmd:sh -c {shlex.quote(flood)}"
    [result] = bench.cases(bench.run("checklist", suite=path, model=model))
    assert (result.status, "printed more than 16 MiB" in result.message) == ("error", True)
