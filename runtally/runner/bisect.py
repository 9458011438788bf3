"""Finding the commit at which a job's results went wrong. It knows no evaluator."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from runtally.plugin.config import Config
from runtally.plugin.revisions import Repository
from runtally.records.cases import CaseFilter, Status
from runtally.records.errors import InputError, suggest
from runtally.runner.execute import start_run
from runtally.runner.registry import load_evaluator
from runtally.runner.request import Request, build_request
from runtally.store.cases import matching_results

_SHORT_HASH = 12


@dataclass(frozen=True)
class Step:
    """A commit that was tried.

    Attributes:
        commit: Its full hash.
        subject: The first line of its message.
        verdict: `skipped` if it could not be built or run, or was only as bad as its branch's fork.
        run: The id of its run, if one was recorded.
        reason: Why it was skipped, or why one from before the good end was tried.
    """

    commit: str
    subject: str
    verdict: Literal["good", "bad", "skipped"]
    run: int | None = None
    reason: str = ""


@dataclass
class Bisection:
    """What `runtally bisect` found.

    Attributes:
        system: The entry whose revisions were run.
        criterion: `regressed` if a commit is bad where one of `cases` does not pass; `fixed` if one
            does; `changed` if one's result is not that of the good commit.
        cases: The keys of the cases in which the first bad commit shows. While the search goes on,
            those in which the two ends differ.
        commit: The full hash of the first bad commit. None if skipped commits hide which it is.
        candidates: The commits that may be the first bad one, the oldest first.
        steps: Each commit that was tried, in that order.
    """

    system: str
    criterion: Literal["regressed", "fixed", "changed"]
    cases: list[str]
    commit: str | None = None
    candidates: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """Return what `runtally bisect --json` prints."""
        return asdict(self)


class _Outcome(NamedTuple):
    """All of a result that a diff compares, except its time."""

    status: Status
    rest: object


_Outcomes = Mapping[str, _Outcome]


def bisect(
    store_path: Path,
    config: Config,
    job: str,
    ends: tuple[str, str],
    *,
    case: str | None = None,
    system: str | None = None,
    on_step: Callable[[Step], None] | None = None,
) -> Bisection:
    """Run a job on the commits between a good and a bad one, halving them until one is left.

    Args:
        store_path: Where each run is recorded.
        config: The user's configuration, which has the job.
        job: Its name.
        ends: The good revision and the bad one.
        case: Judge by this case alone.
        system: The entry to vary, if the job has several with a `repo`.
        on_step: Called after each commit.

    Raises:
        InputError: The job has nothing to vary, an end cannot be run, or the ends do not differ.
    """
    runs = _Revisions(store_path, config, job, system)
    repository = runs.repository
    good, bad = map(repository.commit, ends)
    if good == bad or repository.git("rev-list", "--max-count=1", good, "--not", bad):
        hint = "To find where something began to pass, name the older one --good all the same."
        raise InputError(f"'{ends[0]}' is not an ancestor of '{ends[1]}'", hint=hint)
    good_run, before = runs.run(good)
    if case is not None and case not in before:
        raise InputError(f"the job has no case '{case}'", hint=suggest(case, before))
    bad_run, after = runs.run(bad)
    found = _compare_ends(runs.name, before, after, case)
    if not found.cases:
        raise InputError(
            f"'{ends[0]}' and '{ends[1]}' give the same {'results' if case is None else 'result'}",
            hint=f"They are the runs {good_run} and {bad_run}.",
        )
    search = _Search(runs, found, good, (before, after), on_step)
    return search.halve(good_run, bad, bad_run)


class _Search:
    """Tries the commits after a good one, given the results of both `ends`, and notes each."""

    def __init__(
        self,
        runs: "_Revisions",
        found: Bisection,
        good: str,
        ends: tuple[_Outcomes, _Outcomes],
        on_step: Callable[[Step], None] | None,
    ) -> None:
        self._runs, self._repository, self._found = runs, runs.repository, found
        self._good, self._before, self._on_step = good, ends[0], on_step
        self._needs_verdicts = _has_verdicts(ends[1])
        # The cases that are wrong at each commit where a branch forked. None if it cannot be run.
        self._forks: dict[str, list[str] | None] = {good: []}

    def halve(self, good_run: int, bad: str, bad_run: int) -> Bisection:
        """Narrow down the commits up to a bad one, until none that is in doubt can be run."""
        self._note(self._good, "good", good_run)
        self._note(bad, "bad", bad_run)
        cleared, shown = [self._good], self._found.cases
        while commit := next(_untried(self._repository, bad, cleared, self._found), None):
            if (tried := self._try(commit)) is None:
                continue
            run, wrong = tried
            if not wrong:
                cleared.append(commit)
                self._note(commit, "good", run)
            elif (inherited := self._inherited(commit)) is None:
                self._note(commit, "skipped", run, "its branch forked where nothing can be run")
            elif own := [key for key in wrong if key not in inherited]:
                bad, shown = commit, own
                self._note(commit, "bad", run)
            else:
                cleared.append(commit)
                self._note(commit, "skipped", run, "its branch was bad when it forked")
        order = ("rev-list", "--topo-order", "--reverse")
        left = self._repository.git(*order, bad, "--not", *cleared).split()
        return replace(self._found, cases=shown, commit=None if left[1:] else bad, candidates=left)

    def _try(self, commit: str) -> tuple[int, list[str]] | None:
        """Run a commit, and return its run and its wrong cases, or note that it is skipped."""
        try:
            run, outcomes = self._runs.run(commit)
        except InputError as fault:
            self._note(commit, "skipped", reason=fault.message)
            return None
        if self._needs_verdicts and not _has_verdicts(outcomes):
            self._note(commit, "skipped", run, "it answered no case")
            return None
        found = self._found
        return run, [key for key in found.cases if _is_wrong(found, key, self._before, outcomes)]

    def _inherited(self, commit: str) -> set[str] | None:
        """Return the cases that were wrong where a commit's branch left the good end's history.

        Such a branch lacks what the good end gained since, which is no fault of its commits. It is
        None if that cannot be told.
        """
        inherited: set[str] = set()
        for fork in self._repository.merge_bases(self._good, commit):
            if fork not in self._forks:
                self._forks[fork] = None
                if tried := self._try(fork):
                    run, self._forks[fork] = tried
                    self._note(fork, "bad" if tried[1] else "good", run, "a branch forked here")
            if (wrong := self._forks[fork]) is None:
                return None
            inherited.update(wrong)
        return inherited

    def _note(self, commit: str, verdict: Any, run: int | None = None, reason: str = "") -> None:
        subject = self._repository.git("log", "--max-count=1", "--format=%s", commit)
        self._found.steps.append(Step(commit, subject, verdict, run, reason))
        if self._on_step:
            self._on_step(self._found.steps[-1])


class _Revisions:
    """Runs a job with one of its systems at a commit, and without its other systems."""

    def __init__(self, store_path: Path, config: Config, job: str, system: str | None) -> None:
        if job not in (jobs := config.section("jobs")):
            hint = suggest(job, jobs) or "Describe the run under 'jobs' in runtally.hjson."
            raise InputError(f"there is no job '{job}'", hint=hint)
        self._store_path, self._job = store_path, job
        self._request = build_request(job, {}, Path(), config)
        choices = dict(_revisable(self._request, config))
        if system is not None and system not in choices:
            message = f"the job '{job}' has no system '{system}' with a 'repo'"
            raise InputError(message, hint=suggest(system, choices))
        if not choices:
            message = f"the job '{job}' has no system whose revisions can be run"
            hint = "Give its entry 'repo' and 'build', and name it in the job without @REV."
            raise InputError(message, where=jobs[job].where(), hint=hint)
        if system is None and len(choices) > 1:
            hint = f"Pick one with --system: {', '.join(choices)}."
            raise InputError(f"the job '{job}' has several systems with a 'repo'", hint=hint)
        self.name = system or next(iter(choices))
        self._option, self.repository = choices[self.name]

    def run(self, commit: str) -> tuple[int, _Outcomes]:
        """Build a commit and record its run, and return the run's id and its results by case."""
        name = f"{self.name}@{commit[:_SHORT_HASH]}"
        options = self._request.options | {self._option: [f"{name}={self.name}@{commit}"]}
        # With the job's label, an old commit would pass for its latest run.
        request = replace(self._request, options=options, label=None, note=f"bisect {self._job}")
        run = start_run(self._store_path, request)
        results = matching_results(self._store_path, run, CaseFilter([name]))
        return run.id, {
            one.case.key: _Outcome(one.status, (one.steps, one.counts, one.answer))
            for one in results
        }


