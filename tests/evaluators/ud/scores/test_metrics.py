import conllu as conllu_library
import pytest
from support import write
from support.conllu_pairs import conllu, counts, score_texts

from runtally import InputError
from runtally.evaluators.ud import score

GOLD = conllu("""
1 новые новый ADJ Case=Nom|Gender=Masc|Number=Plur 2 amod
2 люди человек NOUN Animacy=Anim|Case=Nom|Gender=Masc|Number=Plur 0 root
""")
SYSTEM = GOLD.replace("ADJ\t_\tCase=Nom", "ADJ\t_\tAnimacy=Inan|Case=Acc")


def test_the_agreement_example():
    """Gold agrees in case, gender and number but not animacy, and the system has the case wrong."""
    scores = score_texts(GOLD, SYSTEM)
    parts = ["", ".amod", ".Animacy", ".Case", ".Gender", ".Number"]
    found = [counts(scores, f"Agreement{part}") for part in parts]
    assert found == [(0, 1), (0, 1), (0, 0), (0, 1), (1, 1), (1, 1)]
    assert scores.metrics["Agreement.acl"].value is None


@pytest.mark.parametrize(
    ("system", "usual", "with_head"),
    [
        (GOLD.replace("ADJ\t_\t", "ADJ\t_\tAnimacy=Inan|"), 1, 1),
        (GOLD.replace("Nom", "Acc"), 0, 0),
        (GOLD.replace("2\tamod", "0\tnmod").replace("ADJ", "X"), 1, 0),
        (conllu("1 но\n2 вые\n3 люди _ NOUN Case=Nom|Gender=Masc|Number=Plur 0"), 0, 0),
    ],
    ids=["ungraded category", "both wrong alike", "wrong head", "unaligned"],
)
def test_agreement_decisions(system, usual, with_head):
    assert counts(score_texts(GOLD, system), "Agreement") == (usual, 1)
    rules = write("rules.hjson", "require_head: true")
    assert counts(score_texts(GOLD, system, agreement=rules), "Agreement") == (with_head, 1)


def test_a_name_in_ones_own_patterns_that_the_gold_lacks_is_pointed_out():
    rules = write("rules.hjson", 'categories: ["case", "Gender"]')
    assert score_texts(GOLD, GOLD).warnings == []
    assert "never has case," in score_texts(GOLD, GOLD, agreement=rules).warnings[0]


def test_patterns_for_another_language():
    rules = 'categories: "Gender"\npatterns: {article: {relations: "det", head: {upos: "NOUN"}}}'
    gold = conllu("1 la le DET Gender=Fem|Number=Sing 2 det\n2 mer mer NOUN Gender=Fem 0 root")
    assert counts(score_texts(gold, gold), "Agreement") == (0, 0)
    scores = score_texts(gold, gold, agreement=write("fr.hjson", rules))
    assert counts(scores, "Agreement.article") == (1, 1)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("require_heads: true", "Did you mean 'require_head'"),
        ("patterns: {a: {\nrelations: amod, det\n}}", "'amod, det' is not one name"),
        ('patterns: {a: {relations: "det", head: {feats: {Case: "Nom,Acc"}}}}', "not one name"),
        ("patterns: {}", "at least one pattern"),
        ("patterns: {a: {head: {}}}", "'relations' is required"),
        ('patterns: {a: {relations: "det", head: {upos: "NOUNS"}}}', "Did you mean 'NOUN'"),
        ('patterns: {a: {relations: "det", head: {feat: {}}}}', "Did you mean 'feats'"),
        ('patterns: {a: {relations: "det", head: "NOUN"}}', "does not describe a word"),
    ],
)
def test_bad_patterns_are_refused(rules, message):
    with pytest.raises(InputError, match=message):
        score_texts(GOLD, GOLD, agreement=write("rules.hjson", rules))


@pytest.mark.parametrize(
    ("gold", "system", "right"),
    [("ёж", "Еж", 1), ("ёж", "Ёж", 0), ("οδος", "ΟΔΟΣ", 1), ("i", "İ", 0), ("_", "_", 0)],
)
def test_grameval_folds_lemmas_as_its_scripts_do(gold, system, right):
    texts = (conllu(f"1 w {lemma} X _ 0 root") for lemma in (gold, system))
    assert counts(score_texts(*texts), "GramEval.Lemma") == (right, 1)


def test_grameval_is_by_position_and_its_features_are_recall(bench):
    gold = conllu("1 a a X A=1|B=2,3 2 nsubj:pass\n2 b b X _ 0 root\n3 c c X _ 2 obj")
    system = conllu("1 a a X B=3,2|C=4 2 nsubj\n2 bc b X Z=1 0 root")
    scores = score_texts(gold, system)
    assert (scores.metrics["GramEval.Overall"].value, scores.warnings) == (None, [])
    printed = bench.tool("ud", "grameval", test="system.conllu", gold="gold.conllu")
    metrics = {scored["name"].removeprefix("GramEval."): scored for scored in printed["metrics"]}
    found = [tuple(metrics[n]["counts"].values()) for n in ("POS", "UAS", "LAS", "Alignment")]
    assert found == [(2, 3), (2, 3), (1, 3), (1, 2)]
    assert metrics["Features"]["value"] == pytest.approx((1.00001 / 2.00001 + 1) / 3)
    assert "mean nothing here" in printed["warnings"][0]


def test_the_gold_says_what_is_punctuation_and_subtypes_can_count():
    gold = conllu(
        "1 a a X _ 2 nsubj:pass\n2 b b X _ 0 root\n3 c c X _ 2 obj\n4 !? ! PUNCT _ 2 punct"
    )
    names = ("UAS.nopunct", "LAS.nopunct", "LAS.subtypes")
    same_tokens = gold.replace(":pass", "").replace("PUNCT", "X").replace("c\tX", "c\tPUNCT")
    scores = score_texts(gold, same_tokens.replace("obj", "obl"))
    assert [counts(scores, name) for name in names] == [(3, 3, 3), (2, 3, 3), (2, 4, 4)]
    words = "1 a a X _ 2 nsubj\n2 b b X _ 0 root\n3 c c X _ 1 obj\n"
    split = conllu(f"{words}4 ! ! PUNCT _ 2 punct\n5 ? ? X _ 2 dep")
    scores = score_texts(gold, split)
    assert [counts(scores, name) for name in names] == [(2, 3, 4), (2, 3, 4), (1, 4, 5)]


def test_token_lists_score_as_their_files_do():
    gold, system = conllu_library.parse(GOLD), conllu_library.parse(SYSTEM)
    system[0][0]["form"] = system[0][0].pop("form")  # The order of keys must not matter.
    system[0][0]["deps"] = []
    from_files = score_texts(GOLD, SYSTEM).metrics
    from_lists = score(gold[0], iter(system)).metrics
    assert [s.counts for s in from_lists.values()] == [s.counts for s in from_files.values()]
    system[0][0]["feats"] = {"Case": {"Nom"}}
    for bad in (["text"], None, system):
        with pytest.raises(InputError):
            score(gold, bad)
