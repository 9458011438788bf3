"""A metric that is no share is printed, gated and given intervals in its own unit."""

from pathlib import Path

import pytest
from support import cli


@pytest.mark.parametrize("error", [3.5, 0.3])
def test_no_command_shows_it_in_percent(bench, error):
    bench.run("thermometers", error=error)
    for command in (
        ["runs"],
        ["show", 1],
        ["diff", 1],
        ["table", 1],
        ["breakdown", 1],
        ["trend", "MAE"],
    ):
        printed = cli(*command).stdout.replace("95% interval", "")
        assert (str(error) in printed, "%" in printed, "pts" in printed) == (True, False, False)
    bench.export(1, format="html", out="page.html")
    assert f"{100 * error:.2f}" not in Path("page.html").read_text()
    values = bench.breakdowns("1:new")["new"][0].findings[0].values
    assert (values["low"], values["MAE"], values["high"]) == pytest.approx((error,) * 3)


@pytest.mark.parametrize(
    ("gate", "status"),
    [("--max=MAE=3", 1), ("--max=MAE=3.5", 0), ("--max-drop=MAE=3", 1), ("--max-drop=MAE=3.25", 0)],
)
def test_gates_take_its_own_unit(bench, gate, status):
    bench.run("thermometers", error=3.5)
    assert cli("diff", 1, gate).returncode == status
