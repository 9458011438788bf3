"""`--scheduler`, on a real cluster."""

import importlib.util
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import (
    RUNTALLY,
    echo_test,
    faulty_reasoner,
    is_alive,
    missing,
    outcome,
    spelling_files,
    wait_until,
    write,
)
from support.cluster import Cluster

from runtally import InputError, RunFailed
from runtally.runner import cluster as client_side

pytestmark = pytest.mark.slow

# It notes who started it. While `hold` exists, it stops at its 200th example.
MODEL = """import json, os, sys, time
from pathlib import Path
Path(f"model-{os.getpid()}").write_text(str(os.getppid()))
for number, line in enumerate(sys.stdin):
    while number == 200 and Path("hold").exists():
        Path(f"held-{os.getppid()}").touch()
        time.sleep(0.05)
    request = json.loads(line)
    positive = len(request["input"]) % 10 / 10
    print(json.dumps({"id": request["id"], "positive": positive}), flush=True)
"""
STATEFUL = """import time
WEIGHT, buffer = int(open("weight").read()), []
def predict(texts):
    buffer[:] = texts
    time.sleep(0.005)
    return [len(text) * WEIGHT % 10 / 10 for text in buffer]
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    if not importlib.util.find_spec("distributed"):
        missing("Dask")
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as started:
        yield started


@pytest.fixture
def cluster(running):
    return running.fill(2)


def model_options():
    return {"suite": "sentiment", "model": f"cmd:{sys.executable} {write('model.py', MODEL)}"}


def models():
    """Each model's process, and its parent."""
    return {int(file.name[6:]): int(file.read_text() or 0) for file in Path().glob("model-*")}


def start(*words):
    return subprocess.Popen([RUNTALLY, *map(str, words)], stdout=subprocess.DEVNULL)


def test_reasoners_give_the_results_of_a_local_run(bench, cluster, ona):
    options = {"only": ["NAL-1", "NAL-4"], "reasoner": ["a=ona", "b=ona"]}
    spread = bench.run("nal", scheduler=cluster.address, **options)
    assert outcome(bench, spread) == outcome(bench, bench.run("nal", **options))
    assert cluster.address in spread.provenance.versions["cluster"]


def test_a_model_is_opened_once_on_each_worker_and_closed_at_the_end(bench, cluster):
    spread = bench.run("checklist", scheduler=str(cluster.file), **model_options())
    parents = list(models().values())
    assert parents and sorted(parents) == sorted(cluster.pids.intersection(parents))
    assert not any(map(is_alive, models()))
    assert outcome(bench, spread) == outcome(bench, bench.run("checklist", **model_options()))


def test_functions_and_built_in_models_go_there_too_and_the_cache_stays_here(bench, cluster):
    predict = "import os\ndef predict(texts):\n    open(f'{__file__}-{os.getppid()}', 'w').close()"
    write("mine.py", f"{predict}\n    return [len(text) % 10 / 10 for text in texts]")
    options = {"suite": "sentiment", "model": ["py:mine:predict", "vader"], "revision": "1"}
    spread = bench.run("checklist", scheduler=cluster.address, **options)
    askers = {int(file.name[8:]) for file in Path().glob("mine.py-*")}
    assert askers and askers <= cluster.pids
    local = bench.run("checklist", **options)
    assert outcome(bench, spread) == outcome(bench, local)
    assert "answers came from the cache" in str(local.warnings)


def test_each_run_and_thread_loads_a_function_anew_in_the_run_s_folder(bench, running, tmp_path):
    write("pack/__init__.py", "")
    write("pack/model.py", STATEFUL)
    options = {"suite": "sentiment", "model": "py:pack.model:predict"}
    (elsewhere := tmp_path / "elsewhere").mkdir()
    with closing(Cluster(elsewhere, threads=3).fill(1)) as threaded:
        for weight in ("3", "7"):
            write("weight", weight)
            spread = bench.run("checklist", scheduler=threaded.address, **options)
            assert outcome(bench, spread) == outcome(bench, bench.run("checklist", **options))
    assert bench.show(1).metrics != bench.show(3).metrics


