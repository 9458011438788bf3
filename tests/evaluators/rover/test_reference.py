"""Against BRATEval, bratiaa and the Perl scripts, as the reference data recorded them."""

import json
import shutil
from pathlib import Path

import pytest
from support.brat import counts_of, save, written

MODES = {
    "exact": "exact",
    "overlap": "overlap",
    "approx_0.8": "approx",
    "exact_any_type": "exact.unlabelled",
    "overlap_any_type": "overlap.unlabelled",
}
# What each case's `must_report` asks for, in our words.
REPORTS = {
    "newline_in_ann_line": "doc.ann:2: 'York' is not a BRAT line",
    "other_lines": "E1 is a Hire event, but its trigger T2 is not",
    "crlf_not_counted": "all fit if CRLF counts as one character",
    "astral_utf16": "all fit if they count UTF-16 units",
    "bom_in_text": "all fit if the byte-order mark is not counted",
    "spaces_for_tabs": "columns are separated by spaces, not tabs",
    "offset_past_end": "T2 ends at 99, but the text has 25 characters",
    "missing_file": "sys2 has no file for this text",
}


@pytest.fixture
def data(shared_data):
    return shared_data / "rover"


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def real(data):
    return {"texts": data / "real/gold", "systems": sorted((data / "real/systems").iterdir())}


def mlia(data):
    return {"texts": data / "mlia/ref", "systems": sorted((data / "mlia").glob("sys*"))}


def vote_cases(data):
    for name, case in load(data / "cases/vote/index.json").items():
        folder = data / "cases/vote" / name
        systems = [f"{name}/sys{n}" for n in range(1, case["systems"] + 1)]
        save(f"{name}/texts/doc.txt", (folder / "doc.txt").read_bytes())
        for system in map(Path, systems):
            system.mkdir()
            if (source := folder / f"{system.name}.ann").exists():
                shutil.copy(source, system / "doc.ann")
        yield name, case, folder, {"texts": f"{name}/texts", "systems": systems}


def triples(rows):
    return {label: [row["tp"], row["fp"], row["fn"]] for label, row in rows.items()}


def test_the_small_votes_with_their_ties_and_warnings(bench, data):
    for name, case, folder, inputs in vote_cases(data):
        run = bench.run("rover", **inputs, ties="omit", out=f"{name}/out")
        expected = written(folder / "expected.ann")
        if name in ("newline_inside", "newline_in_ann_line"):
            # The recorded span holds a line break, and brat loads it only as two fragments.
            expected = [span.replace("7 15", "7 10;11 15") for span in expected]
        assert written(f"{name}/out/doc.ann") == expected, name
        tied = [
            sorted(
                [f"{s['label']} {s['start']} {s['end']}" for s in reading["spans"]]
                for reading in tie["readings"]
                if reading["votes"] == tie["readings"][0]["votes"]
            )
            for tie in bench.ties(run)
        ]
        assert tied == [sorted(tie) for tie in case["ties"]], name
        if "must_report" in case:
            assert REPORTS[name] in "\n".join(run.warnings)
        else:
            assert run.warnings == [], name


@pytest.mark.parametrize("divisor", ["2", "3.5"])
@pytest.mark.slow
def test_legacy_is_the_perl_output_byte_for_byte(bench, data, divisor):
    legacy = {"vote": "legacy", "divisor": divisor}
    for name, _, folder, inputs in vote_cases(data):
        bench.run("rover", **inputs, **legacy, out=f"{name}/out")
        expected = (folder / f"perl_div{divisor}.ann").read_bytes()
        assert Path(name, "out/doc.ann").read_bytes() == expected, name
    for inputs, folder in ((real(data), "real/votes"), (mlia(data), "mlia")):
        run = bench.run("rover", **inputs, **legacy, out=folder)
        files = list((data / folder / f"perl_div{divisor}").glob("*.ann"))
        assert len(files) == len(list(Path(folder).glob("*.ann")))
        for path in files:
            assert Path(folder, path.name).read_bytes() == path.read_bytes(), path
        recorded = load(data / folder.split("/")[0] / "expected/brateval.json")
        for system, modes in recorded[f"perl_div{divisor}"].items():
            for label, counts in triples(modes["exact"]).items():
                assert counts_of(run, system, "vote.exact.F1", label) == counts


def test_the_small_scoring_cases(bench, data):
    cases = data / "cases/scoring"
    run = bench.run("rover", texts=cases / "gold", systems=[cases / "sys"], gold=cases / "gold")
    for mode in ("exact", "overlap"):
        for name, case in load(cases / "expected.json").items():
            results = bench.cases(f"{run.id}:sys", tag=("document", name))
            first = run.layout.counts.index(f"{mode}.tp")
            recorded = [result.counts[first : first + 3] for result in results]
            assert list(map(sum, zip(*recorded, strict=True))) == case["right"][mode], name


def test_real_systems_get_brateval_s_counts_in_every_mode(bench, data):
    run = bench.run(
        "rover", **real(data), gold=data / "real/gold", vote="region", ties="omit", out="out"
    )
    for system, modes in load(data / "real/expected/brateval.json")["gold"].items():
        for theirs, ours in MODES.items():
            expected = triples(modes[theirs])
            # Which label an overlap is credited to depends on BRATEval's hash order.
            for label in ["all"] if theirs == "overlap_any_type" else expected:
                assert counts_of(run, system, f"{ours}.F1", label) == expected[label]
    assert counts_of(run, "rover", "ties") == [41, 41]
    assert counts_of(run, "rover", "exact.F1") == [245, 98, 468]
    for path in (data / "real/votes/region_plurality").glob("*.ann"):
        assert written(f"out/{path.name}") == written(path)
    ties = load(data / "real/expected/ties.json")
    assert [(t["document"], t["start"], t["end"]) for t in bench.ties(run)] == [
        (t["document"], t["start"], t["end"]) for t in ties
    ]
    assert len(bench.ties(run, queue="all")) == 945


def test_the_character_vote_and_pairwise_agreement(bench, data):
    run = bench.run("rover", **real(data), gold=data / "real/gold", vote="char")
    assert counts_of(run, "rover", "exact.F1") == [255, 148, 458]
    expected = load(data / "real/expected/bratiaa.json")
    found = bench.tool("rover", "agree", **real(data))["labels"]
    for label, row in ({"all": expected} | expected["per_label"]).items():
        wanted = {"mean": row["mean_f1"], "deviation": row["sd"]}
        assert found[label] == pytest.approx(wanted, abs=1e-6)


@pytest.mark.slow
def test_the_large_texts(bench, data):
    run = bench.run("rover", **mlia(data), vote="region", ties="omit", out="out")
    assert counts_of(run, "rover", "ties") == [15726, 15726]
    assert sum(len(written(path)) for path in Path("out").glob("*.ann")) == 326
    assert len(bench.tool("rover", "check", **mlia(data))["findings"]) == 21
    recorded = load(data / "mlia/expected/brateval.json")["perl_div2"]
    scored = bench.tool(
        "rover", "score", gold=data / "mlia/perl_div2", systems=mlia(data)["systems"]
    )
    for system, rows in scored["systems"].items():
        assert triples(rows) == triples(recorded[system]["exact"])
