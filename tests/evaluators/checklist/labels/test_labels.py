"""A model's answer means what the model said, and a data file's labels what their author meant."""

import json
from pathlib import Path

import pytest
from support import write
from support.checklist import function_model, suite_file, verdicts

from runtally import InputError

TOPICS = ["sport", "money", "weather"]
SENTIMENT = ["negative", "neutral", "positive"]


def data_file(labels):
    """Each row's text is `row N`."""
    rows = ({"text": f"row {n}", "label": label} for n, label in enumerate(labels))
    return write("d.jsonl", "\n".join(map(json.dumps, rows)))


def answering(answers):
    return function_model(f"{list(answers)!r}[int(text.split()[1])]")


def run_on(bench, labels, answers, /, **options):
    return bench.run("checklist", suite=data_file(labels), model=answering(answers), **options)


def marks(bench, labels, answers, /, **options):
    return verdicts(bench, run_on(bench, labels, answers, **options))


def ranked(**scores):
    """As transformers' text-classification pipeline answers with `top_k`."""
    return [{"label": label, "score": score} for label, score in scores.items()]


@pytest.mark.parametrize(
    "scores", [[0.9, 0.07, 0.03], [0.9, 0.8, 0.1], [0.3, 0.1, 0.1]], ids=["softmax", "high", "low"]
)
def test_zero_shot_scores_go_with_their_labels(bench, scores):
    orders = [TOPICS[n:] + TOPICS[:n] for n in range(3)]
    answers = [{"sequence": "x", "labels": order, "scores": scores} for order in orders]
    assert marks(bench, TOPICS, answers) == "PPP"


def test_probabilities_go_with_their_classes(bench):
    answers = [{"classes": ["b", "a"], "probabilities": row} for row in ([0.2, 0.8], [0.9, 0.1])]
    assert marks(bench, ["a", "b"], answers) == "PP"


def test_the_best_label_alone_is_not_a_binary_model(bench):
    run = run_on(bench, SENTIMENT, [ranked(**{label: 0.6}) for label in SENTIMENT])
    assert verdicts(bench, run) == "PPP"
    assert [case.detail["confidences"] for case in bench.cases(run)] == [[0.6]] * 3


def test_the_best_two_of_three_labels_are_not_a_binary_model(bench):
    answers = [
        ranked(negative=0.55, positive=0.44),
        ranked(neutral=0.5, positive=0.3),
        [ranked(positive=0.5, neutral=0.3, negative=0.2)],
    ]
    assert marks(bench, SENTIMENT, answers) == "PPP"


def test_a_best_label_that_is_too_unlikely_to_be_the_best_is_refused(bench):
    with pytest.raises(InputError, match="top_k=None"):
        run_on(bench, ["negative", "positive"], [ranked(negative=0.4), ranked(positive=0.9)])


def test_a_reader_may_list_its_best_answers(bench):
    suite = suite_file({"data": [["Ann rows.", "Who rows?"]], "label": "Ann"}, task="qa")
    spans = [{"score": 0.8, "start": 0, "answer": "Ann"}, {"score": 0.1, "answer": "rows"}]
    run = bench.run("checklist", suite=suite, model=function_model(repr(spans)))
    assert verdicts(bench, run) == "P"


@pytest.mark.parametrize("name", ["error", "answer", "score"])
def test_a_label_may_be_named_like_a_field_of_an_answer(bench, name):
    answers = [{name: 0.9, "other": 0.1}, {name: 0.2, "other": 0.8}]
    assert marks(bench, [name, "other"], answers) == "PP"


@pytest.mark.parametrize("answers", [[[0.9, 0.1], [0.1, 0.9]], [0, 1]], ids=["lists", "numbers"])
@pytest.mark.parametrize(
    "order",
    [["Refund", "cancel"], ["positive", "zero"], ["duplicate", "not_duplicate"], ["t2", "t10"]],
    ids="-".join,
)
def test_an_order_of_labels_that_is_in_doubt_is_asked_for(bench, order, answers):
    with pytest.raises(InputError, match=rf"\({', '.join(order)}\).*--labels"):
        run_on(bench, order, answers)
    assert marks(bench, order, answers, labels=order) == "PP"
    assert marks(bench, order, order) == "PP"


