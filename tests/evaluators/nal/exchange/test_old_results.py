import json
import re
from pathlib import Path

import pytest
from support import cli, value_of, write

from runtally import InputError

HEADER = "序号,测试组,推理器类型,推理测试名称,是否成功,步数,运行耗时(秒)\n"
RESULTS = {
    "NAL-1": {
        "NAL-1.1 演绎": {
            "ONA": {"success": False, "success_cycles": [], "output_std": "输出\n", "mine": [1]},
            "=other": {
                "success": True,
                "success_cycles": [1, 2],
                "output_err": None,
                "time_diff": 1,
            },
        },
        "NAL-1.0 修正": {"ONA": {"success": True, "success_cycles": [1], "time_diff": 0.8}},
    }
}


def test_the_reference_results_diff_as_babelnar_s_and_come_back_unchanged(bench, shared_data):
    folder = shared_data / "nal" / "results"
    for source in folder.glob("group_result*"):
        (run,) = bench.import_(source)
        for level in (1, 2):
            theirs = re.findall(
                r"- 测试 (.*)", (folder / f"diff_level{level}.txt").read_text("utf-8")
            )
            assert sorted(d.name for d in bench.diff(run, level=level).differences()) == theirs
        bench.export(run, format="babelnar", out=f"again{source.suffix}")
        assert Path(f"again{source.suffix}").read_bytes() == source.read_bytes()
    assert len(bench.runs()) == 2


def test_an_imported_run_browses_and_is_not_imported_twice(bench):
    write("old.json", json.dumps(RESULTS))
    assert "kill timer" in cli("import", "old.json", "--label", "old").stderr
    assert "imported before" in cli("import", "old.json").stderr
    assert [result.case.key for result in bench.cases("old:ONA", search="演绎")] == ["1.1"]
    assert "输出" in cli("cases", "old", "--case", "1.1", "--logs").stdout
    assert (value_of(bench.show("old"), "ONA"), value_of(bench.show("old"), "=other")) == (
        0.5,
        None,
    )
    as_json, as_csv = map(Path, bench.export("old", format="babelnar", out="out")["files"])
    assert json.loads(as_json.read_bytes()) == RESULTS
    assert "2,NAL-1,'=other,NAL-1.1 演绎,是,1，2,1\n" in as_csv.read_text("utf-8")
    assert bench.import_(as_csv)[0].systems == ["ONA", "=other"]
    with pytest.raises(InputError, match="is an input"):
        bench.export("old", format="babelnar", out="old.json", force=True)


def test_an_imported_run_is_compared_with_our_own(bench, ona):
    write("old.json", json.dumps(RESULTS))
    bench.import_("old.json")
    ours = bench.run("nal", only=["1.0", "1.1"])
    diff = bench.diff(1, ours)
    assert (diff.summary.fixed, diff.summary.same, diff.summary.edited) == (1, 1, 0)
    assert diff.pairs[0].deltas[-1].delta == 0.5
    assert any("not the reasoner's speed" in warning for warning in diff.warnings)
    assert any("paired by id alone" in warning for warning in diff.warnings)
    bench.export(ours, format="babelnar", out="ours.json")
    assert (
        "Derived:"
        in json.loads(Path("ours.json").read_bytes())["NAL-1"]["NAL-1.1 deduction"]["ona"][
            "output_std"
        ]
    )
    assert bench.diff(ours, bench.import_("ours.json")[0]).summary.same == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_csv_as_a_spreadsheet_saves_it(bench, encoding):
    rows = f'五月\n{HEADER}1,NAL-2,R,"NAL-2.10 a, b",是,1，3,0.5\n,,,,,,\n'
    rows += "2,x,R,NAL测试 extern/c,d,否,,2\n"
    Path("old.csv").write_bytes(rows.replace("\n", "\r\n").encode(encoding))
    found = [(r.case.key, r.status, r.steps) for r in bench.cases(bench.import_("old.csv")[0])]
    assert found == [("2.10", "pass", [1, 3]), ("c,d", "fail", [])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2", "not a file that runtally can import"),
        ('{"g": {"t": {"r": {"success": "yes"}}}}', "must be true or false"),
        ('{"g": {"t": {"r": {"success": true, "time_diff": NaN}}}}', "number of seconds"),
        ('{"g": {"success": 1}}', "not an object"),
        ('{"g": {"t": {"r": {"success": tru', "old:1: is not JSON"),
        (HEADER + "1,g,r,t,maybe,,1", "old:2: this row cannot be read"),
        (HEADER + "1,g,r,t,是,,1\n2,g,r,t,否,,1", "two results"),
        (HEADER, "holds no result"),
    ],
)
def test_a_bad_file_is_refused(bench, content, message):
    with pytest.raises(InputError, match=message):
        bench.import_(write("old", content))
    assert bench.runs() == []
