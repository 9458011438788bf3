import gc
import importlib.util
import os
import shutil
import signal

import pytest
from hypothesis import settings
from support import ROOT, missing

from runtally.browser import Browser

# Under nohup or `&`, children would ignore the signals that tests send. An empty handler
# shields pytest as well, and is not inherited.
for number in (signal.SIGHUP, signal.SIGINT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

# NumPy's threads would spin in each new process, on cores that other tests are using.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # Each full collection would otherwise walk every module and test.


@pytest.fixture(autouse=True, scope="session")
def own_key(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RUNTALLY_DB", str(tmp_path / "runs.db"))


@pytest.fixture
def bench(empty_folder):
    return Browser()


@pytest.fixture
def ona():
    if not (importlib.util.find_spec("ona") or shutil.which("NAR")):
        missing("ONA")


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        missing("the reference data")
    return folder
