"""Commands do what their words suggest, or say what to do next."""

from pathlib import Path

from support import cli, spelling_files

RELATIONS = ("obj", "obl", "det", "case", "amod", "nmod", "conj")


def test_the_extension_chooses_the_format_of_an_export(bench):
    bench.run("spelling", **spelling_files(one={"a": "x"}))
    for name, form in [("r.XML", "junit"), ("r.csv", "csv"), ("r.tex", "latex")]:
        cli("export", 1, "--out", name)
        bench.export(1, format=form, out=form)
        assert Path(name).read_bytes() == Path(form).read_bytes()
    cli("export", 1, "--out", "r.backup")
    cli("export", 1, "--out", "store.csv", "--format", "store")
    for name in ("r.backup", "store.csv"):
        assert Path(name).read_bytes().startswith(b"SQLite")


def test_seeds_are_told_from_their_configuration(bench):
    names = ["base-seed1", "base-seed2", "wide-seed1"]
    bench.run("spelling", **spelling_files(**{name: {"a": "x"} for name in names}))
    bench.run("spelling", **spelling_files(one={"a": "x"}, two={"a": "x"}))
    assert ["'runtally table'" in cli("show", run).stdout for run in (1, 2)] == [True, False]
    assert "a seed such as base-seed1" in cli("cases", "1:base").stderr
    assert "Removed runs 1, 2." in cli("rm", 1, 2).stderr


def test_bars_say_how_many_rows_they_leave_out():
    words = (
        f"1\tw\tw\tX\t_\t_\t0\troot\t_\t_\n2\tv\tv\tX\t_\t_\t1\t{r}\t_\t_\n\n" for r in RELATIONS
    )
    Path("gold.conllu").write_text("".join(words))
    cli("run", "ud", "--gold", "gold.conllu", *(f"{name}=gold.conllu" for name in "abcd"))
    assert "and 2 more" in cli("breakdown", 1, "--by", "relation").stdout
