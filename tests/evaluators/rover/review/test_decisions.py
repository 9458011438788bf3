import json
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import cli, spelling_files, value_of
from support.brat import DEMO, DEMO_RUN, corpus, counts_of, words_in

from runtally import InputError, Workbench
from runtally.browser import Browser
from runtally.evaluators.rover.formats.spans import Span
from runtally.evaluators.rover.voting.decision_log import ChoiceLog

TEXT = "Anna Maria met Paris in New York.\n"
A = ["PER Paris", "LOC New", "LOC York"]
B = ["LOC Paris", "LOC New", "LOC York"]
PARIS = {"document": "doc", "start": 15, "end": 20}


@pytest.fixture
def run(bench):
    return bench.run("rover", **corpus(TEXT, a=A, b=B))


def exported(bench, run):
    report = bench.export(run, format="brat", out="out", force=True)
    return words_in("out/doc.ann")[:-2], report["ties"]["open"]


def test_listed_ties_can_be_handed_back_with_a_choice(run):
    (tie,) = map(json.loads, cli("ties", "1", "--json").stdout.splitlines())
    assert [reading["systems"] for reading in tie["readings"]] == [["b"], ["a"]]
    assert "systems" not in cli("ties", "1", "--json", "--blind").stdout
    assert "PER “Paris”" in cli("ties", "1").stdout
    choice = json.dumps([tie | {"choose": 2, "note": "a name; DROP TABLE"}], indent=2)
    assert "0 of 1 tie open" in cli("ties", "1", "--apply", "-", "--by", "zoë", input=choice).stdout
    (decided,) = map(
        json.loads, cli("ties", "1", "--json", "--queue", "decided").stdout.splitlines()
    )
    assert [(d["by"], d["note"]) for d in decided["decisions"]] == [("zoë", "a name; DROP TABLE")]
    assert "0 of 1 tie remain" in cli("export", "1", "--format", "brat", "--out", "out").stdout
    assert words_in("out/doc.ann") == A


def test_decisions_outlive_runs_and_a_finished_run_never_changes(bench, run):
    bench.decide(run, [PARIS | {"choose": 0}])
    assert counts_of(bench.show(run), "rover", "ties") == [1, 1]
    bench.remove(run)
    again = bench.run("rover", texts="texts", systems=["second=b", "a"], out="new")
    assert (counts_of(again, "rover", "ties"), again.warnings) == ([0, 1], [])
    assert words_in("new/doc.ann") == A[1:]


def test_the_store_alone_is_enough_to_decide_rescore_and_export(bench):
    run = bench.run("rover", **corpus(TEXT, a=A, b=B), out="first")
    shutil.copy(bench.path, "laptop.db")
    for folder in ("texts", "a", "b", "first"):
        shutil.rmtree(folder)
    laptop = Workbench("laptop.db")
    laptop.decide(run.id, [PARIS | {"choose": 2}])
    rescored = laptop.rescore(run.id, label="decided")
    assert (value_of(rescored, "a"), value_of(rescored, "b")) == (1, 2 / 3)
    assert rescored.layout.signature != run.layout.signature
    assert exported(laptop, "decided") == (["PER Paris"], 0)
    assert not Path("first").exists()


@pytest.mark.parametrize(
    ("b", "kept", "still_open"),
    [
        (["ORG Paris", *B[1:]], ["X Paris"], 0),
        (["LOC met Paris", *B[1:]], ["X Paris"], 1),
        (None, ["X Paris"], 0),
    ],
)
def test_a_decision_is_applied_and_flagged_when_the_readings_change(
    bench, run, b, kept, still_open
):
    bench.decide(run, [PARIS | {"spans": [{"label": "X", "start": 15, "end": 20}]}])
    again = bench.run("rover", **corpus(TEXT, a=A if b else A[1:], b=b or B[1:]))
    assert "the readings changed in 1 decided region" in again.warnings[0]
    assert exported(bench, again) == (kept, still_open)
    (flagged,) = bench.ties(again, queue="changed")
    bench.decide(again, [flagged | {"choose": 0}])
    assert (bench.ties(again, queue="changed"), exported(bench, again)) == ([], ([], 0))


