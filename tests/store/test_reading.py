import pytest
from support import GOLD, spelling_files, value_of

from runtally import InputError


def test_runs_are_named_by_id_label_uuid_and_recency(bench):
    files = spelling_files(one={}, two={})
    first = bench.run("spelling", label="v1: base", **files)
    bench.run("spelling", label="nightly", **files)
    bench.run("spelling", label="nightly", **files)
    names = [1, "v1: base", first.uuid, "last~2", "last~1", "last~", "last", "nightly"]
    assert [bench.show(name).id for name in names] == [1, 1, 1, 1, 2, 2, 3, 3]
    assert bench.show("v1: base:two").systems == ["two"]
    assert [run.id for run in bench.runs("NIGHT finished")] == [3, 2]
    assert bench.remove("last", "last~1") == [3, 2]


@pytest.mark.parametrize(
    ("name", "message"),
    [("nightl", "Did you mean 'nightly'"), ("1:tow", "Did you mean 'two'"), ("last~5", "no run")],
)
def test_an_unknown_name_gets_a_hint(bench, name, message):
    bench.run("spelling", label="nightly", **spelling_files(one={}, two={}))
    with pytest.raises(InputError, match=message):
        bench.show(name)


@pytest.mark.parametrize("label", ["7", "last", "last~2", "baseline"])
def test_a_label_may_not_hide_another_name(bench, label):
    with pytest.raises(InputError, match="cannot be a label"):
        bench.run("spelling", label=label, **spelling_files(one={}))


def test_all_pools_counts_or_averages_groups_as_the_metric_says(bench):
    run = bench.run("spelling", **spelling_files(one={"a": "xxxxx", "b": "pexx"}))
    assert value_of(run, "one", "fruit", "likeness") == 0.25
    assert value_of(run, "one", name="likeness") == (0.25 + 1) / 2
    assert value_of(run, "one", name="accuracy") == 3 / 5


def test_a_system_that_lacks_an_input_has_no_overall_score(bench):
    run = bench.run("spelling", **spelling_files(one={"a": "!absent", "b": "!absent"}))
    assert [value_of(run, "one", group) for group in ("fruit", "tool", "all")] == [None, 1, None]
    assert value_of(run, "one", name="likeness") is None


def test_a_case_may_feed_several_groups_and_counts_once_in_all(bench):
    run = bench.run("spelling", **spelling_files(GOLD | {"f": "fruit+tool nut"}, one={"f": "x"}))
    assert value_of(run, "one", "fruit") == 2 / 2.5
    assert value_of(run, "one") == 5 / 6
    assert [result.case.key for result in bench.cases(run, group="fruit")] == ["a", "b", "f"]


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"status": "fail"}, ["a two"]),
        ({"status": ["fail", "skip"]}, ["a two", "c one"]),
        ({"case": "b"}, ["b one", "b two"]),
        ({"tag": ("letters", "x")}, ["d one", "d two"]),
        ({"search": "ЁЖ pass"}, ["f one", "f two"]),
        ({"search": "%"}, []),
        ({"search": "' OR 1 --"}, []),
    ],
)
def test_filters(bench, filters, found):
    files = spelling_files(GOLD | {"f": "tool ёж"}, one={"c": "!skip"}, two={"a": "appel"})
    results = bench.cases(bench.run("spelling", **files), **filters)
    assert [f"{result.case.key} {result.system}" for result in results] == found


@pytest.mark.parametrize("filters", [{"status": "failed"}, {"group": "fruits"}, {"case": "z"}])
def test_a_filter_that_names_nothing_is_an_error(bench, filters):
    run = bench.run("spelling", **spelling_files(one={}))
    (unknown,) = filters.values()
    with pytest.raises(InputError, match=f"'{unknown}'"):
        bench.cases(run, **filters)