def test_a_models_worker_may_be_killed(bench, cluster):
    write("hold", "")
    run = bench.run("checklist", scheduler=cluster.address, detach=True, **model_options())
    wait_until(lambda: set(models().values()) == cluster.pids)
    cluster.kill(int(wait_until(lambda: next(Path().glob("held-*"), None)).name[5:]))
    Path("hold").unlink()
    wait_until(lambda: bench.show(run).status != "running")
    assert bench.show(run).status == "finished"
    wait_until(lambda: not any(map(is_alive, models())))
    assert outcome(bench, run) == outcome(bench, bench.run("checklist", **model_options()))


def hanging_suite():
    """The reasoner hangs on the second test until `released` exists, and writes its `pids`."""
    faulty_reasoner()
    for name, subject in (("1", "a"), ("2", "hang"), ("3", "c")):
        write(f"suite/{name}.nal", echo_test(subject))
    return lambda: [
        *map(int, wait_until(lambda: Path("pids").exists() and Path("pids").read_text().split()))
    ]


def parent_of(pid):
    return int(subprocess.check_output(["ps", "-o", "ppid=", "-p", str(pid)]))


def test_a_reasoners_worker_may_be_killed(bench, cluster):
    hung = hanging_suite()
    process = start("run", "nal", "suite", "--scheduler", cluster.address)
    pids = hung()
    write("released", "")
    cluster.kill(parent_of(pids[0]))
    assert process.wait() == 0
    wait_until(lambda: not any(map(is_alive, pids)))
    assert bench.show(1).done == 3
    assert outcome(bench, 1) == outcome(bench, bench.run("nal", suite="suite"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_ends_here_ends_its_reasoners_there_and_can_be_resumed(bench, cluster, number):
    hung = hanging_suite()
    process = start("run", "nal", "suite", "--scheduler", cluster.address, "--timeout", 900)
    pids = hung()
    assert parent_of(pids[0]) in cluster.pids
    process.send_signal(number)
    process.wait()
    wait_until(lambda: not any(map(is_alive, pids)))
    write("released", "")
    assert bench.resume(1, scheduler=cluster.address).metrics[-1].counts == {
        "passed": 3,
        "total": 3,
    }


def test_a_worker_with_other_files_gives_no_results(bench, cluster):
    write("mine.py", "def predict(texts): return [0.9] * len(texts)")
    faulty_reasoner(write("rules.txt", "first"))
    write("1.nal", echo_test("a"))
    for evaluator, options, changed in (
        ("checklist", {"suite": "sentiment", "model": "py:mine:predict"}, "mine.py"),
        ("nal", {"suite": "1.nal"}, "rules.txt"),
    ):

        def change(run, done, total, changed=changed):
            Path(write("next", "def predict(texts): return [0.1] * len(texts)")).replace(changed)

        with pytest.raises(RunFailed, match=r"on the worker on .*is not the (same model|file)"):
            bench.run(evaluator, scheduler=cluster.address, on_progress=change, **options)
        assert bench.show("last").done == 0


def test_a_lost_scheduler_fails_the_run_which_is_then_resumed_here(bench, running, tmp_path):
    hung = hanging_suite()
    with closing(Cluster(tmp_path).fill(1)) as doomed:
        process = start("run", "nal", "suite", "--scheduler", doomed.address)
        hung()
        doomed.scheduler.kill()
        assert process.wait(120) == 3
    assert "the scheduler is gone" in bench.show(1).error
    write("released", "")
    assert bench.resume(1).done == 3


def test_an_address_with_no_scheduler_is_refused(bench, running, monkeypatch):
    monkeypatch.setattr(client_side, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*unused.getsockname())
        with pytest.raises(InputError, match="no Dask scheduler at"):
            bench.run("checklist", suite="sentiment", model="vader", scheduler=address)
    assert bench.runs() == []


def test_an_evaluator_that_does_not_use_it_says_so(bench):
    run = bench.run("spelling", scheduler="tcp://127.0.0.1:1", **spelling_files(one={}))
    assert run.warnings == ["spelling works on this machine, so the cluster was not used"]
