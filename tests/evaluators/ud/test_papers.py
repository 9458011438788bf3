"""A real shared task and a real paper's experiments, against figures that were computed apart."""

import json

import pytest


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


@pytest.mark.slow
def test_all_teams_of_a_shared_task_have_udevals_counts(bench, shared_data):
    task = shared_data / "ud" / "conll18"
    run = bench.run("ud", gold=task / "gold", systems=sorted((task / "teams").iterdir()))
    found = {(s.system, s.name): list(s.counts.values()) for s in run.metrics if s.group == "all"}
    expected = read(task / "expected.json")
    assert len(expected) == 25
    assert {team: {n: found[team, n] for n in own} for team, own in expected.items()} == expected
    assert not any("GramEval" in warning for warning in run.warnings)


@pytest.mark.slow
def test_a_papers_seeds_checkpoints_and_slices(bench, shared_data):
    folder = shared_data / "ud" / "experiments"
    expected, release = read(folder / "expected.json"), folder / "treebank"
    systems = sorted([*folder.glob("exp/*/seed*"), *folder.glob("ckpt/*")])
    run = bench.run("ud", gold=release, train=release, systems=systems)
    scores = {(s.system, s.name): s for s in run.metrics if s.group == "vi_vtb"}
    wanted = {f"epoch{epoch}": las for epoch, las in expected["checkpoints"].items()}
    for name, own in expected["configurations"].items():
        wanted |= {f"{name}/seed{seed}": las for seed, las in enumerate(own["LAS"], 1)}
    assert {name: round(scores[name, "LAS"].value, 6) for name in run.systems} == wanted

    one = expected["base/seed1"]
    tables = {table.name: table for table in bench.breakdowns("1:base/seed1")["base/seed1"]}
    names = {"head_side": "direction", "vocabulary": "seen"}
    assert {
        name: {
            row.key: [row.values["correct"], row.values["words"]]
            for row in tables[names.get(name, name)].findings
        }
        for name in one["slices"]
    } == one["slices"]
    right, words = one["slices"]["punctuation"]["other"]
    assert list(scores["base/seed1", "LAS.nopunct"].counts.values()) == [right, words, words]
    assert scores["base/seed1", "LAS.subtypes"].counts["correct"] == one["correct_with_subtypes"]
