"""Which of a chat server's faults may pass, and how long to wait before asking again."""

import math
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import httpx
import tenacity

_RETRIED_STATUSES = (408, 409, 425, 429)
_LONGEST_WAIT_SECONDS = 60
_BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=_LONGEST_WAIT_SECONDS)
# A rate limit is counted over many seconds, so asking again soon would only use up the retries.
_RATE_LIMIT_BACKOFF = tenacity.wait_exponential(multiplier=4, max=_LONGEST_WAIT_SECONDS)


class TryAgain(Exception):
    """A fault that may pass. `reply` is the server's, if it gave one."""

    def __init__(self, reason: str, reply: httpx.Response | None = None) -> None:
        super().__init__(reason)
        self.reply = reply


def may_pass(reply: httpx.Response) -> bool:
    """Tell whether the same request may succeed later."""
    return reply.is_server_error or reply.status_code in _RETRIED_STATUSES


def is_out_of_credit(reply: httpx.Response) -> bool:
    """Tell whether the account must be paid first. OpenAI says so with a rate limit's status."""
    return reply.status_code == 402 or (reply.is_error and "insufficient_quota" in reply.text)


def wait_before_retry(state: tenacity.RetryCallState) -> float:
    """Give the seconds that the server asked for, or else a wait that doubles each time."""
    fault = state.outcome.exception() if state.outcome else None
    if not isinstance(fault, TryAgain) or fault.reply is None:
        return _BACKOFF(state)
    asked = _asked_wait(fault.reply.headers)
    if asked is not None and math.isfinite(asked):
        return min(max(asked, 0), _LONGEST_WAIT_SECONDS)
    return (_RATE_LIMIT_BACKOFF if fault.reply.status_code == 429 else _BACKOFF)(state)


def _asked_wait(headers: httpx.Headers) -> float | None:
    """Read `retry-after-ms`, or `Retry-After` as seconds or as a date."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(ValueError):
            return float(headers.get(name, "")) / per_second
    until, now = (_timestamp(headers.get(name, "")) for name in ("retry-after", "date"))
    # By the server's own clock if it shows one, since ours may differ.
    return None if until is None else until - (now or time.time())


def _timestamp(date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(date):
            return mktime_tz(parts)
    return None
