"""One error family: what went wrong, where, and how to mend it."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class RuntallyError(Exception):
    """The base of every error that runtally raises on purpose."""

    exit_status = 2

    def __init__(self, message: str, *, where: object = None, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.where = "" if where is None else str(where)
        self.hint = hint

    def __str__(self) -> str:
        text = f"{self.where}: {self.message}" if self.where else self.message
        return f"{text}. {self.hint}" if self.hint else text


class InputError(RuntallyError):
    """Bad usage or a bad input file."""


class StoreError(RuntallyError):
    """The store cannot be read or written."""


class RunFailed(RuntallyError):
    """A run began and could not finish. Its results so far are stored."""

    exit_status = 3


class Interrupted(KeyboardInterrupt):
    """A signal or `cancel` stopped a run. Its results so far are stored."""

    def __init__(self, run_id: int) -> None:
        super().__init__(f"run {run_id} was interrupted")
        self.run_id = run_id


class _Faults(InputError):
    def __init__(self, faults: Sequence[InputError]) -> None:
        listed = "".join(f"\n  {fault}" for fault in faults)
        super().__init__(f"{len(faults)} faults in the input:{listed}")
        self.faults = faults


def raise_together(faults: Sequence[InputError]) -> None:
    """Report every fault at once, so that nobody mends them one run at a time."""
    single = [one for fault in faults for one in getattr(fault, "faults", [fault])]
    if len(single) == 1:
        raise single[0]
    if single:
        raise _Faults(single)


class Faults(list[InputError]):
    """Collects the faults of several inputs, for `raise_together`."""

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except InputError as fault:
            self.append(fault)


@contextmanager
def faults_at(where: object, subject: str = "") -> Iterator[None]:
    """Give a place to an error that has none."""
    try:
        yield
    except InputError as fault:
        if fault.where or isinstance(fault, _Faults):
            raise
        raise InputError(f"{subject}{fault.message}", where=where, hint=fault.hint) from fault


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, RuntallyError) else repr(error)


def suggest(word: str, known: Iterable[str]) -> str:
    """A hint that names the nearest known word, or else lists them."""
    names = sorted(known)
    folded = {name.casefold(): name for name in names}
    nearest = difflib.get_close_matches(word.casefold(), folded, n=1)
    if nearest:
        return f"Did you mean '{folded[nearest[0]]}'?"
    if not names:
        return ""
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"
