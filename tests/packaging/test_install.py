"""The package as strangers install it. An editable install would hide files that it lacks."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from support import ROOT, missing

pytestmark = pytest.mark.install

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
OLDEST, *_, NEWEST = re.findall(r"Python :: (3\.\d+)", " ".join(PROJECT["classifiers"]))


def run(*command, status=0):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    clean["PIP_COMPILE"] = "false"  # Python compiles the few modules that are used.
    done = subprocess.run(
        command, env=clean, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder, ROOT)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


def install(version, requirement):
    own = "{}.{}".format(*sys.version_info) == version
    python = sys.executable if own else shutil.which(f"python{version}")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        missing(f"python{version}")
    # pip installs runtally itself. uv first puts its libraries there, in a tenth of pip's time.
    uv = [sys.executable, "-m", "uv"]
    run(*uv, "venv", "--seed", "--python", python, "my venv")
    run(*uv, "pip", "install", "--python", "my venv/bin/python", *PROJECT["dependencies"])
    run("my venv/bin/python", "-m", "pip", "install", requirement)


def assert_the_demo_runs():
    story = run("my venv/bin/runtally", "demo")
    assert story.stderr == ""
    told = re.findall(r"\$ runtally \w+ demo-(\w+)", story.stdout)
    assert told == ["checklist", "nal", "rover", "ud"]
    assert "only cautious passes" in story.stdout
    run("my venv/bin/python", Path(__file__).with_name("installed_smoke.py"))


@pytest.mark.parametrize(("source", "version"), [("sdist", NEWEST), ("git", OLDEST)])
def test_the_demo_runs(built, source, version):
    address = ROOT.as_uri().replace("file://", "git+file://localhost")
    address = address if source == "git" else built[source].as_uri()
    install(version, f"runtally[ona] @ {address}")
    assert_the_demo_runs()


def test_the_bare_wheel_gives_the_command_for_each_extra_and_it_works(built):
    install(OLDEST, built["wheel"])
    wanting = {
        "hf": ["checklist", "sentiment", "--model", "hf:any"],
        "dask": ["checklist", "sentiment", "--model", "vader", "--scheduler", "127.0.0.1:1"],
        "ona": ["nal"],
    }
    for extra, words in wanting.items():
        said = run("my venv/bin/runtally", "run", *words, status=2).stderr
        command = said.rpartition("it with: ")[2].strip()
        assert command.endswith(f"my venv/bin/python' -m pip install 'runtally[{extra}]'")
        if extra != "hf":  # Gigabytes.
            run("sh", "-c", command)
    run("my venv/bin/python", "-c", "import distributed")
    assert_the_demo_runs()


def test_the_wheel_holds_one_package_and_its_licence(built):
    names = zipfile.ZipFile(built["wheel"]).namelist()
    information = f"runtally-{PROJECT['version']}.dist-info"
    assert {name.split("/")[0] for name in names} == {"runtally", information}
    assert f"{information}/licenses/LICENSE" in names
    assert PROJECT["requires-python"] == f">={OLDEST}"
