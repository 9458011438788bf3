"""Building a commit of a configured system, as `NAME@REV` asks.

A commit is checked out and built in the user's cache, never beside a store, which may be someone
else's. The user's repository is only read: not even a worktree is registered in it.
"""

import fcntl
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from runtally.plugin.commands import COMMAND, named_files, split_command
from runtally.plugin.config import Entry
from runtally.plugin.files.paths import locate
from runtally.plugin.options import Option, read_options
from runtally.records.digests import short_digest
from runtally.records.errors import InputError, faults_at

# The keys that an entry needs for this, to be declared with its others.
REVISION_KEYS = (
    Option("repo", "The git checkout that it is built from."),
    Option("build", "The command that builds it, in a worktree of repo.", many=True),
)
# Git sets these for its hooks. They would point our commands at the user's checkout.
_GIT_LOCATIONS = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)
_LAST_BYTES, _LAST_LINES = 2000, 3


class BuildFailed(InputError):
    """A commit does not build."""


@dataclass(frozen=True)
class Build:
    """A commit that is built.

    Attributes:
        folder: Its worktree, where the entry's paths start and its command runs.
        commit: Its full hash.
        warnings: What the user may have expected to be in it, and is not.
    """

    folder: Path
    commit: str
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Repository:
    """A git checkout, and the command that builds any of its commits."""

    folder: Path
    command: Sequence[str]

    @classmethod
    def of(cls, entry: Entry) -> "Repository | None":
        """Read an entry's `repo` and `build`. It is None if there is no `repo`.

        Raises:
            InputError: They are malformed, or `repo` is no folder.
        """
        given = {key.name: entry.values.get(key.name) for key in REVISION_KEYS}
        values = read_options(REVISION_KEYS, given, entry.where)
        if values["build"] and not values["repo"]:
            raise InputError("'build' needs 'repo'", where=entry.where("build"))
        if not values["repo"]:
            return None
        if not (folder := locate(entry.folder, values["repo"])).is_dir():
            raise InputError(f"the folder {folder} does not exist", where=entry.where("repo"))
        return cls(folder.resolve(), values["build"])

    def git(self, *arguments: str) -> str:
        """Run a git command that only reads, and return its output, or raise `InputError`."""
        return _git(self.folder, "--no-optional-locks", *arguments)

    def commit(self, revision: str) -> str:
        """Return the full hash of a branch, a tag or any other revision, or raise `InputError`."""
        self.git("rev-parse", "--git-dir")  # Its failure says that this is no repository.
        try:
            found = self.git("rev-parse", "--verify", "--end-of-options", revision)
            return self.git("rev-parse", "--verify", f"{found}^{{commit}}")
        except InputError:
            hint = "Name a commit, a branch or a tag."
            message = f"has no revision '{revision}'"
            raise InputError(message, where=self.folder, hint=hint) from None

    def merge_bases(self, one: str, other: str) -> list[str]:
        """Return the latest ancestors that two commits share. Unrelated histories have none."""
        shared = self.git("rev-list", "--boundary", other, "--not", one).split()
        edge = [commit[1:] for commit in shared if commit.startswith("-")]
        return self.git("merge-base", "--independent", *edge).split() if edge else []

    def built(self, commit: str, *, may_build: bool = True) -> Path:
        """Return the worktree in which a commit is built, and build it if it is not yet.

        Raises:
            BuildFailed: The command failed. The next call tries it again.
            InputError: The command cannot be run, or the commit is not built and may not be.
        """
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
        recipe = short_digest([str(self.folder), *self.command])
        worktree = cache / "runtally" / "builds" / recipe / commit
        done = worktree.with_suffix(".built")
        with _locked(worktree.with_suffix(".lock")):
            if done.exists() and worktree.is_dir():
                return worktree
            if not may_build:
                hint = (
                    "Resuming builds nothing. If the branch has moved since the run began, start a"
                    " new run. Otherwise run that revision once yourself, then resume."
                )
                raise InputError(f"the commit {commit[:12]} is not built here", hint=hint)
            done.unlink(missing_ok=True)
            shutil.rmtree(worktree, ignore_errors=True)
            source = self.git("rev-parse", "--absolute-git-dir")
            _git(worktree.parent, "clone", "--quiet", "--shared", "--no-checkout", source, commit)
            _git(worktree, "checkout", "--quiet", "--detach", commit)
            if self.command:
                self._build(worktree)
            done.touch()
        return worktree

    def _build(self, worktree: Path) -> None:
        log = worktree.with_suffix(".log")
        failure = f"the commit {worktree.name[:12]} does not build: {shlex.join(self.command)}"
        with log.open("wb") as output:
            try:
                status = subprocess.run(
                    self.command,
                    cwd=worktree,
                    env=_environment(),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                ).returncode
            except OSError as error:
                hint = 'Write build as a list, such as ["make", "-j2"]. It runs without a shell.'
                raise BuildFailed(f"{failure}: {error.strerror}", hint=hint) from error
        if status:
            lines = log.read_bytes()[-_LAST_BYTES:].decode(errors="replace").strip().splitlines()
            said = ": ".join([f"exited with status {status}", " ".join(lines[-_LAST_LINES:])])
            raise BuildFailed(f"{failure} {said.rstrip(':. ')}", hint=f"Its output is in {log}.")


