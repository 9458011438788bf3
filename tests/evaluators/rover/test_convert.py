import re
from pathlib import Path

import pytest
from support import cli
from support.brat import corpus, save, words_in

from runtally import InputError

TEXT = "Anna Maria Ben flew to New York\nOslo froze\n"
ENTITIES = ["PER Anna Maria", "PER Ben", "LOC New York", "LOC Oslo"]
TAGS = {
    "BIO": "B-PER I-PER B-PER O O B-LOC I-LOC B-LOC O",
    "IOB1": "I-PER I-PER B-PER O O I-LOC I-LOC I-LOC O",
    "BIOES": "B-PER E-PER S-PER O O B-LOC E-LOC S-LOC O",
}


def columns(tags, separator="\t", text=TEXT):
    tags = iter(tags.split())
    lines = ("".join(f"{w}{separator}{next(tags)}\n" for w in s.split()) for s in text.splitlines())
    return "\n".join(lines)


@pytest.mark.parametrize("scheme", TAGS)
def test_each_scheme_is_written_and_recognised(bench, scheme):
    corpus(TEXT, a=ENTITIES)
    bench.tool("rover", "convert", source="a", texts="texts", out="columns", scheme=scheme)
    assert Path("columns/doc.conll").read_text() == columns(TAGS[scheme])
    done = bench.tool("rover", "convert", source="columns", out="back")
    assert (done["scheme"], done["repairs"]) == (scheme, {})
    assert (words_in("back/doc.ann"), Path("back/doc.txt").read_text()) == (ENTITIES, TEXT)


def test_faulty_tags_are_repaired_and_counted():
    save(
        "a.txt",
        "\ufeff# made by x\r\n" + columns("B-PER I-PER I-X O O I-LOC I-LOC B-LOC O", " NN "),
    )
    done = cli("rover", "convert", "a.txt", "--out", "out", "--scheme", "BIO")
    assert "2  stray I- or E- tags" in done.stdout
    assert words_in("out/a.ann") == ["PER Anna Maria", "X Ben", "LOC New York", "LOC Oslo"]
    assert "--force" in cli("rover", "convert", "a.txt", "--out", "out").stderr
    assert "is an input" in cli("rover", "convert", "a.txt", "--out", ".", "--force").stderr


def test_tokens_are_placed_in_the_real_texts(bench):
    save("texts/1.txt", "Anna  Maria Ben flew to New York\r\n")
    save("texts/2.txt", "\ufeffOslo froze")
    for name, text, repairs in (("same", TEXT, 0), ("rewritten", TEXT.replace("flew", "UNK"), 1)):
        save(f"{name}.conll", columns(TAGS["BIO"], text=text))
        done = bench.tool("rover", "convert", source=f"{name}.conll", texts="texts", out=name)
        assert sum(done["repairs"].values()) == repairs
        assert Path(name, "2.ann").read_text() == "T1\tLOC 1 5\tOslo\n"
    save("short.conll", columns(TAGS["BIO"], text=TEXT.replace("flew ", "")))
    with pytest.raises(InputError, match=r"short.conll:4: has 'to' where 1.txt goes on with 'flew"):
        bench.tool("rover", "convert", source="short.conll", texts="texts", out="short")


def test_what_tags_cannot_say_is_counted(bench):
    corpus(
        "Bank of Spain, left big knee\n", "a", a=["ORG Bank of Spain", "LOC Spain", "B 15 19;24 28"]
    )
    corpus("Oslo\n", "b", a=["LOC Oslo"])
    done = bench.tool("rover", "convert", source="a", texts="texts", out="all.conll")
    assert done["repairs"] == {
        "discontinuous entities split": 1,
        "nested or overlapping entities dropped": 1,
        "tokens split at an entity's bound": 1,
    }
    assert bench.tool("rover", "convert", source="all.conll", out="back")["documents"] == 2
    assert words_in("back/all-1.ann") == ["ORG Bank of Spain", "B left", "B knee"]


def test_numbered_tokens_and_comments_are_recognised(bench):
    save("in/a.conll", "# text = vitamin O\n1\tParis\tB-LOC\n2\t#\tO\n")
    bench.tool("rover", "convert", source="in", out="out")
    assert (Path("out/a.txt").read_text(), words_in("out/a.ann")) == ("Paris #\n", ["LOC Paris"])
    save("in/a.bio", "Rome\tO\n")
    with pytest.raises(InputError, match="same document"):
        bench.tool("rover", "convert", source="in", out="other")


def test_a_line_without_a_tag_is_refused(bench):
    save("a.conll", "Anna\tB-PER\t0.9\nflew\tO\t0.8\n")
    with pytest.raises(InputError, match=r"a.conll:1: .* has no tag"):
        bench.tool("rover", "convert", source="a.conll", out="out")
    assert bench.tool("rover", "convert", source="a.conll", out="out", column=2)["entities"] == 1