def test_a_stray_label_puts_the_order_in_doubt(bench):
    with pytest.raises(InputError, match="--labels"):
        run_on(bench, ["ham", "spam"] * 20 + ["maybe"], [0, 1] * 20 + [0])


@pytest.mark.parametrize("names", [["LABEL_0", "LABEL_1", "LABEL_2"], ["2", "0", "1"]], ids=str)
def test_the_neutral_band_follows_the_label_map(bench, names):
    texts = ["The bus is awful.", "The bus is blue.", "The bus is great."]
    data = write("d.csv", "\n".join(["text,label", *map(",".join, zip(texts, names, strict=True))]))
    label_map = list(map("=".join, zip(SENTIMENT, names, strict=True)))
    run = bench.run("checklist", suite=data, model="vader", label_map=label_map)
    assert verdicts(bench, run) == "PPP"


@pytest.mark.parametrize("written", [list, json.dumps, repr])
def test_a_list_of_labels_is_a_set(bench, written):
    labels = [["insult", "threat"], ["threat", "insult"], ["threat"], [], ["threat"]]
    answers = [["threat", "insult"], ["threat", "insult"], ["threat"], [], ["insult"]]
    assert marks(bench, labels, map(written, answers)) == "PPPPF"


def test_numbered_sets_have_no_order_but_indicator_rows_do(bench):
    assert marks(bench, [[2, 5], [5, 2], [3], [3]], [[5, 2], [5, 2], [3], [2, 3]]) == "PPPF"
    rows = [[0, 1, 1], [1, 0, 1], [1, 0, 0], [1, 0, 0]]
    assert marks(bench, rows, [[0, 1, 1], [0, 1, 1], [1, 0, 0], [0, 0, 1]]) == "PFPF"


@pytest.mark.parametrize("typo", ["negatve", "negaitve", "negativee", "nagativ"])
def test_a_misspelt_label_is_refused_with_its_line(bench, typo):
    with pytest.raises(InputError, match=rf"d\.jsonl:4: '{typo}'.*'negative'"):
        run_on(bench, ["positive", "negative", "negative", typo], [1, 0, 0, 0])


@pytest.mark.parametrize(
    "pair",
    [("LABEL_0", "LABEL_1"), ("class A", "class B"), ("relevant", "irrelevant"), ("cat", "car")],
    ids="-".join,
)
def test_labels_that_differ_on_purpose_are_no_typos(bench, pair):
    labels = [pair[0], *pair]
    assert marks(bench, labels, labels) == "PPP"


@pytest.mark.parametrize("labels", [[1, 2], [0, 4], [-1, 1]], ids=str)
def test_a_number_that_the_data_lacks_is_refused(bench, labels):
    with pytest.raises(InputError, match="--label-map"):
        run_on(bench, labels, [0, 1])
    assert marks(bench, labels, [0, 1], label_map=[f"0={labels[0]}", f"1={labels[1]}"]) == "PP"
    assert marks(bench, labels, [[0.8, 0.2], [0.3, 0.7]]) == "PP"


@pytest.mark.parametrize("answers", [[1, 2, 3], [-1, 0, 1]], ids=str)
def test_a_model_that_counts_otherwise_than_the_suite_is_refused(bench, answers):
    suite = suite_file({"data": ["row 0", "row 1", "row 2"], "label": "neutral"})
    with pytest.raises(InputError, match="--label-map"):
        bench.run("checklist", suite=suite, model=answering(answers))


