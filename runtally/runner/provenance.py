"""Recording where a run is made, and with which versions."""

import platform
import socket
import subprocess
from importlib.metadata import version

from runtally.records.runs import Provenance
from runtally.runner.registry import evaluator_version
from runtally.runner.request import Request

_GIT_SECONDS = 10
_COMMIT_LINE = "# branch.oid "


def provenance(request: Request, jobs: int, cluster: str | None) -> Provenance:
    """Describe this machine, the git state of the request's folder, and the versions in use.

    Args:
        request: What is about to run.
        jobs: How many tasks run at once.
        cluster: A description of the cluster, if one is used.
    """
    # A repository's own settings can make git run programs.
    commit, dirty = git_state(request.folder) if request.own else (None, None)
    versions = {
        "runtally": version("runtally"),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
        **({"cluster": cluster} if cluster else {}),
    }
    return Provenance(
        host=socket.gethostname(),
        folder=request.folder,
        config=request.config,
        jobs=jobs,
        git_commit=commit,
        git_dirty=dirty,
        versions=versions | evaluator_version(request.evaluator),
    )


def git_state(folder: str) -> tuple[str | None, bool | None]:
    """Return the commit in `folder` and whether it has changes, or two Nones if there is none.

    Untracked files do not count as changes: the store itself is often one.
    """
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    try:
        lines = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_GIT_SECONDS,
            check=True,
        ).stdout.splitlines()
    except (OSError, subprocess.SubprocessError):
        return None, None
    commits = [line.removeprefix(_COMMIT_LINE) for line in lines if line.startswith(_COMMIT_LINE)]
    if not commits or commits[0] == "(initial)":
        return None, None
    return commits[0], any(not line.startswith("#") for line in lines)
