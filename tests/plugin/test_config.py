from pathlib import Path

import pytest
from support import spelling_files, write

from runtally import InputError, Workbench
from runtally.plugin.files.hjson_file import load_hjson
from runtally.plugin.files.names import default_names, split_name

JOB = """
jobs: {
  nightly: {
    evaluator: spelling
    gold: gold.tsv
    systems: ["one.tsv"]
    %s
  }
}
"""


def test_a_job_is_found_up_the_tree_and_its_paths_start_at_the_file(monkeypatch):
    spelling_files(one={})
    write("runtally.hjson", JOB % "note: from the file")
    Path("below").mkdir()
    monkeypatch.chdir("below")
    run = Workbench().run("nightly")
    assert (run.done, run.label, run.note) == (5, "nightly", "from the file")
    assert Workbench().run("nightly", label="mine").label == "mine"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JOB % "lable: x", r"hjson:7: unknown key 'lable'. Did you mean 'label'\?"),
        (JOB % "enable: false", "Did you mean 'enabled'"),
        (JOB % "enabled: false", "hjson:7: the job 'nightly' is switched off"),
        (JOB % "enabled: False", "Write true or false"),
        (JOB % "jobs: 0", "above 0"),
        (JOB % "case: folded", "Did you mean 'fold'"),
        (JOB % "label: x # why", "hjson:7: the comment would become part of the value"),
        (JOB.replace('["one.tsv"]', "[]") % "", "hjson:6: 'systems' is empty"),
        (JOB.replace('["one.tsv"]', '""') % "", "has an empty value"),
        (JOB % "gold: again", "set twice"),
        (JOB.replace("spelling", "speling") % "", "Did you mean 'spelling'"),
        (JOB.replace("jobs", "job") % "", "hjson:2: unknown key 'job'. Did you mean 'jobs'"),
        (JOB.replace('"', "") % "", "bad hjson"),
        (JOB.replace("nightly", "nightlies") % "", "Did you mean 'nightlies'"),
        ("jobs: nightly", "must be an object"),
        ("jobs: '''", "bad hjson"),
        ("jobs: " + "[" * 5000, "bad hjson"),
        ("[1, 2]", "must hold an object"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_named(bench, text, message):
    write("runtally.hjson", text)
    with pytest.raises(InputError, match=message):
        bench.run("nightly")


def test_a_quoted_value_may_hold_a_hash(bench):
    spelling_files(one={})
    write("runtally.hjson", JOB % 'label: "try #2"')
    assert bench.run("nightly").label == "try #2"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_numbers_keep_their_spelling_in_any_encoding(encoding):
    Path("a.hjson").write_bytes("only: [1.0, 2.1, 2.10, 1e999]\r\nя: 007\r\n".encode(encoding))
    assert load_hjson(Path("a.hjson")).data == {"only": ["1.0", "2.1", "2.10", "1e999"], "я": "007"}


def test_a_float_is_refused_where_its_spelling_matters(bench):
    with pytest.raises(InputError, match=r"'only' must be text, not 2\.1"):
        bench.run("nal", only=[2.10])


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a/x.txt", "a/y.txt"], ["x", "y"]),
        (["r/ckpt-1/pred", "r/ckpt-2/pred", "r/other"], ["ckpt-1", "ckpt-2", "other"]),
        (["a/x.txt", "a/x.gz"], ["x.txt", "x.gz"]),
        (["e/a/seed1", "e/a/seed2", "e/b/seed1"], ["a/seed1", "a/seed2", "b/seed1"]),
    ],
)
def test_default_names(tmp_path, paths, names):
    assert default_names([tmp_path / path for path in paths]) == names


def test_an_equals_sign_names_a_system_unless_it_is_part_of_a_path(tmp_path):
    write("lr=0.1/pred", "")
    assert split_name("new=lr=0.1/pred", tmp_path) == ("new", "lr=0.1/pred")
    assert split_name("lr=0.1/pred", tmp_path) == (None, "lr=0.1/pred")