def test_choose_counts_the_readings_that_were_listed(bench, run):
    (tie,) = bench.ties(run)
    late = bench.run("rover", **corpus(TEXT, a=A, b=B, late=A))
    assert bench.ties(late, queue="close")[0]["readings"][0]["spans"][0]["label"] == "PER"
    assert [bench.decide(late, [tie | {"choose": 2}])["recorded"] for _ in range(2)] == [1, 0]
    assert exported(bench, late) == (["PER Paris"], 0)
    assert [region["text"] for region in bench.ties(late, queue="changed")] == ["Paris"]


def test_a_listed_reading_that_no_system_gives_any_more_can_be_chosen(bench, run):
    (tie,) = bench.ties(run)
    later = bench.run("rover", **corpus(TEXT, a=B, b=B))
    bench.decide(later, [tie | {"choose": 2}])
    assert exported(bench, later) == (["PER Paris"], 0)


def test_bounds_that_contradict_the_fragments_are_refused(bench, run):
    span = {"label": "A", "start": 0, "end": 20, "fragments": [[0, 4], [5, 10]]}
    with pytest.raises(InputError, match="'fragments' run from 0 to 10, unlike"):
        bench.decide(run, [PARIS | {"spans": [span]}])


def test_settle_without_apply_is_refused(run):
    refused = cli("ties", "1", "--settle")
    assert (refused.returncode, "--settle needs --apply" in refused.stderr) == (2, True)


def test_differing_decisions_conflict_until_someone_settles_them(bench, run):
    bench.decide(run, [PARIS | {"choose": 2}], by="one")
    assert bench.decide(run, [PARIS | {"choose": 2}], by="two")["conflicts"] == 0
    for _ in ("made", "repeated"):
        assert bench.decide(run, [PARIS | {"choose": 0}], by="two")["conflicts"] == 1
    assert exported(bench, run) == (["LOC Paris"], 1)
    assert "decisions conflict in 1 region" in bench.rescore(run).warnings[0]
    bench.decide(run, [PARIS | {"choose": 0}], by="three", settle=True)
    assert exported(bench, run) == ([], 0)
    session = bench.review(run, "three").session
    session.undo()
    assert len(bench.ties(run, queue="conflicts")[0]["decisions"]) == 2


def test_a_span_may_absorb_its_neighbours_or_stand_where_nobody_marked_any(bench, run):
    joined = {"start": 24, "end": 27, "spans": [{"label": "LOC", "start": 24, "end": 32}]}
    added = {"start": 0, "end": 10, "spans": [{"label": "PER", "fragments": [[0, 4], [5, 10]]}]}
    bench.decide(run, [PARIS | joined, PARIS | added])
    bench.export(run, format="brat", out="out")
    assert words_in("out/doc.ann") == ["PER Anna Maria", "LOC Paris", "LOC New York"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"choose": 3}, "from 1 to 2"),
        ({"choose": True}, "from 1 to 2"),
        ({"chose": 1}, "Did you mean 'choose'"),
        ({"choose": 1, "document": "docs"}, "Did you mean 'doc'"),
        ({"choose": 1, "end": 19}, "nearest is from 15 to 20"),
        ({"choose": 1, "text": "Rome"}, "the text there is 'Paris'"),
        ({"defer": "no"}, "true or false"),
        ({"spans": [{"label": "A", "fragments": [[0, 4], [2, 6]]}]}, "overlap"),
        ({"choose": 2}, "contradicts choice 1"),
        ({"spans": [{"label": "A\tB", "start": 0, "end": 4}]}, "no usable label"),
        ({"spans": [{"label": "A", "start": 0, "end": 400}]}, "end <= 34"),
    ],
)
def test_one_bad_choice_records_none(bench, run, fault, message):
    with pytest.raises(InputError, match=f"choice 2: .*{message}"):
        bench.decide(run, [PARIS | {"choose": 1}, PARIS | fault])
    assert len(bench.ties(run)) == 1


def test_deciding_part_of_an_earlier_decision_again_spares_the_rest(bench):
    text, people = "Anna Maria Lopez Vega spoke.", ["PER Anna Maria", "PER Lopez Vega"]
    first = bench.run("rover", **corpus(text, a=people, b=["ORG Anna Maria Lopez Vega"]))
    bench.decide(first, [bench.ties(first)[0] | {"choose": 2}], by="one")
    split = bench.run("rover", **corpus(text, a=people, b=["LOC Anna Maria", "LOC Lopez Vega"]))
    anna = bench.ties(split, queue="changed")[0]
    assert bench.decide(split, [anna | {"choose": 2}], by="two")["conflicts"] == 0
    bench.decide(split, [anna | {"choose": 2}], by="one")
    assert [region["text"] for region in bench.ties(split, queue="changed")] == ["Lopez Vega"]
    bench.export(split, format="brat", out="out")
    assert words_in("out/doc.ann") == people


