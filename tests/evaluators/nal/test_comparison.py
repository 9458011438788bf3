"""A diff lists what reasoners derived differently, and nothing else."""

import json

from support import cli, execute, scripted_reasoner, write

GOAL = "OUT: goal. %1.00;0.81%"
TEST = "a.\n''expect-cycle(9, 1): OUT goal."


def run(bench, *lines, test=TEST):
    write("1.0.nal", test)
    return bench.run("nal", suite="1.0.nal", reasoner=scripted_reasoner(*lines))


def changes(bench, *runs):
    found = bench.changed_items("1.0", *runs)
    return [(change.item["term"], change.change, change.when["cycle"]) for change in found]


def test_conclusions_are_a_change_at_level_2_and_noise_is_none(bench):
    first = ["1=OUT: <a <-> <$x --> b>>. %1.00;0.45% {1 : 7;8}", "2=OUT: twice. %1.00;0.30%"]
    rest = ["2=OUT: twice. %1.00;0.50%", "2=OUT: old. %1.00;0.90%", f"3={GOAL}"]
    base = run(bench, *first, *rest)
    respelt = "1=OUT: $0.5;0.5;0.5$ <<$1 --> b> <-> a>. %1.0;0.450% {1 : 93;41}"
    noisy = run(bench, *reversed(rest), first[1], respelt, respelt)
    assert bench.diff(base, noisy).gate_failures(change=True) == []
    assert changes(bench, base, noisy) == []
    other = run(bench, first[0], "2=OUT: twice. %1.00;0.20%", rest[0], "3=OUT: new.", f"3={GOAL}")
    expected = [("twice", "other value", 2), ("old", "lost", 2), ("new", "gained", 3)]
    assert changes(bench, base, other) == expected
    gated = cli("diff", 1, 3, "--fail-on-change")
    assert gated.returncode == 1
    assert "1 other value, 1 lost, 1 gained, from cycle 2" in " ".join(gated.stdout.split())
    (listed,) = bench.diff(base, other).to_json()["differences"]
    assert (listed["level"], listed["change"], listed["first_change"]) == (
        2,
        "output",
        {"cycle": 2},
    )
    shown = " ".join(cli("diff", 1, 3, "--case", "1.0").stdout.split())
    assert "OUT twice . other value 2 1.0 0.3 1.0 0.2" in shown


def test_what_a_longer_play_adds_is_no_change(bench):
    sooner = run(bench, f"2={GOAL}", "4=OUT: more.")
    later = run(bench, "4=OUT: more.", f"5={GOAL}")
    assert changes(bench, sooner, later) == [("goal", "later", 2)]
    assert changes(bench, later, sooner) == [("goal", "earlier", 2)]
    diff = bench.diff(sooner, later)
    assert diff.gate_failures(max_drop="steps=3") == diff.gate_failures(max_drop="steps=150%") == []
    assert diff.gate_failures(max_drop="steps@NAL-1=149%") == [
        "2:r took 5 steps in NAL-1 where 1:r took 2, a rise of more than 149%"
    ]
    assert [cli("show", 2, "--max", f"steps={n}").returncode for n in (4, 5)] == [1, 0]
    assert [cli("show", 2, "--max", f"seconds={n}").returncode for n in (0, 500)] == [1, 0]
    glance = " ".join(cli("diff", 1, 2).stdout.split())
    assert "all 1:r ██████ 1/1 ██░░░░ 2 " in glance
    assert "2:r ██████ 1/1 ██████ 5 " in glance


def test_what_follows_from_inputs_that_one_play_never_had_is_no_change(bench):
    test = f"{TEST}\nb.\n''expect-cycle(9, 1): OUT end."
    passed = run(bench, f"2={GOAL}", "3=OUT: end.", test=test)
    failed = run(bench, "1=OUT: early.", test=test)
    assert changes(bench, passed, failed) == [("early", "gained", 1), ("goal", "lost", 2)]


def test_a_run_with_no_hash_of_its_conclusions_is_not_called_changed(bench):
    run(bench, f"2={GOAL}"), run(bench, f"2={GOAL}")
    execute(bench.path, "UPDATE results SET answer = '' WHERE run_id = 1")
    report = json.loads(cli("diff", 1, 2, "--json").stdout)
    assert (report["summary"]["same"], report["differences"]) == (1, [])
    assert "without a hash of its outputs" in report["warnings"][0]
    diff = bench.diff(1, 2)
    assert diff.gate_failures(change=True) == report["warnings"]
    assert diff.gate_failures() == diff.gate_failures(change=True, allow_missing=True) == []


def test_a_delay_that_the_steps_hide_is_a_change(bench):
    test = "a.\n9\n''expect-contains: OUT goal."
    sooner, later = (run(bench, f"{cycle}={GOAL}", test=test) for cycle in (2, 5))
    assert changes(bench, sooner, later) == [("goal", "later", 2)]
    assert bench.diff(sooner, later).gate_failures(change=True)
