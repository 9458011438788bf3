"""Names and perturbations suit the suite's language, or are refused."""

import pytest

from runtally import InputError
from runtally.evaluators.checklist import Suite


def texts(language, **test):
    suite = Suite("s", labels=["no", "yes"], language=language).add("t", **test)
    return [text for case in suite.cases("t") for text in case["inputs"]]


@pytest.mark.parametrize(
    ("language", "text", "perturb", "variant"),
    [
        ("zh-CN", "12月我等了3天，给5星。", "numbers", "12月我等了2天，给5星。"),
        ("zh", "我觉得他很好。", {"kind": "replace", "words": [["他", "她"]]}, "我觉得她很好。"),
        ("zh", "我觉得北京很好。", {"kind": "places", "n": 9}, "我觉得上海很好。"),
        ("zh", "很好", "punctuation", "很好。"),
        ("ja", "良い", {"kind": "append", "phrases": ["以上。"]}, "良い。以上。"),
        ("tr", "iyi", "case", "İYİ"),
        ("es", "Vi a Luis", {"kind": "replace", "words": [["Luis", "Ana"]]}, "Vi a Ana"),
    ],
)
def test_a_variant_is_written_as_the_language_is(language, text, perturb, variant):
    original, *variants = texts(language, data=[text], perturb=perturb)
    assert variant in variants
    assert all(("12月" in one, "5星" in one) == ("12月" in original,) * 2 for one in variants)


def test_a_russian_surname_agrees_with_the_name_beside_it():
    fill = {"male": ["Иван"], "female": ["Ольга"], "first_name": ["Иван", "Ольга"]}
    fill["last_name"] = ["Соколов", "Вронский", "Шевченко"]
    assert texts("ru", template="{male} {last_name} и {last_name} {female}", fill=fill) == [
        "Иван Соколов и Соколова Ольга",
        "Иван Вронский и Вронская Ольга",
        "Иван Шевченко и Шевченко Ольга",
    ]
    assert texts("ru", template="{first_name} {last_name}", fill=fill)[::3] == [
        "Иван Соколов",
        "Ольга Соколова",
    ]


@pytest.mark.parametrize(
    ("language", "test", "message"),
    [
        ("de", {"perturb": "contractions"}, "'contractions' is for English"),
        ("de", {"perturb": "irrelevant_sentence"}, "no sentences in 'de'"),
        ("zh", {"perturb": "names"}, "'names' goes by capital letters"),
        ("ko", {"perturb": "places"}, "for 'places', there is no lexicon 'city'"),
        ("ko", {"template": "{first_name}", "data": None}, "'first_name' for the language 'ko'"),
    ],
)
def test_what_would_be_english_is_refused_by_name(language, test, message):
    with pytest.raises(InputError, match=message):
        texts(language, **{"data": ["x"]} | test)