def converted(bench, content, **options):
    """The text and the entities that a CoNLL file gives."""
    save("in.conll", content)
    bench.tool("rover", "convert", source="in.conll", out="out", force=True, **options)
    return Path("out/in.txt").read_text(), words_in("out/in.ann")


def refusal_of(bench, content, **options):
    with pytest.raises(InputError) as refusal:
        converted(bench, content, **options)
    return f"{refusal.value} {refusal.value.hint}"


@pytest.mark.parametrize("separator", ["\t", " ", " NN "])
@pytest.mark.parametrize(
    ("tags", "entities"),
    [
        pytest.param(
            "PER PER X O O LOC LOC LOC O", ["PER Anna Maria", "X Ben", *ENTITIES[2:]], id="io"
        ),
        pytest.param("O O a-b O O L L M O", ["a-b Ben", "L New York", "M Oslo"], id="io-letters"),
        pytest.param("B-X M-X E-X O O O O S-Y O", ["X Anna Maria Ben", "Y Oslo"], id="bmes"),
        pytest.param("B-X M-X E-X O O O O W-Y O", ["X Anna Maria Ben", "Y Oslo"], id="bmewo"),
        pytest.param("PER-B PER-I PER-B O O LOC-B LOC-I LOC-B O", ENTITIES, id="suffix"),
        pytest.param("PER_B PER_E PER_S O O LOC_B LOC_L LOC_U O", ENTITIES, id="suffix-bioes"),
        pytest.param(
            "E-mail-B E-mail-I O O O O O O O", ["E-mail Anna Maria"], id="suffix-like-prefix"
        ),
        pytest.param("b-PER i-PER b-PER O O B:LOC I:LOC B:LOC O", ENTITIES, id="other-spellings"),
        pytest.param("B I B O O O O O O", ["Entity Anna Maria", "Entity Ben"], id="unlabelled"),
        pytest.param(
            "B E S O O O O O O", ["Entity Anna Maria", "Entity Ben"], id="unlabelled-bioes"
        ),
    ],
)
def test_tags_are_read_however_they_are_spelt(bench, tags, entities, separator):
    assert converted(bench, columns(tags, separator)) == (TEXT, entities)


def test_io_tags_are_written_and_what_they_merge_is_counted(bench):
    corpus(TEXT, a=ENTITIES)
    done = bench.tool("rover", "convert", source="a", texts="texts", out="io", scheme="IO")
    assert Path("io/doc.conll").read_text() == columns("PER PER PER O O LOC LOC LOC O")
    assert done["repairs"] == {"touching entities merged": 1}


@pytest.mark.parametrize("content", ["Anna\tNNP\nflew\tVBD\n", "Anna\tB-PER\nBen\tPER\nflew\tO\n"])
def test_a_column_that_may_not_be_io_tags_is_refused_until_the_scheme_is_named(bench, content):
    assert "--scheme IO" in refusal_of(bench, content)
    assert len(converted(bench, content, scheme="IO")[1]) == 2


def test_a_header_and_comments_are_not_io_tags_but_a_hashtag_is(bench):
    content = "token\tlabel\n# sentence\n#Oslo\tplace\nfroze\tO\n"
    assert converted(bench, content) == ("#Oslo froze\n", ["place #Oslo"])


GERMEVAL = "#\tinvented\t[2026-01-01]\n"
NESTED = "1\tHafenbahn\tB-ORG\tO\n2\tKiel\tI-ORG\tB-LOC\n3\tnach\tO\tO\n4\tPlön\tB-LOC\tO\n"


@pytest.mark.parametrize(
    "content",
    [
        GERMEVAL + NESTED,
        "Hafenbahn\tB-ORG\nKiel\tI-ORG|B-LOC\nnach\tO\nPlön\tB-LOC\n",
    ],
    ids=["germeval", "in-one-cell"],
)
def test_nested_tags_are_all_read(bench, content):
    assert converted(bench, content)[1] == ["ORG Hafenbahn Kiel", "LOC Kiel", "LOC Plön"]


def test_germeval_without_a_nested_entity_keeps_the_outer_ones(bench):
    content = GERMEVAL + NESTED.replace("I-ORG\tB-LOC", "I-ORG\tO")
    assert converted(bench, content)[1] == ["ORG Hafenbahn Kiel", "LOC Plön"]


@pytest.mark.parametrize(
    ("second", "found"), [("B-PER O O", ["PER Anna"]), ("O O O", []), ("O B-X O", ["X saw"])]
)
def test_columns_that_may_be_gold_and_prediction_are_refused(bench, second, found):
    content = "Anna B-PER {}\nsaw O {}\nOslo B-LOC {}\n".format(*second.split())
    refusal = refusal_of(bench, content)
    assert "columns 2 and 3" in refusal and "--column" in refusal
    assert converted(bench, content, column=3)[1] == found
    assert set(converted(bench, content, nested=True)[1]) == {"PER Anna", "LOC Oslo", *found}


