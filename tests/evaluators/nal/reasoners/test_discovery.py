import importlib.util
import zipfile
from pathlib import Path

import pytest
from support import write

from runtally import InputError
from runtally.evaluators.nal.reasoners.discovery import choose_reasoners


@pytest.fixture
def choose(bench):
    return lambda *specs: choose_reasoners(specs, bench.context())


def program(path, script=""):
    Path(write(path, f"#!/bin/sh\n{script}")).chmod(0o755)
    return str(Path(path).absolute())


def launch_file(main_class, *, java=21, code=b"", arguments=""):
    """A jar that is only ever inspected, and a Java that only tells its version."""
    program("bin/java", f"echo 'openjdk version \"{java}.0.1\"' >&2")
    with zipfile.ZipFile("shell.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", f"Main-Class: {main_class} \r\n")
        jar.writestr(f"{main_class.replace('.', '/')}.class", b"\xca\xfe\xba\xbe\0\0\0\x3e" + code)
    command = (
        f'{{cmd: "bin/java", cmdArgs: [{arguments} "-jar", "shell.jar"], currentDir: "./../"}}'
    )
    return write("config/mine.hjson", f'translators: "opennars"\ncommand: {command}')


@pytest.mark.parametrize(
    ("main_class", "dialect"),
    [
        ("nars.main_nogui.Shell", "opennars-1.5.8"),
        ("org.opennars.main.Shell", "opennars-3.0.4"),
        ("nars.main.Shell", "opennars-3.1.2"),
    ],
)
def test_a_launch_file_is_recognised_by_its_jar(choose, tmp_path, main_class, dialect):
    launch_file(main_class, code=b"INFO: Running ", arguments='"-XX:+UseG1GC",')
    (reasoner,), _ = choose("config/mine")
    assert (reasoner.name, reasoner.dialect.name, reasoner.folder) == ("mine", dialect, tmp_path)
    assert [flag for flag in reasoner.command if flag.endswith("GC")] == ["-XX:+UseG1GC"]
    assert [Path(file.path).name for file in reasoner.inputs] == ["shell.jar", "java", "mine.hjson"]


@pytest.mark.parametrize(
    ("main_class", "java", "message"),
    [
        ("nars.main.Shell", 17, "needs Java 18 or later"),
        ("other.Main", 21, "cannot tell which reasoner"),
    ],
)
def test_a_jar_that_would_not_do_is_refused(choose, main_class, java, message):
    with pytest.raises(InputError, match=message):
        choose(launch_file(main_class, java=java))


def test_a_missing_jar_is_named(choose):
    launch = launch_file("nars.main.Shell")
    Path("shell.jar").unlink()
    with pytest.raises(InputError, match=r"mine.hjson:2: the jar \S+shell.jar does not exist"):
        choose(launch)


def test_ona_is_the_configured_path_else_the_extra_else_on_the_path(choose, ona, monkeypatch):
    on_path, built = program("bin/NAR"), program("build/NAR")
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    write("runtally.hjson", 'reasoners: {ona: {path: "build/NAR"}}')
    assert choose("ona")[0][0].command == [built, "shell"]
    Path("runtally.hjson").unlink()
    if importlib.util.find_spec("ona"):
        assert choose()[0][0].command[0].endswith("NARexe")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert choose()[0][0].command == [on_path, "shell"]
    Path(on_path).unlink()
    with pytest.raises(InputError, match=r"ONA was not found.*pip install 'runtally\[ona\]'"):
        choose()


def test_configured_reasoners_are_the_default_and_can_be_switched_off(choose):
    program("NAR")
    entries = 'new: {path: "NAR"}\nold: {path: "gone/NAR", enabled: false}'
    write("runtally.hjson", f"reasoners: {{\n{entries}\n}}")
    assert [reasoner.name for reasoner in choose()[0]] == ["new"]
    assert choose("new", "old")[1] == ["the reasoner 'old' is switched off, and was left out"]
    with pytest.raises(InputError, match="switched off"):
        choose("old")
    with pytest.raises(InputError, match="2 systems are named 'new'"):
        choose("new", "new")
    write("runtally.hjson", 'reasoners: {\nnew: {\npth: "NAR"\n}\n}')
    with pytest.raises(InputError, match=r"hjson:3: unknown key 'pth'\. Did you mean 'path'"):
        choose()


def test_an_argument_may_be_longer_than_any_file_s_name(choose):
    (reasoner,), _ = choose(f"cmd:sh -c {'x' * 300}.y")
    assert reasoner.command[-1] == f"{'x' * 300}.y"
