"""Runs `runtally` commands in forks of a process that has already imported the program.

Most of a short command's time goes on importing. A fork is still a process of its own, with real
pipes, its own folder and environment, and Python's ordinary exit. `ForkServer` is the tests' end,
and runs this file as the server.
"""

import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

TIMEOUT = 300


class ForkServer:
    """Runs one command at a time. The server ends when this process does."""

    def __init__(self):
        self._socket, theirs = socket.socketpair()
        self._replies = self._socket.makefile("r")
        with theirs:
            self._server = subprocess.Popen(
                [sys.executable, "-P", __file__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        assert self._replies.readline(), self._server.stderr.read()

    def run(self, command):
        """Do as `subprocess.run(command, capture_output=True, text=True)` does."""
        reading, writing = zip(os.pipe(), os.pipe(), strict=True)
        socket.send_fds(self._socket, [b"!"], writing)
        for descriptor in writing:
            os.close(descriptor)
        request = [command, os.getcwd(), dict(os.environ)]  # noqa: PTH109
        self._socket.sendall(f"{json.dumps(request)}\n".encode())
        with ThreadPoolExecutor(2) as pool:
            stdout, stderr = pool.map(_read_all, reading)
        status = int(self._replies.readline())
        assert status != -signal.SIGALRM, f"{command} did not end"
        return subprocess.CompletedProcess(command, status, stdout, stderr)


def _read_all(descriptor):
    with open(descriptor) as stream:  # noqa: PTH123
        return stream.read()


def _import_the_program():
    names = ["runtally.cli.main", "runtally.browser", "scipy.special"]
    for package in ("runtally.analysis", "runtally.exports", "runtally.views"):
        folder = importlib.import_module(package).__path__
        names += [module.name for module in pkgutil.walk_packages(folder, f"{package}.")]
    for evaluator in ("checklist", "nal", "rover", "ud"):
        names += [f"runtally.evaluators.{evaluator}.{module}" for module in ("planning", "view")]
    for name in names:
        importlib.import_module(name)
    gc.freeze()


def _serve(connection):
    """Fork for each request. This returns only in a fork, which is then ready to be the command."""
    connection.sendall(b"ready\n")
    while pipes := socket.recv_fds(connection, 1, 2)[1]:
        with connection.makefile("r") as requests:
            command, folder, environment = json.loads(requests.readline())
        if not (pid := os.fork()):
            connection.close()
            for number, pipe in enumerate(pipes, start=1):
                os.dup2(pipe, number)
                os.close(pipe)
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            sys.argv = command
            signal.alarm(TIMEOUT)
            return
        for pipe in pipes:
            os.close(pipe)
        connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    sys.exit()


if __name__ == "__main__":
    _import_the_program()
    _serve(socket.socket(fileno=int(sys.argv[1])))
    from runtally.cli.main import main

    main()
