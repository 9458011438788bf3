import json
import os
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, write
from support.checklist import LABELS, suite_file

from runtally import InputError
from runtally.evaluators.checklist import Suite
from runtally.evaluators.checklist.generation.articles import article
from runtally.evaluators.checklist.generation.sampling import SeededRandom

# If these change, every seeded suite loses its history.
PINNED = [
    ("t1:ae9999e90555:1", "Cynthia left London."),
    ("t1:9b42073e3135:1", "Cynthia left Brussels."),
]


def made(task="text", header=None, **definition):
    suite = Suite("s", task=task, labels=[] if task == "qa" else LABELS, **header or {})
    return list(suite.add("t", **definition).cases("t"))


def texts(**definition):
    return [text for case in made(**definition) for text in case["inputs"]]


@pytest.mark.parametrize(
    "phrase",
    [
        *("an hour", "an honest man", "an heir", "a hotel", "a university", "a European", "a unit"),
        *("an uncle", "an uninvited guest", "a user", "a Ukrainian", "a Ugandan", "an Uzbek"),
        *("a one-way street", "an onion", "an FBI agent", "a UN envoy", "a NATO base", "an X-ray"),
        *("an 8", "an 11", "a 110", "an 18,000", "an 1850 map", "an élite", "an unusual day"),
    ],
)
def test_the_article_goes_by_sound(phrase):
    expected, words = phrase.split(" ", 1)
    assert article(words) == expected


@given(st.integers(1, 700), st.integers())
def test_a_shuffle_has_each_number_once(size, seed):
    assert sorted(SeededRandom(seed).shuffled(size)) == list(range(size))


def test_draws_favour_no_value():
    firsts = Counter(next(SeededRandom(seed).shuffled(100)) // 10 for seed in range(3000))
    assert 230 < min(firsts.values()) <= max(firsts.values()) < 370


def test_a_vast_product_is_sampled_without_replacement_or_refused():
    vast = {"template": " ".join(f"{{first_name{n}}}" for n in range(12))}
    drawn = texts(**vast, samples=300, remove_duplicates=True)
    assert len(set(drawn)) == 300 and all(len(set(text.split())) == 12 for text in drawn)
    assert texts(**vast, samples=5, remove_duplicates=True) == drawn[:5]
    assert texts(**vast, samples=5, header={"seed": 1}) != texts(**vast, samples=5)
    with pytest.raises(InputError, match="Draw at most"):
        texts(**vast)


def test_the_same_seed_gives_the_same_cases_and_keys_everywhere(bench):
    suite = suite_file({"template": "{first_name} left {city}.", "label": 1, "samples": 2}, seed=7)
    for hash_seed in "12":
        cli(
            "run",
            "checklist",
            suite,
            "--model",
            "vader",
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
        )
        assert [(r.case.key, r.case.name) for r in bench.cases("last")] == PINNED


def test_fields_zips_unrolling_and_label_templates():
    words = [{"word": "awful", "mood": "negative"}, {"word": "super", "mood": "positive"}]
    (first, _) = made(template="{A:w.word} day {{ok}}", label="{w.mood}", fill={"w": words})
    assert (first["inputs"], first["label"], first["meta"]["w.mood"]) == (
        ["An awful day {ok}"],
        0,
        "negative",
    )
    fill = {"x": ["a", "a", "b"], "y": [1, 2]}
    assert texts(template="{x}{y}", fill=fill) == ["a1", "a2", "b1", "b2"]
    assert texts(template="{x}{y}", fill=fill, product=False) == ["a1", "a2"]
    unrolled = made(template=["{y} up", "{y} down"], label=[2, 0], fill=fill, unroll=True)
    assert [(case["inputs"], case["label"]) for case in unrolled[:2]] == [
        (["1 up"], 2),
        (["1 down"], 0),
    ]


def test_across_puts_a_whole_lexicon_into_each_case():
    cases = made(
        template="{g} {job}", across="g", type="INV", fill={"g": ["x", "y"], "job": ["a", "b"]}
    )
    assert [(case["inputs"], case["meta"]) for case in cases] == [
        (["x a", "y a"], {"job": "a"}),
        (["x b", "y b"], {"job": "b"}),
    ]


def test_lexicons_come_from_files_folders_countries_and_languages():
    write("lexicons/mood.txt", "\ufeffglad\r\n\r\n sad \r\n")
    write("pets.csv", "name;sound\nRex;woof\n")
    own = {"pet": {"file": "pets.csv"}, "religion": {"words": "Druidry", "append": True}}
    assert texts(template="{pet.name} is {mood}", header={"lexicons": own}) == [
        "Rex is glad",
        "Rex is sad",
    ]
    assert texts(template="{religion}", header={"lexicons": own})[-2:] == ["atheism", "Druidry"]
    assert texts(template="{male_from.Germany}")[0] == "Andreas"
    assert "Lyon" in texts(template="{city}", header={"language": "fr"})


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"template": "{citty}"}, "no lexicon 'citty'. Did you mean 'city'"),
        ({"template": "a } b"}, "is not a tag"),
        ({"template": "{city.name}"}, "has no 'name'"),
        ({"template": "{first_pronoun}"}, "is no text"),
        ({"template": "x", "label": "postive"}, "Did you mean 'positive'"),
        ({"template": "x"}, "needs a label"),
        ({"template": ["x", "y"], "label": [1, 1, 1]}, "2 examples and 3 labels"),
        ({"template": "x", "label": {"a": 1}}, "is not a label"),
        ({"template": ["x", "y"], "type": "INV", "label": 1}, "would ignore 'label'"),
        ({"template": "x", "sample": 3}, "unknown key 'sample'"),
        ({"template": "x", "type": "DIR"}, "needs a 'rule'"),
        ({"template": "x", "label": 1, "max_fail_rate": 5}, "or 5%"),
        ({"data": ["x"], "perturb": "typo"}, "Did you mean 'typos'"),
        ({"data": ["x"], "perturb": "swap"}, "pair"),
        ({"data": ["x"], "rule": "implication"}, "for pairs"),
        ({"id": "t1", "template": "x"}, "the id is taken"),
    ],
)
def test_a_fault_names_its_test_and_leaves_no_run(bench, test, message):
    suite = suite_file({"template": "fine", "label": 2}, test)
    with pytest.raises(InputError, match=f"in the test 't.', .*{message}"):
        bench.run("checklist", suite=suite, model="vader")
    assert bench.runs() == []


