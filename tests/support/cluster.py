"""A Dask scheduler and its workers as separate processes, on the loopback address alone."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support import wait_until

DASK = str(Path(sys.executable).with_name("dask"))
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, threads=1):
        self._worker = ["--no-nanny", "--nthreads", str(threads)]
        self.file = folder / "scheduler.json"
        self.workers = []
        self._log = (folder / "dask.log").open("w")
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", self.file)
        wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]

    def fill(self, size):
        """Start workers until that many are alive and known to the scheduler."""
        from distributed import Client

        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < size:
            self.workers.append(self._start("worker", self.address, *self._worker))
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: set(client.run(os.getpid, on_error="ignore").values()) == self.pids)
        return self

    @property
    def pids(self):
        return {worker.pid for worker in self.workers}

    def kill(self, pid):
        (worker,) = (worker for worker in self.workers if worker.pid == pid)
        worker.kill()
        worker.wait()

    def close(self):
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()
        self._log.close()

    def _start(self, *words):
        return subprocess.Popen(
            [DASK, *words, *LOOPBACK], stdout=self._log, stderr=self._log, cwd=self.file.parent
        )