@pytest.mark.parametrize(
    ("labels", "answers"),
    [
        ([0, 1, 2, -1], [0, 1, 2, 0]),
        (["0.0e+00", "1E+00", "2.0", "\N{MINUS SIGN}1"], [0, 1, 2, 0]),
        ([["a"], ["b"], ["c"], []], "abca"),
        (["a", "b", "c", "-"], "abca"),
        (["a", "b", "c", None], "abca"),
    ],
    ids=["minus-one", "as-saved", "empty-list", "dash", "null"],
)
def test_rows_without_a_label_are_left_out_and_counted(bench, labels, answers):
    run = run_on(bench, labels, answers)
    assert verdicts(bench, run) == "PPP"
    assert {score.value for score in run.metrics if score.name == "F1"} == {1}
    assert "left out 1 row without a label; the first is line 4" in run.warnings[0]


@pytest.mark.parametrize("labels", [[-1, 1], [-1, 0, 1], [-2, -1, 0, 1, 2], ["-", "+"]], ids=str)
def test_minus_one_on_a_scale_is_a_class(bench, labels):
    run = run_on(bench, labels, labels)
    assert (verdicts(bench, run), run.warnings) == ("P" * len(labels), [])


def test_a_minus_one_as_common_as_a_class_is_asked_about(bench):
    labels, answers = [-1, 0, 1, 2] * 3, [0, 0, 1, 2] * 3
    with pytest.raises(InputError, match=r"--labels -1 0 1 2 to score.*--labels 0 1 2 to omit"):
        run_on(bench, labels, answers)
    assert marks(bench, labels, answers, labels=["-1", "0", "1", "2"]) == "FPPP" * 3
    assert marks(bench, labels, answers, labels=["0", "1", "2"]) == "PPP" * 3
    assert marks(bench, [0, 1, 2] * 20 + [-1] * 3, [0, 1, 2] * 21) == "P" * 60


@pytest.mark.parametrize("others", [[0, 1, 2] * 2, [0, 1, 2] * 12, [0, 2]])
def test_so_is_a_minus_one_in_a_short_file_or_a_small_class(bench, others):
    with pytest.raises(InputError, match="-1, in 2 rows, may be a class"):
        run_on(bench, [*others, -1, -1], [*others, 0, 0])


def test_a_rare_minus_one_that_is_kept_as_a_class_is_pointed_out(bench):
    labels, answers = [0, 1] * 20 + [-1], [0, 1] * 20 + [0]
    assert "give --labels 0 1" in run_on(bench, labels, answers).warnings[0]
    assert marks(bench, labels, answers, labels=["0", "1"]) == "P" * 40


def test_a_class_of_the_model_that_the_data_lacks_does_not_raise_its_accuracy(bench):
    labels, answers = TOPICS[:2] * 2, [*TOPICS, "weather"]
    with pytest.raises(InputError, match=r"'weather'.*--label-map.*--labels"):
        run_on(bench, labels, answers)
    assert marks(bench, labels, answers, labels=TOPICS) == "PPFF"
    assert marks(bench, labels, ["sport", "oops", {"label": None}, {"label": None}]) == "PEEE"


def test_neutral_is_a_wrong_answer_where_the_data_has_only_the_poles(bench):
    labels, answers = ["positive", "negative"] * 2, ["positive", "negative", "positive", "NEU"]
    run = run_on(bench, labels, answers)
    assert verdicts(bench, run) == "PPPF"
    values = {m["name"]: m["value"] for m in run.to_json()["metrics"] if m["group"] == "all"}
    assert (values["accuracy"], values["F1"]) == pytest.approx((3 / 4, (1 + 2 / 3) / 2))
    assert "--label-map neutral=negative" in run.warnings[0]
    assert marks(bench, labels, [*answers[:3], ranked(neutral=0.8)]) == "PPPF"
    assert marks(bench, labels, answers, label_map=["neu=negative"]) == "PPPP"


def test_a_gap_in_a_scale_is_taken_for_a_missing_class(bench):
    with pytest.raises(InputError, match=r"give --labels 1 2 3 4 5") as refusal:
        run_on(bench, [1, 2, 4, 5], [1, 3, 4, 5])
    assert "THEIRS" not in str(refusal.value)
    assert marks(bench, [1, 2, 4, 5], [1, 3, 4, 5], labels=list("12345")) == "PFPP"


