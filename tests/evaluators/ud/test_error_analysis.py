"""LAS by the properties of the gold's words, for one system and side by side."""

import json
import random

import numpy as np
import pytest
from support import cli, write
from support.conllu_pairs import conllu

from runtally import InputError
from runtally.evaluators.ud.reading.fields import NO_HEAD, ROOT
from runtally.evaluators.ud.scores.trees import depths, projective_arcs

# "on it" belongs to "hearing", across the verb.
GOLD = conllu(
    """1 A a DET _ 2 det
    2 hearing hearing NOUN _ 3 nsubj
    3 began begin VERB _ 0 root
    4 on on ADP _ 5 case
    5 it it PRON _ 2 nmod
    6 . . PUNCT _ 3 punct"""
)
FLAT = GOLD.replace("2\tnmod", "3\tobl")


def slices(table):
    return {f.key: [f.values["correct"], f.values["words"]] for f in table.findings}


def test_depth_and_projectivity_follow_their_definitions():
    chance = random.Random(16)
    for _ in range(200):
        size = chance.randint(1, 14)
        order = chance.sample(range(size), size)
        parent = [ROOT] * size
        for place, word in enumerate(order[1:], 1):
            untidy = chance.choice([ROOT, NO_HEAD, chance.randrange(size)])
            parent[word] = untidy if chance.random() < 0.1 else chance.choice(order[:place])
        chains = []
        for word in range(size):
            chain = [word]
            while parent[chain[-1]] >= 0 and len(chain) <= size:
                chain.append(parent[chain[-1]])
            chains.append(chain if parent[chain[-1]] == ROOT else [])
        depth = depths(np.array(parent))
        assert depth.tolist() == list(map(len, chains))
        found = projective_arcs(np.array(parent), depth)
        for word, head in enumerate(parent):
            between = range(min(word, head) + 1, max(word, head)) if head >= 0 else ()
            assert not chains[word] or found[word] == all(head in chains[n] for n in between)


def test_each_table_splits_the_gold_words_and_leads_to_the_wrong_ones(bench):
    run = bench.run("ud", gold=write("g.conllu", GOLD * 2), systems=write("x.conllu", GOLD + FLAT))
    tables = {table.name: table for table in bench.breakdowns(run)["x"]}
    assert slices(tables["arc_length"]) == {"1": [6, 6], "3-6": [3, 4], "root": [2, 2]}
    assert slices(tables["direction"]) == {"left": [3, 4], "right": [6, 6], "root": [2, 2]}
    assert slices(tables["depth"]) == {"1": [2, 2], "2": [4, 4], "3": [3, 4], "4": [2, 2]}
    assert slices(tables["projectivity"]) == {"projective": [10, 10], "non-projective": [1, 2]}
    assert slices(tables["pos"])["PRON"] == [1, 2]
    listed = cli("breakdown", 1, "--by", "arc_length", "--row", "3-6", "--json").stdout
    assert [json.loads(line)["case"] for line in listed.splitlines()] == ["g:2"]
    (by_relation,) = bench.breakdowns(run, by="relation")["x"]
    assert by_relation == tables["las"]
    assert by_relation.rows["root"].values["F1"] == 1
    with pytest.raises(InputError, match="Did you mean 'arc_length'"):
        bench.breakdowns(run, by="arclength")
    with pytest.raises(InputError, match="Did you mean 'depth'"):
        bench.breakdowns(run, of="dept")


def test_systems_stand_side_by_side_with_their_seeds_averaged(bench):
    outputs = {"a/seed1": GOLD, "a/seed2": FLAT, "b": FLAT}
    systems = [write(f"{name}.conllu", text) for name, text in outputs.items()]
    run = bench.run("ud", gold=write("g.conllu", GOLD), systems=systems)
    (lengths,) = bench.side_by_side(run, by="arc_length")
    assert lengths.value("a", "3-6") == pytest.approx((0.75, 0.125**0.5))
    (confused,) = bench.side_by_side(run, of="relation", seeds=False)
    assert [confused.value(name, "nmod as obl").mean for name in outputs] == [0, 1, 1]
    printed = " ".join(cli("breakdown", 1, "--by", "arc_length").stdout.split())
    assert "3-6 2 75.00% ± 35.36 50.00%" in printed
    assert printed.endswith("● a ■ b")
    bench.run("ud", gold="g.conllu", systems=[f"t{n}=b.conllu" for n in range(6)] + ["g.conllu"])
    ranked = " ".join(cli("breakdown", "1:b", 2, "--of", "projectivity").stdout.split())
    assert "words 5 1 2:g 100.00% 100.00% 1:b 100.00% 0.00% 2:t0" in ranked
    assert "█" in ranked