def _revisable(request: Request, config: Config) -> Iterator[tuple[str, tuple[str, Repository]]]:
    """Yield each entry with a `repo` that a request runs, with its option and its repository."""
    for option in load_evaluator(request.evaluator).options:
        entries = config.section(option.section or "")
        given = request.options[option.name] if entries else []
        named = {value.rpartition("=")[2] for value in given} or entries
        for name, entry in entries.items():
            if name in named and entry.enabled and (repository := Repository.of(entry)):
                yield name, (option.name, repository)


def _compare_ends(system: str, before: _Outcomes, after: _Outcomes, case: str | None) -> Bisection:
    """Choose what makes a commit bad: regressions, or else fixes, or else any change."""
    changed = [key for key in before if case in (None, key) and before[key] != after.get(key)]
    flipped = [key for key in changed if _passes(before, key) != _passes(after, key)]
    if regressed := [key for key in flipped if _passes(before, key)]:
        return Bisection(system, "regressed", regressed)
    return Bisection(system, "fixed" if flipped else "changed", flipped or changed)


def _is_wrong(found: Bisection, key: str, before: _Outcomes, now: _Outcomes) -> bool:
    if found.criterion == "changed":
        return now.get(key) != before[key]
    return _passes(now, key) != _passes(before, key)


def _passes(outcomes: _Outcomes, key: str) -> bool:
    return key in outcomes and outcomes[key].status == "pass"


def _has_verdicts(outcomes: _Outcomes) -> bool:
    return any(outcome.status in ("pass", "fail") for outcome in outcomes.values())


def _untried(repository: Repository, bad: str, goods: list[str], found: Bisection) -> Iterator[str]:
    """Yield the commits that are still in doubt, from the one that halves them best."""
    tried = {step.commit for step in found.steps}
    lines = repository.git("rev-list", "--bisect-all", bad, "--not", *goods).splitlines()
    return (commit for line in lines if (commit := line.split()[0]) not in tried)
