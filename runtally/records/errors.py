"""runtally's errors. Each says what went wrong, where, and how to mend it."""

import difflib
import errno
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

# The values of `OSError.errno` that mean `DiskFull`.
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class RuntallyError(Exception):
    """The base of every error that runtally raises on purpose.

    Attributes:
        message: What went wrong. It is printed after `where`, so it may begin with a verb.
        where: The file, or `FILE:LINE`. Empty if the error has no place.
        hint: A sentence on how to mend it, or empty.
        exit_status: The status with which the command line exits.
    """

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


class DiskFull(StoreError):
    """The disk is full, or the user's quota is used up."""

    exit_status = 3


class RunFailed(RuntallyError):
    """A run began and could not finish. Its results so far are stored."""

    exit_status = 3


class Interrupted(KeyboardInterrupt):
    """A signal or `cancel` stopped a run. Its results so far are stored."""

    def __init__(self, run_id: int) -> None:
        super().__init__(f"run {run_id} was interrupted")
        self.run_id = run_id


class _Faults(InputError):
    """Several input errors, reported as one."""

    def __init__(self, faults: Sequence[InputError]) -> None:
        listed = "".join(f"\n  {fault}" for fault in faults)
        super().__init__(f"{len(faults)} faults in the input:{listed}")
        self.faults = faults


def raise_together(faults: Sequence[InputError]) -> None:
    """Raise one `InputError` that lists all the faults, or do nothing if there are none.

    Users can then mend them all at once, instead of finding one with each try.
    """
    single = [one for fault in faults for one in getattr(fault, "faults", [fault])]
    if len(single) == 1:
        raise single[0]
    if single:
        raise _Faults(single)


class Faults(list[InputError]):
    """Collects the faults of several inputs, for `raise_together`."""

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Catch an `InputError` from the block and add it to this list."""
        try:
            yield
        except InputError as fault:
            self.append(fault)


@contextmanager
def faults_at(where: object, subject: str = "") -> Iterator[None]:
    """Give the place `where` to an `InputError` from the block, unless it has a place.

    Args:
        where: A file, or `FILE:LINE`.
        subject: Words to put before the error's message.
    """
    try:
        yield
    except InputError as fault:
        if fault.where or isinstance(fault, _Faults):
            raise
        raise InputError(f"{subject}{fault.message}", where=where, hint=fault.hint) from fault


def describe(error: BaseException) -> str:
    """Return the message of one of runtally's errors, or the type and arguments of any other."""
    return str(error) if isinstance(error, RuntallyError) else repr(error)


def suggest(word: str, known: Iterable[str]) -> str:
    """Make a hint for a misspelt word: the nearest known word, or else a list of them."""
    names = sorted(known)
    folded = {name.casefold(): name for name in names}
    nearest = difflib.get_close_matches(word.casefold(), folded, n=1)
    if nearest:
        return f"Did you mean '{folded[nearest[0]]}'?"
    if not names:
        return ""
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else '.'}"
