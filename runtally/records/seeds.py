"""Recognising systems that are trainings of one configuration with different seeds."""

import re

# `base/seed3`, `base-seed3`, `base/seed_3/pred` and `seed=3/base`.
_SEED = re.compile(r"(?:^|[/_.,: -])seed[=_-]?([0-9]+)(?=$|[/_.,: -])", re.IGNORECASE)
# Also `base-s3` and `base_run3`, which could as well be a team's separate entries.
_SEED_OR_RUN = re.compile(
    r"(?:^|[/_.,: -])(?:seed|s|run)[=_-]?([0-9]+)(?=$|[/_.,: -])", re.IGNORECASE
)
# The configuration of systems that are named by their seed alone.
_UNNAMED = "seeds"


def split_seed(name: str, seeds: bool | None = None) -> tuple[str, int | None]:
    """Split a system's name into its configuration and its seed: `base/seed3` is `base` and 3.

    Args:
        name: The system's name.
        seeds: True also takes `base-s3` and `base_run3` for seeds, and False takes nothing.

    Returns:
        The name itself and None, if it holds no seed.
    """
    found = [] if seeds is False else list(_SEED.finditer(name))
    if seeds and not found:
        found = list(_SEED_OR_RUN.finditer(name))
    if not found:
        return name, None
    seed = found[-1]
    rest = name[: seed.start()] + name[seed.end() :] if seed.start() else name[seed.end() + 1 :]
    return rest or _UNNAMED, int(seed[1])


def is_only_a_seed(name: str) -> bool:
    """Whether a name, such as `seed3`, says nothing but its seed."""
    return bool(_SEED.fullmatch(name))