def split_revision(value: str, entries: Mapping[str, Entry]) -> tuple[str, str | None]:
    """Split `NAME@REV` if NAME is one of the entries. Any other value has no revision."""
    name, at, revision = value.partition("@")
    return (name, revision) if at and name in entries and value not in entries else (value, None)


def build_entry(entry: Entry, revision: str | None, *, resuming: bool) -> Build | None:
    """Build an entry at a revision, or find it built. It is None for an entry with no `repo`.

    Args:
        entry: A reasoner or a model of the configuration.
        revision: What followed the `@`. None means `HEAD`.
        resuming: The options come from a store, which must never cause a build.

    Raises:
        InputError: There is no such revision, it does not build, or the entry would not run it.
    """
    repository = Repository.of(entry)
    if repository is None:
        if revision is None:
            return None
        hint = "Give its entry 'repo' and 'build'."
        raise InputError(f"'{entry.name}' has no revisions", where=entry.where(), hint=hint)
    with faults_at(entry.where("repo")):
        commit = repository.commit("HEAD" if revision is None else revision)
        worktree = repository.built(commit, may_build=not resuming)
    _require_own_files(entry, repository.folder, worktree)
    is_bare = repository.git("rev-parse", "--is-bare-repository") == "true"
    if revision is None and not is_bare and repository.git("status", "--porcelain", "-uno"):
        warning = f"'{entry.name}' is built from HEAD, without the uncommitted changes in its repo"
        return Build(worktree, commit, [warning])
    return Build(worktree, commit)


def _require_own_files(entry: Entry, checkout: Path, worktree: Path) -> None:
    """Refuse an entry that would run one and the same program under every commit's name."""

    def refuse(key: str, word: str, instead: str) -> NoReturn:
        message = f"'{word}' is not the file that a revision of '{entry.name}' builds"
        raise InputError(message, where=entry.where(key), hint=f"Write {instead}.")

    for key in ("path", "launch"):
        if (word := entry.values.get(key)) and not locate(worktree, word).is_relative_to(worktree):
            refuse(key, word, "its path from the top of the repository")
    for key in ("command", "model"):
        given = entry.values.get(key) or []
        words = [given] if isinstance(given, str) else list(map(str, given))
        if len(words) == 1 and words[0].startswith(COMMAND):
            words = split_command(words[0])
        # A program without a slash is looked for on PATH.
        if words and "/" not in words[0] and named_files(words[:1], worktree):
            refuse(key, words[0], f"./{words[0]}")
        for word in words:
            if inside := _path_in_both(word, checkout, worktree):
                refuse(key, word, f"./{inside}")


def _path_in_both(word: str, checkout: Path, worktree: Path) -> Path | None:
    """If a word names a file of the checkout that the worktree has too, return it from the top."""
    with suppress(InputError, OSError):  # It may be a whole script, too long for a name.
        path = locate(worktree, word)
        real = path.parent.resolve() / path.name  # A virtual environment's Python is a link.
        if not path.is_relative_to(worktree) and real.is_relative_to(checkout):
            inside = real.relative_to(checkout)
            return inside if (worktree / inside).exists() else None
    return None


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            env=_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError as error:
        raise InputError(f"git cannot be run: {error.strerror}", hint="Install git.") from error
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split()).removeprefix("fatal: ")
        raise InputError(f"git says: {said}", where=folder)
    return done.stdout.decode(errors="replace").strip()


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _GIT_LOCATIONS}


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock on a file, so that two runs do not build one commit at once."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("w")
    except OSError as error:
        hint = "Set XDG_CACHE_HOME to a folder where builds may be kept."
        raise InputError(f"cannot be written: {error.strerror}", where=path, hint=hint) from error
    with file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