@pytest.mark.parametrize(
    ("name", "model"),
    [("sentiment", "vader"), ("duplicates", "py:m:pair"), ("reading", "py:m:answer")],
)
def test_a_bundled_suite_scores_the_same_frozen_and_from_predictions(bench, name, model):
    write(
        "m.py",
        "pair = lambda xs: [min(len(a), len(b)) / max(len(a), len(b)) for a, b in xs]\n"
        "answer = lambda xs: [passage.split()[0] for passage, _ in xs]\n",
    )
    live = bench.run("checklist", suite=name, model=f"m={model}")
    assert not [w for w in live.warnings if "cannot fail" in w or "no cases" in w]
    made = bench.tool("checklist", "freeze", suite=name, out="frozen")
    frozen = bench.run("checklist", suite="frozen", model=f"m={model}")
    assert (frozen.metrics, frozen.layout.signature) == (live.metrics, live.layout.signature)
    assert [r.case for r in bench.cases(frozen)] == [r.case for r in bench.cases(live)]
    lines = Path("frozen/examples.txt").read_text(encoding="utf-8").splitlines()
    assert (
        len(lines)
        == made["examples"]
        == json.loads(Path("frozen/tests.json").read_text())[-1]["lines"][1]
    )
    if name == "reading":
        write("m.txt", "".join(f"{line.split()[0]}\n" for line in lines))
        assert bench.run("checklist", suite=name, predictions="m.txt").metrics == live.metrics
    with pytest.raises(InputError, match="--force"):
        bench.tool("checklist", "freeze", suite=name, out="frozen")


def test_a_frozen_suite_that_lost_lines_is_refused(bench):
    bench.tool("checklist", "freeze", suite="duplicates", out="frozen", only="logic", format="qqp")
    assert Path("frozen/qqp_test.tsv").read_text().startswith("id\tquestion1\tquestion2\n0\tIs ")
    lines = Path("frozen/cases.jsonl").read_text().splitlines()
    write("frozen/cases.jsonl", "\n".join(lines[:-1]))
    with pytest.raises(InputError, match="should have 30 cases"):
        bench.run("checklist", suite="frozen", predictions="none.txt")
