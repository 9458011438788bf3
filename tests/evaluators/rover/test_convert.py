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
