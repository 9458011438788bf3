"""A sample that is saved another way gives the same results, or a refusal that names the cause."""

import csv
import gzip
import io
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import write
from support.checklist import suite_file
from support.readers import READERS, answers, read, sample, suite

from runtally import InputError

_QUICK = settings(suppress_health_check=list(HealthCheck))
# Here a blank line means something, or a line end moves the offsets.
_EXACT_LINES = ("ona.nal", "answers.txt", "columns.conll", "doc.txt")
_TABLES = ("data.csv", "pairs.tsv", "people.csv", "results.csv")
_PREDICTIONS = ("pred_and_softmax.csv", "pred_and_conf.tsv")


def saved_as_table(name, separator, quoting, padding, blank):
    own = "\t" if name.endswith(".tsv") else ","
    out = io.StringIO()
    for row in csv.reader(io.StringIO(sample(name)), delimiter=own):
        csv.writer(out, delimiter=separator, quoting=quoting).writerow(row + [""] * padding)
        out.write(blank.replace(",", separator))
    return out.getvalue()


@pytest.mark.parametrize("name", READERS)
def test_marks_line_ends_and_blank_lines(name):
    clean = read(name, sample(name))
    wide = [] if name == "system.conllu" else ["utf-16-le", "utf-16-be", "utf-32-le"]

    @settings(_QUICK, max_examples=12)
    @given(
        st.sampled_from(["utf-8", *wide]),
        st.sampled_from(["\n"] if name == "doc.txt" else ["\n", "\r\n", "\r", "\r\r\n"]),
        st.sampled_from([""] if name in _EXACT_LINES else ["", "\n", " \t\n"]),
        st.booleans(),
    )
    def check(encoding, end, blank, ended):
        text = sample(name).replace("\n", f"\n{blank}")
        text = "\ufeff" + (text if ended else text.rstrip("\n"))
        assert read(name, text.replace("\n", end).encode(encoding)) == clean

    check()


@pytest.mark.parametrize("name", [*_TABLES, *_PREDICTIONS])
def test_separators_quotes_and_empty_cells(name):
    clean = read(name, sample(name))

    @settings(_QUICK, max_examples=25)
    @given(
        st.sampled_from(",;\t"),
        st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        st.integers(0, 2),
        st.sampled_from(["", "\r\n", ",,\r\n"]),
    )
    def check(separator, quoting, padding, blank):
        assert read(name, saved_as_table(name, separator, quoting, padding, blank)) == clean

    check()


@pytest.mark.parametrize("name", ["data.csv", "pairs.tsv", "results.csv"])
def test_a_title_above_a_known_header_is_skipped(name):
    assert read(name, f"Results, May\n\n{sample(name)}") == read(name, sample(name))


@pytest.mark.parametrize("name", ["answers.txt", "data.txt", "cases.jsonl", "doc.ann"])
def test_files_that_were_joined_with_their_marks(name):
    joined = "".join(f"\ufeff{line}" for line in sample(name).splitlines(keepends=True))
    assert read(name, joined) == read(name, sample(name))


def edited(name, old, new):
    assert old in sample(name)
    return name, sample(name).replace(old, new, 1)


def headed(name, top):
    return name, f"{top}\n{sample(name)}"