def test_a_split_with_hidden_labels_is_refused(bench):
    with pytest.raises(InputError, match="no row has a label"):
        run_on(bench, [-1, -1], [0, 1])


@pytest.mark.parametrize("numbers", [[1, 2, 3], [0, 2, 4], [-1, 0, 1]], ids=str)
def test_names_follow_the_numbering_of_the_data(bench, numbers):
    assert marks(bench, numbers, TOPICS, labels=TOPICS) == "PPP"
    assert marks(bench, numbers, numbers, labels=TOPICS) == "PPP"
    with pytest.raises(InputError, match="--label-map"):
        run_on(bench, numbers, [0, 1, 2], labels=TOPICS)


@pytest.mark.parametrize("classes", [[0, 1, 2], [1, 2], [-1, 0, 1], [0, 4]], ids=str)
def test_classes_may_be_floats(bench, classes):
    floats = list(map(float, classes))
    for answers in (floats, [{"label": one} for one in floats]):
        assert marks(bench, classes, answers) == "P" * len(classes)


def test_floats_that_may_be_classes_or_probabilities_are_refused(bench):
    with pytest.raises(InputError, match="like classes and others like probabilities"):
        run_on(bench, [2, 1], [1.0, 0.2])


def test_bare_quotes_do_not_join_the_cells_of_a_tsv(bench):
    first = ['"We sail at noon, he said.', 'He said we sail at noon."']
    lines = ["sentence1\tsentence2\tlabel", "\t".join([*first, "1"]), "It rains.\tIt is dry.\t0"]
    data = write("d.tsv", "\n".join(lines))
    run = bench.run("checklist", suite=data, model=function_model("int('noon' in text[0])"))
    assert verdicts(bench, run) == "PP"
    assert list(next(bench.cases(run)).case.detail["inputs"][0]) == first


def test_a_code_page_is_read_only_when_it_is_named(bench):
    Path("d.csv").write_bytes("text,label\nGreat café,positive\nAwful,negative".encode("cp1252"))
    with pytest.raises(InputError, match=r"d\.csv:2: .*Excel.*--encoding"):
        bench.run("checklist", suite="d.csv", model="vader")
    run = bench.run("checklist", suite="d.csv", model="vader", encoding="cp1252")
    assert [one.case.name for one in bench.cases(run, status="pass")] == ["Great café", "Awful"]
    for encoding, message in (("ascii", ":2: is not valid ascii"), ("hex", "no encoding 'hex'")):
        with pytest.raises(InputError, match=message):
            bench.run("checklist", suite="d.csv", model="vader", encoding=encoding)


def test_the_order_that_was_assumed_is_printed(bench):
    run = run_on(bench, ["spam", "ham"], [[0.1, 0.9], [0.8, 0.2]])
    assert verdicts(bench, run) == "PP"
    assert ["in the order (ham, spam)" in warning for warning in run.warnings] == [True]
    assert run_on(bench, ["spam", "ham"], ["spam", "ham"]).warnings == []


def test_a_file_of_predictions_needs_a_sure_order_too(bench):
    options = {"predictions": write("p.txt", "0.9 0.1\n0.2 0.8\n"), "prediction_format": "softmax"}
    with pytest.raises(InputError, match=r"p\.txt:1: .*--labels"):
        bench.run("checklist", suite=data_file(["Refund", "cancel"]), **options)


def test_a_suite_reads_its_data_as_a_data_file_is_read(bench):
    Path("d.csv").write_bytes("text,label\ncafé 0,1\nrow 1,2\nrow 2,3\nrow 0,".encode("cp1252"))
    suite = suite_file({"data": "d.csv", "encoding": "cp1252"}, labels=TOPICS)
    run = bench.run("checklist", suite=suite, model=answering(TOPICS))
    assert verdicts(bench, run) == "PPP"
    assert "left out 1 row" in run.warnings[0]


@pytest.mark.parametrize("names", [["true", "false"], ["yes", "no"]], ids="-".join)
def test_true_is_the_label_of_that_name_wherever_it_is_listed(bench, names):
    assert marks(bench, names, [True, False], labels=names) == "PP"