def test_a_kept_neighbour_stays_open_and_an_added_span_outlives_a_second_choice(bench, run):
    spans = [{"label": "X", "start": 15, "end": 27}, {"label": "PER", "start": 0, "end": 4}]
    choice = {"document": "doc", "start": 24, "end": 27, "spans": spans, "keep": True}
    assert bench.decide(run, [choice])["recorded"] == 1
    assert [tie["text"] for tie in bench.ties(run)] == ["Paris"]
    bench.decide(run, [{"document": "doc", "start": 24, "end": 27, "choose": 1}])
    assert exported(bench, run) == (["PER Anna", "LOC Paris"], 1)


def test_undo_passes_over_a_decision_that_someone_has_overruled(bench, run):
    for by, choose, settle in (("one", 1, False), ("two", 2, False), ("two", 2, True)):
        bench.decide(run, [PARIS | {"choose": choose}], by=by, settle=settle)
    session = bench.review(run, "one").session
    assert (session.undo(), session.redo(), exported(bench, run)) == (
        [],
        [],
        (["PER Paris"], 0),
    )


def test_additions_that_overlap_are_refused_and_one_may_be_applied_twice(bench, run):
    wide = {
        "document": "doc",
        "start": 5,
        "end": 10,
        "spans": [{"label": "P", "start": 0, "end": 10}],
    }
    with pytest.raises(InputError, match="contradicts"):
        bench.decide(run, [wide, wide | {"start": 0, "end": 4, "spans": []}])
    assert [bench.decide(run, [wide])["recorded"] for _ in range(2)] == [1, 0]


def test_other_evaluators_have_no_ties(bench):
    bench.run("spelling", **spelling_files(one={}))
    for action in (
        bench.ties,
        bench.rescore,
        lambda run: bench.export(run, format="brat", out="x"),
    ):
        with pytest.raises(InputError, match="spelling runs"):
            action(1)


STEPS = st.tuples(
    st.sampled_from(["choose", "choose", "stretch", "defer", "undo", "redo", "look"]),
    st.integers(0, 1),
    st.integers(0, 3),
    st.integers(0, 2),
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=5, max_size=25), st.randoms())
def test_the_live_scores_of_two_people_equal_a_rescored_run(tmp_path_factory, steps, random):
    bench = Browser(tmp_path_factory.mktemp("store") / "runs.db")
    run = bench.run("rover", **DEMO_RUN, gold=DEMO / "reference")
    sessions = [bench.review(run, name).session for name in ("one", "two")]
    for action, person, place, reading in steps:
        session = sessions[person]
        entry = session.entries[place]
        region = entry.region
        if action == "look":
            session.take(session.vote.new_decisions())
        elif action in ("undo", "redo"):
            getattr(session, action)()
        else:
            spans = {
                "choose": region.readings[reading].spans,
                "stretch": (Span(max(region.start - 30 * reading, 0), region.end, "X"),),
                "defer": None,
            }[action]
            settle, keep = entry.queue == "conflicts", place == 1
            if draft := session.draft_decision(entry, spans, "", settle=settle, keep=keep):
                session.record([draft])
    rescored = bench.rescore(run)
    for session in sessions:
        session.take(session.vote.new_decisions())
        assert [session.open_ties, session.total_ties] == counts_of(rescored, "rover", "ties")
        assert session.live_scores.against_gold == value_of(rescored, "rover")
        for system, score in session.live_scores.ranking:
            assert score == value_of(rescored, system, name="vote.exact.F1")
    log = sessions[0].vote.log.read({d.digest for d in sessions[0].vote.documents})[0]
    shuffled = ChoiceLog()
    for entry in random.sample(log, len(log)):
        shuffled.take(entry)
    standing = {uuid for uuid, choice in shuffled.known.items() if shuffled.stands(choice)}
    assert standing == {choice.uuid for choice in sessions[0].vote.standing}
