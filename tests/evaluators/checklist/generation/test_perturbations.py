import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

from runtally import InputError
from runtally.evaluators.checklist import Suite
from runtally.evaluators.checklist.generation.lexicons import built_in

OFFLINE = [
    *("typos", "punctuation", "strip_punctuation", "case", "contractions", "names", "places"),
    *("numbers", "add_negation", "remove_negation", "urls_and_handles", "irrelevant_sentence"),
]


def cases(data, perturb, task="text", **more):
    suite = Suite("s", task=task, labels=[] if task == "qa" else ["no", "yes"])
    more = {"type": "INV"} | more
    return list(suite.add("t", data=data, perturb=perturb, **more).cases("t"))


def variants(example, perturb, task="text"):
    return [variant for case in cases([example], perturb, task) for variant in case["inputs"][1:]]


@pytest.mark.parametrize(
    ("perturb", "text", "expected"),
    [
        ("punctuation", "Really?! ", ["Really", "Really."]),
        ("punctuation", "Fine.", ["Fine"]),
        ("case", "it's OK", ["it's ok", "IT'S OK", "It's OK"]),
        ("typos", "I", []),
        ("typos", "aab", ["aba"]),
        (
            "contractions",
            "I’d seen it, but I'd go. WON'T you?",
            ["I had seen it, but I would go. WON'T you?"],
        ),
        ("contract", "I have a dog and we have been here", ["I have a dog and we've been here"]),
        ("contractions", "He's lost my bag", ["He has lost my bag"]),
        (
            "contractions",
            "Those with you are rude, that is what it is and",
            ["Those with you are rude, that's what it is and"],
        ),
        ("numbers", "9 out of 10, so 5 stars", []),
        ("places", "New Mexico and London Bridge", []),
        ("add_negation", "The food is good.", ["The food is not good."]),
        ("add_negation", "She really loves it", ["She really does not love it"]),
        ("add_negation", "We bought two.", ["We did not buy two."]),
        ("add_negation", "Is it safe?", ["Is it not safe?"]),
        ("add_negation", "I'm happy", ["I'm not happy"]),
        ("add_negation", "It is not bad", []),
        ("add_negation", "A lovely view", []),
        ("remove_negation", "He doesn't like it.", ["He likes it."]),
        ("remove_negation", "They didn't go and I won't", ["They went and I won't"]),
        ("remove_negation", "Can't complain", ["Can complain"]),
        ("remove_negation", "It's not good", ["It's good"]),
        ({"kind": "append", "phrases": ["Yay!"]}, "We came", ["We came. Yay!"]),
        ({"kind": "replace", "words": [["big", "enormous"]]}, "A big bigot", ["An enormous bigot"]),
        ("numbers", "4 u at 10:30 on 3.5 A380", []),
        ("names", "We flew to San Jose with @Maria", []),
        (["strip_punctuation", str.upper], "Go on.", ["GO ON"]),
    ],
)
def test_what_each_gives(perturb, text, expected):
    assert variants(text, perturb) == expected


@given(
    st.sampled_from(OFFLINE),
    st.lists(
        st.sampled_from([*"ab .!'é1\n\\ß", "is ", "not ", "I'd ", "Anna ", "Oslo", "12"]),
        max_size=9,
    ),
)
def test_no_variant_equals_its_original_or_another(perturb, pieces):
    for case in cases(["".join(pieces)], perturb):
        assert len(set(case["inputs"])) == len(case["inputs"]) > 1


def test_entities_keep_their_kind():
    words = built_in()
    for text in variants("Thanks, Laura Bennett!", "names"):
        first, last = text[8:-1].split()
        assert first in words["female"] and last in words["last_name"]
    moved = variants("From New York City to Peru", "places")
    assert {text.startswith("From New York City to") for text in moved} == {True, False}
    assert all(text[22:] in words["country"] for text in moved if "New York City" in text)
    assert {int(text.split()[0]) for text in variants("50 of 150.5", "numbers")} <= {
        *range(39, 62)
    } - {50}


def test_a_pair_is_changed_in_both_texts_or_in_one():
    pair = ["Is Oslo near Peru?", "How big is Oslo?"]
    for first, second in variants(pair, "places", "pair"):
        assert first.endswith("near Peru?") and first[3:-11] == second[11:-1] != "Oslo"
    for changed in variants(pair, {"kind": "places", "in": "one"}, "pair"):
        assert sum("Oslo" in text for text in changed) == 1
    assert variants(pair, "swap", "pair") == [pair[::-1]]


def test_a_reader_s_answer_must_follow_a_changed_name(bench):
    write(
        "m.py",
        "follows = lambda xs: [p.split()[0] for p, _ in xs]\nstuck = lambda xs: ['Anna'] * len(xs)",
    )
    write(
        "s.py",
        "from runtally.evaluators.checklist import Suite\nP = ['names', 'places']\n"
        "suite = Suite('s', task='qa').add('t', data=[('Anna won in Oslo.', 'Who?')], perturb=P)",
    )
    run = bench.run("checklist", suite="s.py", model=["py:m:follows", "py:m:stuck"])
    assert [result.status for result in bench.cases(run)] == ["pass", "fail"]
    assert {q for _, q in variants(["Anna won.", "Who?"], "irrelevant_sentence", "qa")} == {"Who?"}


def test_adding_an_example_leaves_the_others_variants_alone():
    before = cases(["the first example", "the second example"], "typos")
    assert cases(["a new one", "the first example", "the second example"], "typos")[1:] == before
    sampled = cases(["1", "2", "first", "second", "third"], "typos", samples=2)
    assert len(sampled) == 2


def test_a_user_s_function_is_checked():
    with pytest.raises(InputError, match="gave 3, which is not a text"):
        variants("abc", len)
    with pytest.raises(InputError, match="raised ValueError"):
        variants("abc", int)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.txt", '\ufeffsaid "hi", left\r\n\r\nZoë\r\n'),
        ("d.csv", 'id,Text\n1,"said ""hi"", left"\n,\n2,Zoë\n'),
        ("d.csv", 'Export of May\nsep=;\n\nid;text;\n1;"said ""hi"", left";\n2;Zoë;\n'),
        ("d.tsv", 'id\tsentence\n1\tsaid "hi", left\n2\tZoë\n'),
        ("d.tsv", 'text\tid\n"said ""hi"", left"\t1\nZoë\t2'),
        ("d.jsonl", '{"text": "said \\"hi\\", left"}\n\n{"text": "Zo\\u00eb", "n": 2}'),
    ],
)
def test_data_as_people_save_it(name, content):
    write(name, content)
    assert [case["inputs"][0] for case in cases(name, "case")] == ['said "hi", left', "Zoë"]


def test_bare_quotes_in_tsv_join_no_rows_and_a_ragged_row_is_refused():
    write("d.tsv", 'text\tid\n"open\t1\nclosed"\t2\n')
    assert [case["inputs"][0] for case in cases("d.tsv", "case")] == ['"open', 'closed"']
    write("d.csv", "text,id\none,1\ntwo, too,2\n")
    with pytest.raises(InputError, match=r"d.csv:3: has 3 cells"):
        cases("d.csv", "case")