_REFUSALS = [
    (*headed("softmax.txt", "neg neu pos"), ":1: 'neg neu pos' is a title, a header"),
    (*headed("pred_only.txt", "\nRun 4\nlabel"), ":2: 'Run 4' is a title.* 2 lines too many"),
    ("binary_conf.txt", sample("binary_conf.txt") + "mean 0.6", ":5: 'mean 0.6' is .* a total"),
    (*headed("pred_only.txt", "1"), "has 5 predictions, but the suite has 4"),
    (*edited("pred_and_conf.tsv", "0.7", "0,7"), ":1: .*decimal commas"),
    (*edited("binary_conf.txt", "0.05", "0,05"), ":2: .*decimal commas"),
    # With an empty last answer, every answer would be scored against the next question.
    ("answers.txt", "answer\nZoé\n\n", ":1: 'answer' looks like a header"),
    (*headed("answers.txt", "BERT, May"), "Remove any title or header: .*'BERT, May'"),
    (*headed("people.csv", "People,,"), ":2: .*If line 1 is a title"),
    (*headed("people.csv", "sep=,"), ":2: .*If line 1 is a title"),
    (*edited("data.csv", "source", "Label"), "has the columns 'label' and 'Label'"),
    ("data.csv", gzip.compress(b"text\n", mtime=0), "is a gzip file"),
    ("data.csv", b"PK\x03\x04\x14\x00", "a workbook such as .xlsx"),
    ("answers.jsonl", f"[{sample('answers.jsonl')},", ":2: the list is never closed"),
    (*headed("answers.jsonl", "```json"), ":1: '```json' is not JSON"),
    (*edited("answers.jsonl", '"id": 2', '"id": "\\ud83d"'), ":2: .* half a character"),
    (*edited("suite.hjson", '"hour"', '"\\ud83d"'), "half a character"),
    (*edited("suite.hjson", '["Ugh."]', '"male_from"'), "'append' needs phrases"),
    (*edited("suite.hjson", '"hour"', '"\\u-123"'), "an escape is no character"),
    (*edited("cases.jsonl", '"label": 2', '"label": 2, "label": 0'), ":1: .*'label' is set twice"),
    (*edited("tests.json", '"cases": 2', '"cases": "2"'), "should have '2' cases"),
    (*edited("results.json", "PyNARS", "ONA"), "the key 'ONA' is set twice"),
    (*edited("results.json", '"time_diff": 1.5', f'"seed": {10**20}'), "too large to be stored"),
    (*headed("results.json", "// May"), ":1: '// May' is not JSON"),
    ("results.json", sample("results.json") * 2, "a second object begins here"),
    ("results.json", sample("results.json").encode("gb18030"), ":3: is not valid UTF-8"),
    (*edited("results.csv", "推理测试名称,", ""), "has the columns"),
    (*edited("results.csv", "NAL-2.10 类比", ""), ":4: this row names no test"),
]


@pytest.mark.parametrize(
    ("name", "content", "message"), _REFUSALS, ids=[re.sub(r"\W+", "-", r[2]) for r in _REFUSALS]
)
def test_a_refusal_names_the_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_answers_keep_their_quotes_unless_those_may_be_a_spreadsheets():
    quoted = 'Zoé\n"rain, mostly"\n'
    _, results = answers(write("said.txt", quoted))
    assert results[1][0]["detail"]["predictions"] == ['"rain, mostly"']
    with pytest.raises(InputError, match=":2: the quotes of CSV"):
        answers(write("said.csv", quoted))


def test_a_label_may_be_a_comma(bench):
    path = suite_file({"data": ["so", "end"], "label": ","}, labels=[",", "."])
    said = write("said.txt", ",\n.\n")
    run = bench.run("checklist", suite=path, predictions=said, prediction_format="pred_only")
    assert [result.status for result in bench.cases(run)] == ["pass", "fail"]


def test_a_column_that_is_named_exactly_is_not_taken_for_its_look_alike():
    write("d.csv", "text,label,Label\nFine,positive,negative\n")
    _, [(result, _, _)] = suite(suite_file({"data": "d.csv", "label_column": "label"}))
    assert result["message"].endswith("expected positive")


def test_no_lexicon_beside_a_suite_is_passed_over():
    path = suite_file({"template": "{city}", "label": "neutral"})
    write("lexicons/city.TXT", "Nîmes\n")
    assert [result["name"] for result, _, _ in suite(path)[1]] == ["Nîmes"]
    write("lexicons/city.csv", "name\nBrest\n")
    with pytest.raises(InputError, match=r"would be the same lexicon as city\.TXT"):
        suite(path)
