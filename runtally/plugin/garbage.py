"""Tuning the interpreter for work that makes millions of small objects and few cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_COLLECTION = 500_000


@contextmanager
def rare_garbage_collection() -> Iterator[bool]:
    """Make Python's cycle collector run much less often while the block lasts.

    Yields:
        True for the outermost of several uses that overlap. That one restores the old setting.
    """
    thresholds = gc.get_threshold()
    first = thresholds[0] != _OBJECTS_PER_COLLECTION
    gc.set_threshold(_OBJECTS_PER_COLLECTION, *thresholds[1:])
    try:
        yield first
    finally:
        if first:
            gc.set_threshold(*thresholds)