@pytest.mark.parametrize(
    "content",
    [
        NESTED,
        "Hafenbahn B-NP B-ORG O\nKiel I-NP I-ORG B-LOC\nnach B-PP O O\nPlön B-NP B-LOC O\n",
        "Hafenbahn B-ORG O\nKiel I-ORG B-GPE\nnach O O\nPlön B-LOC B-GPE\n",
        GERMEVAL + NESTED.replace("B-LOC\tO", "B-LOC\tB-LOC"),
    ],
    ids=["part-of-a-name", "after-chunks", "other-label-names", "on-germeval"],
)
def test_a_prediction_inside_the_gold_entities_is_not_taken_for_a_layer(bench, content):
    refusal = refusal_of(bench, content)
    assert "gold and prediction" in refusal and "--column" in refusal and "--nested" in refusal
    layers = converted(bench, content, nested=True)[1]
    assert {"ORG Hafenbahn Kiel", "LOC Plön"} < set(layers)


def test_chunks_and_a_repeated_column_are_passed_over(bench):
    content = "Anna NNP B-NP B-PER B-PER\nflew VBD B-VP O O\n"
    assert converted(bench, content) == ("Anna flew\n", ["PER Anna"])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("reached _ O O\nSan Remo _ O B-LOC\ntoday _ O O\n", {}),
        ("reached _ O O\nSan Remo _ O B-LOC\ntoday _ O O\n", {"column": 4}),
        ("1 reached VBD O\n2 San Remo NNP B-LOC\n3 today NN O\n", {}),
        ("reached O\nSan Remo LOC\ntoday O\n", {}),
        ("reached VBD\tO\nSan Remo NNP\tB-LOC\ntoday NN\tO\n", {}),
        ("7 1 reached O\n7 2 San Remo B-LOC\n7 3 today O\n", {}),
    ],
)
def test_a_token_with_a_space_is_kept_whole(bench, content, options):
    assert converted(bench, content, **options) == ("reached San Remo today\n", ["LOC San Remo"])
    save("texts/in.txt", "reached San\u00a0Remo today")
    assert converted(bench, content, texts="texts", **options)[1] == ["LOC San\u00a0Remo"]


@pytest.mark.parametrize(
    "content",
    [
        "to to O\nSan Remo San Remo B-LOC\n",
        "to O\nKiel I-ORG B-LOC\n",
        "San Remo B-LOC\nand O\nNew York B-LOC\n",
        "to\tO\nSan\tRemo\tB-LOC\n",
    ],
)
def test_extra_columns_that_nothing_explains_are_refused(bench, content):
    assert re.search(r"in.conll:2: .* columns where other lines", refusal_of(bench, content))


@pytest.mark.parametrize("separator", ["\t", " -X- _ "])
def test_a_label_with_a_space_becomes_one_that_brat_loads(bench, separator):
    converted(bench, f"Mira{separator}B-Given name\nleft{separator}O\n")
    assert Path("out/in.ann").read_text() == "T1\tGiven_name 0 4\tMira\n"


@pytest.mark.parametrize("blank", [" ", "\t", "\u3000 "])
def test_a_tag_without_a_token_is_skipped_but_still_begins_its_entity(bench, blank):
    content = f"Oslo B-LOC\n{blank}B-LOC\nRome I-LOC\n{blank}I-LOC\nslept O\n"
    assert converted(bench, content) == ("Oslo Rome slept\n", ["LOC Oslo", "LOC Rome"])


def test_the_bad_files_of_a_folder_are_all_named(bench):
    save("in/a.conll", "Oslo B-LOC\nslept\n")
    save("in/b.conll", "Rome\nwoke O\n")
    with pytest.raises(InputError, match=r"(?s)a.conll:2: .*b.conll:1: "):
        bench.tool("rover", "convert", source="in", out="out")


def test_one_document_does_not_replace_another_of_the_same_name(bench):
    save("in/a.conll", "Oslo B-LOC\n-DOCSTART- O\nRome B-LOC\n")
    save("in/a-1.conll", "Anna B-PER\n")
    with pytest.raises(InputError, match="gives the document a-1, as another file does"):
        bench.tool("rover", "convert", source="in", out="out")


@pytest.mark.parametrize(
    "content",
    [GERMEVAL + NESTED.replace("3\t", "n/a\t"), re.sub(r"[^\t\n]+", r'"\g<0>"', GERMEVAL + NESTED)],
)
def test_a_damaged_number_or_quoted_cells_leave_the_tokens_as_they_are(bench, content):
    assert converted(bench, content)[0] == "Hafenbahn Kiel nach Plön\n"


def test_tags_are_not_taken_for_tokens(bench):
    content = "B-LOC\tOslo\tB-LOC\nO\tfroze\tO\n"
    assert "--token-column" in refusal_of(bench, content)
    assert converted(bench, content, token_column=2) == ("Oslo froze\n", ["LOC Oslo"])
