"""Valid Hjson that does not mean what it seems to is refused, in every kind of file."""

import re
from pathlib import Path

import hjson
import pytest
from support import cli, write
from support.readers import read, sample

from runtally import InputError
from runtally.plugin.files.hjson_file import load_hjson


def suite_with(*lines):
    """The first of these lines is line 6."""
    test = "\n".join(["id: praise", "label: positive", *lines])
    return write("s.hjson", f'labels: ["negative", "positive"]\ntests: [\n{{\n{test}\n}}\n]\n')


def refusal(*arguments):
    done = cli("run", *arguments)
    assert done.returncode == 2
    return " ".join(done.stderr.split())


def test_a_key_without_a_value_does_not_take_the_next_line():
    suite = suite_with('template: "The film was awful."', "name:", "max_fail_rate: 0")
    told = refusal("checklist", suite, "--model", "vader")
    assert "s.hjson:7: the key 'name' has no value" in told
    write("runtally.hjson", "jobs: {\n quick: {\n  evaluator: nal\n  label:\n  only: 1.0\n }\n}")
    assert "runtally.hjson:4: the key 'label' has no value" in refusal("quick")


def test_a_line_of_a_list_is_not_split_into_cases():
    lines = ["What a lovely film", '"Jaws" is a great film', "10, would happily watch again"]
    told = refusal("checklist", suite_with("data: [", *lines, "]"), "--model", "vader")
    assert re.findall(r"s\.hjson:(\d+): .*? would be split", told) == ["8", "9"]


def test_commas_and_comments_do_not_become_text():
    words = ["fill: { adj: [", "good,", "great,", "superb", "] }"]
    suite = suite_with(*words, "template: It was {adj} /* was: awful, horrible */")
    told = refusal("checklist", suite, "--model", "vader")
    named = re.findall(r"s\.hjson:(\d+): the (final comma|comment)", told)
    assert named == [("7", "final comma"), ("8", "final comma"), ("11", "comment")]
    assert "put the whole value in quotes" in told


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: # later\n\nb: 2", ":1: the key 'a' has no value"),
        ("a: 1, 'b':\nc:2", ":1: the key 'b' has no value"),
        ("a: {\n  b:\n}", ":2: the key 'b' has no value"),
        ("a: 1\nb:\n", ":2: the key 'b' has no value"),
        ("a:\nb: [\n  1\n]", ":1: the key 'a' has no value"),
        ("name: praise, max_fail_rate: 0", ":1: the key 'max_fail_rate' would become part"),
        ("a: x,\nb: 5%,", "(?s):1: the final comma.*:2: the final comma"),
        ("a: good/* or fine */", ":1: the comment"),
        ("a: [\n  good,// why\n]", ":2: the comment"),
        ("a: [good, great]\nb: [\n  film\n]", ":1: the closing bracket"),
        ("a: [\n  good, great\n]", ":2: 'good, great' would be one item"),
        ("a: [\n  true, but dull\n]", ":2: .* would be split"),
        ("a: [\n  'Tis fine, isn't it\n]", ":2: .* would be split"),
        ('a: [\n  "Jaws", what a film\n]', ":2: .* would be split"),
        ('a: [\n  "It is ""fine"""\n]', ":2: .* would be split"),
        ("a: [\n  1,500\n]", ":2: '1,500' would be split"),
    ],
)
def test_an_ambiguous_line_is_named(text, message):
    with pytest.raises(InputError, match=message):
        load_hjson(Path(write("a.hjson", text)))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("test.hjson", "description: A test that holds its script", "description:"),
        ("test.hjson", "its script\n", "its script, "),
        ("runtally.hjson", "evaluator: nal", "label: a,\nevaluator: nal"),
    ],
)
def test_other_files_than_suites_are_checked(name, old, new):
    with pytest.raises(InputError, match=rf"{name}:\d+: the (key|final comma)"):
        read(name, sample(name).replace(old, new))


@pytest.mark.parametrize(
    "text",
    [
        "a:\n  '''\n  b: c, # d\n  '''",
        'a:\n  "b: c"\nd:\n  plain words\ne:\n  [\n  ]\nf:\n  {\n  }',
        'a: ["x,", "y # z", true] # why\nb: "c", d: null /* why */',
        "a: [\n  Well, I liked it.\n  Great, thanks!\n  10 out of 10\n  So good :]\n  C# is ok\n]",
        "url: http://host/a#b\nglob: tests/*/a/*/b\nmodel: py:m:f\ntext: It is {x[0]}",
        'a: [{ b: "c" } { b: "d" }]',
    ],
)
def test_plain_hjson_is_read_as_the_library_reads_it(text):
    assert load_hjson(Path(write("a.hjson", text))).data == hjson.loads(text)


def test_babelnars_own_files_load(shared_data):
    paths = sorted((shared_data / "nal").rglob("*.hjson"))
    assert len(paths) > 100
    for path in paths:
        assert load_hjson(path).data.keys() == hjson.loads(path.read_text("utf-8-sig")).keys()
