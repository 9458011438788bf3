"""The votes that score each span: `pooled` and `crowd`."""

import random

import pytest
from support import cli, value_of
from support.brat import ann, corpus, counts_of, save, words_in, written

NESTED = "Bank of Spain has a left and right knee.\n"


def places(label, *numbers):
    return [f"{label} {6 * n} {6 * n + 5}" for n in numbers]


def test_other_places_break_a_tie_and_the_listing_says_why(bench):
    inputs = corpus(
        "Paris paris PARIS\n", a=places("LOC", 0, 1, 2), b=[*places("ART", 0), *places("LOC", 1, 2)]
    )
    run = bench.run("rover", **inputs, out="out")
    assert (written("out/doc.ann")[0], counts_of(run, "rover", "ties")) == ("LOC 0 5", [0, 0])
    # 1/2 here and 1 elsewhere, which weighs 0.7 * 2/3.
    why = "LOC “Paris” scores 0.73: 1 of 2 votes here, 100% in 2 other places."
    assert bench.ties(run, queue="close")[0]["why"] == why
    assert counts_of(bench.run("rover", **inputs, vote="region"), "rover", "ties") == [1, 1]


def test_what_all_voters_gave_stays_although_its_string_loses_elsewhere(bench):
    text = "Paris " * 40
    others = {name: places("LOC", 0) for name in "bcdefghijklmnopqrstuvwxyzABCD"}
    bench.run(
        "rover",
        **corpus(text, a=[*places("LOC", 0), *places("X", *range(1, 40))], **others),
        out="out",
    )
    assert written("out/doc.ann") == ["LOC 0 5"]


@pytest.mark.parametrize("vote", ["pooled", "crowd"])
def test_nested_touching_and_discontinuous_spans_of_a_majority_survive(bench, vote):
    spans = ["ORG Bank of Spain", "LOC Spain", "X 14 15", "X 15 17", "BODY 20 24;35 39"]
    inputs = corpus(NESTED, a=spans, b=spans, c=["ORG Bank of Spain", "X 14 17", "BODY left"])
    bench.run("rover", **inputs, vote=vote, out="out")
    assert words_in("out/doc.ann") == [
        "ORG Bank of Spain",
        "LOC Spain",
        "X h",
        "X as",
        "BODY left knee",
    ]


def test_a_shared_top_score_is_a_tie_even_below_the_lowest_score(bench):
    run = bench.run(
        "rover", **corpus("Paris", a=["A Paris"], b=["B Paris"], c=["C Paris"]), out="out"
    )
    assert (written("out/doc.ann"), counts_of(run, "rover", "ties")) == ([], [1, 1])
    why = "A tie. A “Paris” scores 0.33, but needs 0.34 to enter the reference"
    assert bench.ties(run)[0]["why"].startswith(why)


def test_a_run_is_rescored_with_its_own_vote_and_keeps_its_label(bench):
    inputs = corpus(
        "Paris Paris\n", a=places("LOC", 0, 1), b=[*places("ART", 0), *places("LOC", 1)]
    )
    run = bench.run("rover", **inputs, vote="region", label="campaign")
    again = bench.rescore(run)
    assert (again.options["vote"], again.metrics, bench.show("campaign").id) == (
        "region",
        run.metrics,
        2,
    )
    assert bench.rescore(run, label="").label == ""


def test_the_crowd_vote_learns_who_confuses_what(bench):
    words = [f"w{n:04}" for n in range(120)]
    truth = [*places("PER", *range(0, 60, 3)), *places("LOC", *range(60, 120, 3))]
    muddled = [entity.replace("LOC", "PER") for entity in truth]
    voters = {"good": truth, "fine": truth, "muddled": muddled, "lazy": truth[15:]}
    run = bench.run("rover", **corpus(" ".join(words), **voters), vote="crowd", out="out")
    assert written("out/doc.ann") == sorted(truth)
    profiles = {system.name: list(system.profile.values()) for system in run.layout.systems}
    assert profiles["good"] == ["100.00%", "none"]
    assert profiles["muddled"] == ["50.00%", "LOC as PER (20)"]
    assert "misses PER (15)" in cli("show", "1", "--db", bench.path).stdout


def test_pooled_on_real_systems_and_the_gain_of_the_priority_queue(bench, shared_data):
    real = shared_data / "rover/real"
    inputs = {
        "texts": real / "gold",
        "gold": real / "gold",
        "systems": sorted(real.glob("systems/*")),
    }
    assert round(100 * value_of(bench.run("rover", **inputs), "rover"), 1) == 48.2
    review = bench.review(1, "gold")
    gold = {document.name: document.gold.spans for document in review.session.vote.documents}
    queue, reached = review.listing("priority", blind=False).data, []
    for first, stop in ((0, 25), (25, 100), (100, 200)):
        choices = []
        for region in queue[first:stop]:
            there = (
                s
                for s in gold[region["document"]]
                if s.start < region["end"] and s.end > region["start"]
            )
            spans = [{"label": s.label, "start": s.start, "end": s.end} for s in there]
            choices.append(("", region | {"spans": spans, "keep": True}))
        review.apply(choices, settle=False)
        reached.append(100 * review.session.live_scores.against_gold)
    assert reached == pytest.approx([52.2, 58.9, 67.1], abs=0.6)


def test_crowd_beats_region_on_a_simulated_crowd(bench, shared_data):
    """Twenty workers, five for each text, who each miss and mislabel entities at their own rate."""
    draw = random.Random(1)
    labels = ["person", "location", "group", "product", "corporation", "creative-work"]
    workers = {
        f"w{n}": (draw.uniform(0.05, 0.7), draw.uniform(0, 0.5), draw.choice(labels))
        for n in range(20)
    }
    gold = shared_data / "rover/real/gold"
    for path in sorted(gold.glob("*.txt")):
        text, truth = path.read_bytes().decode(), written(path.with_suffix(".ann"))
        for name in draw.sample(sorted(workers), 5):
            misses, slips, favourite = workers[name]
            given = [
                f"{favourite} {entity.split(' ', 1)[1]}" if draw.random() < slips else entity
                for entity in truth
                if draw.random() > misses
            ]
            save(f"crowd/{name}/{path.stem}.ann", ann(text, given))
    systems = sorted(bench.folder.glob("crowd/*"))
    inputs = {"texts": gold, "gold": gold, "systems": systems, "missing": "partial"}
    region, crowd = (bench.run("rover", **inputs, vote=vote) for vote in ("region", "crowd"))
    assert value_of(crowd, "rover") > value_of(region, "rover") + 0.05
