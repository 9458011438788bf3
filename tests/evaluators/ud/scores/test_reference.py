"""Real parser outputs and edge cases against the reference results."""

import json

import pytest
from support import write
from support.conllu_pairs import counts, score_texts

from runtally import InputError
from runtally.evaluators.ud import EVALUATOR, score
from runtally.evaluators.ud.scores.agreement_rules import DEFAULT_RULES

CODALAB = {"overall": "Overall", "pos": "POS", "feats": "Features", "lemma": "Lemma", "las": "LAS"}
CODALAB["alignment"] = "Alignment"
REFUSED = {
    "space_as_underscore": "text differs",
    "whitespace_only_form": "form is empty",
    "text_mismatch": "text differs",
    "missing_last_sentence": "ends before the gold",
    "extra_sentence": "goes on after the gold",
    "empty_system": "has no sentences",
}
AS_IF_CLEAN = [
    "bom",
    "bom_before_comment",
    "no_final_blank_line",
    "nfd",
    "trailing_tab",
    "spaces_for_tabs",
]


@pytest.fixture
def data(shared_data):
    return shared_data / "ud"


@pytest.fixture
def pairs(data):
    found = [
        json.loads(p.read_text(encoding="utf-8")) for p in (data / "expected").glob("*.*.json")
    ]
    assert len(found) == 17
    return found


def tool_output(bench, name, **options):
    tool = next(tool for tool in EVALUATOR.tools if tool.name == name)
    defaults = {option.name: option.default for option in tool.options}
    return tool.run(defaults | options, bench.context()).display


def check_udeval(metrics, expected):
    for name, wanted in expected.items():
        aligned = metrics.get(f"{name}.aligned_accuracy")
        assert {**metrics[name].counts, "aligned": aligned and aligned.counts["aligned"]} == wanted


def values(metrics):
    return {name: scored.value for name, scored in metrics.items()}


def printed_values(printed):
    return {scored["name"]: scored["value"] for scored in printed["metrics"]}


def check_codalab(metrics, expected):
    found = {key: metrics[f"GramEval.{name}"] for key, name in CODALAB.items()}
    assert found == pytest.approx(expected, abs=1e-12, rel=0)


def test_recorded_runs_have_every_count(bench, data, pairs):
    run = bench.run("ud", gold=data / "gold", systems=sorted((data / "system").iterdir()))
    for pair in pairs:
        _, system, file = pair["system"].split("/")
        chosen = (system, file.removesuffix(".conllu"))
        metrics = {s.name: s for s in run.metrics if (s.system, s.group) == chosen}
        check_udeval(metrics, pair.get("udeval_without_tree_checks", pair["udeval"]))
        printed = bench.tool("ud", "grameval", test=data / pair["system"], gold=data / pair["gold"])
        check_codalab(printed_values(printed), pair["grameval_codalab"])
        if "mean nothing" in " ".join(printed["warnings"]):
            assert "udpipe-raw" in pair["system"] or "en_ewt" in file
            assert {s.value for name, s in metrics.items() if "GramEval" in name} == {None}
        else:
            check_codalab(values(metrics), pair["grameval_codalab"])
            assert metrics["GramEval.UAS"].counts["correct"] == pair["grameval_counts"]["uas"]
        wanted = pair["agreement"]
        assert metrics["Agreement"].counts == {key: wanted[key] for key in ("correct", "graded")}
        for name, numbers in wanted["by_pattern"].items():
            assert list(metrics[f"Agreement.{name}"].counts.values()) == numbers
        if "pairs" in wanted:
            failed = [
                f"{result.case.key.split(':')[1]} {found['dependent']} {found['head']}"
                f" {found['pattern']} {','.join(found['right'])} 0"
                for result in bench.cases(f"1:{system}", group=chosen[1])
                for found in result.detail.get("agreement", ())
            ]
            assert failed == [line for line in wanted["pairs"] if line.endswith("0")]


def test_tree_defects_are_counted(data, pairs):
    words = {"cycle": "a cycle", "multiple_roots": "several roots", "no_root": "no root"}
    for pair in pairs:
        said = " ".join(score(data / pair["gold"], data / pair["system"]).warnings)
        said = said.replace("sentences with", "sentence with")
        for key, phrase in words.items():
            count = pair["system_tree_defects"][key]
            assert f" {count} sentence with {phrase}" in said if count else phrase not in said


def test_grameval_prints_the_scripts_lines(bench, data, pairs):
    printed = [pair for pair in pairs if "stdout" in pair["grameval_evaluate_py"]]
    assert len(printed) >= 12
    for pair in printed:
        files = {"test": str(data / pair["system"]), "gold": str(data / pair["gold"])}
        wanted = pair["grameval_evaluate_py"]["stdout"]
        assert tool_output(bench, "grameval", **files)[: len(wanted)] == wanted


@pytest.mark.parametrize(
    ("variant", "old", "new"),
    [
        ("exact_labels_only", "subtypes: true", "subtypes: false"),
        ("with_acl_relcl", 'except: ["acl:relcl"]', ""),
        ("with_det_relation", '["amod"]', '["amod", "det"]'),
        ("without_animacy", '"Animacy", ', ""),
        ("system_head_required", "require_head: false", "require_head: true"),
    ],
)
def test_agreement_variants(data, pairs, variant, old, new):
    rules = write("rules.hjson", DEFAULT_RULES.read_text(encoding="utf-8").replace(old, new))
    for pair in pairs:
        scores = score(data / pair["gold"], data / pair["system"], agreement=rules)
        assert list(counts(scores, "Agreement")) == pair["agreement_variants"][variant]


def test_edge_cases(bench, data):
    cases = json.loads((data / "expected" / "edge_cases.json").read_text(encoding="utf-8"))
    assert len(cases) == 52
    for name, case in cases.items():
        texts = case["gold_text"], case["system_text"]
        if name in REFUSED:
            with pytest.raises(InputError, match=REFUSED[name]):
                score_texts(*texts)
            continue
        scores = score_texts(*texts)
        if name == "multiword_line_dropped":
            assert scores.metrics == score_texts(texts[0], texts[0]).metrics
            continue
        expected = cases["identical"] if name in AS_IF_CLEAN else case
        if "error" not in expected["udeval"]:
            check_udeval(scores.metrics, expected["udeval"])
        elif name != "double_blank_line":
            assert scores.warnings, name
        if "error" not in expected["grameval_codalab"]:
            printed = bench.tool("ud", "grameval", test="system.conllu", gold="gold.conllu")
            check_codalab(printed_values(printed), expected["grameval_codalab"])
        if wanted := expected["grameval_evaluate_py"].get("stdout"):
            printed = tool_output(bench, "grameval", test="system.conllu", gold="gold.conllu")
            assert printed[: len(wanted)] == wanted
        if expected.get("agreement"):
            assert scores.metrics["Agreement"].counts == expected["agreement"]
