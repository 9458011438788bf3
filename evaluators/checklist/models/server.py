"""`openai:MODEL`: any server with OpenAI's chat completions."""

import asyncio
import os
import re
from collections.abc import Sequence
from threading import Event
from urllib.parse import urlsplit

import httpx
import tenacity

from runtally.evaluators.checklist.models.base import Answer, Failure, Model
from runtally.evaluators.checklist.models.completions import read_completion
from runtally.evaluators.checklist.shapes import PAIR, QA, TEXT, Example, LoadedSuite, texts_of
from runtally.plugin import InputError, Options
from runtally.plugin.processes import STOP_CHECK_SECONDS, Stopped

_FIELDS = {TEXT: ("text",), PAIR: ("text1", "text2"), QA: ("passage", "question")}
_PROMPTS = {
    TEXT: "Classify this text.\n\n{text}\n\nReply with exactly one of: {labels}.",
    PAIR: "Classify this pair.\n\n1. {text1}\n2. {text2}\n\nReply with exactly one of: {labels}.",
    QA: "{passage}\n\n{question}\n\nReply with only the words of the passage that answer this.",
}
_FIELD = re.compile(r"\{(\w+)\}")
_RETRIED_STATUSES = (408, 409, 425, 429)
_LONGEST_WAIT_SECONDS = 30
_BACKOFF = tenacity.wait_exponential(multiplier=0.5, max=_LONGEST_WAIT_SECONDS)


class _TryAgain(Exception):
    """A fault that may pass. `seconds` is the wait that the server asked for, if any."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class ServerModel(Model):
    """A chat model. Its requests are asyncio tasks, which can be cancelled at any moment.

    Raises:
        InputError: The address, the prompt or the key in `settings` cannot be used.
    """

    identity_is_declared = True
    is_local_only = True  # The server does the work, and the key goes nowhere else.

    def __init__(self, name: str, settings: Options, suite: LoadedSuite) -> None:
        self._name, self._settings = name, settings
        self._url = _checked_url(settings["base_url"] or os.environ.get("OPENAI_BASE_URL"))
        self._fields = _FIELDS[suite.task]
        self._prompt = settings["prompt"] or _PROMPTS[suite.task]
        self._labels = ", ".join(suite.labels)
        used = set(_FIELD.findall(self._prompt))
        if used - {"labels"} != set(self._fields):
            wanted = " and ".join(f"{{{field}}}" for field in self._fields)
            raise InputError(f"the prompt must have {wanted}, and may have only {{labels}} besides")
        variable = settings["key_variable"]
        self._key = os.environ.get(variable or "OPENAI_API_KEY", "").strip()
        if variable and not self._key:
            # The value is not repeated, in case it is the key itself.
            raise InputError("the key's variable is not set", hint="Give its name, not the key.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("the key has characters that cannot be sent in a header")
        self.request_size = 4 * settings["concurrency"]
        self.chunk_size = max(self.request_size, 32)
        self._client: httpx.AsyncClient | None = None
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        asked = {"url": self._url, "prompt": self._prompt, "max_tokens": settings["max_tokens"]}
        self.info = {"model": f"openai:{name}", "revision": settings["revision"], **asked}
        if settings["revision"]:
            self.identity = [self.info, self._labels]

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Send a prompt for each example, several at once, and retry faults that may pass."""
        return self._runner.run(self._ask_all(examples, stop))

    def close(self) -> None:
        """Close the connections."""
        if self._client:
            self._runner.run(self._client.aclose())
            self._client = None
        self._runner.close()

    async def _ask_all(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        client = self._client = self._client or httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=None,  # httpx limits each read, and `_post` the whole request.
            limits=httpx.Limits(max_connections=self._settings["concurrency"]),
            # A proxy in the environment cannot reach this machine's own server.
            trust_env=urlsplit(self._url).hostname not in ("localhost", "127.0.0.1", "::1"),
        )
        turns = asyncio.Semaphore(self._settings["concurrency"])
        tasks = [asyncio.create_task(self._ask(client, turns, example)) for example in examples]
        while not stop.is_set():
            _, pending = await asyncio.wait(tasks, timeout=STOP_CHECK_SECONDS)
            if not pending:
                return [task.result() for task in tasks]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        raise Stopped

    async def _ask(
        self, client: httpx.AsyncClient, turns: asyncio.Semaphore, example: Example
    ) -> Answer | Failure:
        values = dict(zip(self._fields, texts_of(example), strict=True)) | {"labels": self._labels}
        content = _FIELD.sub(lambda field: values[field[1]], self._prompt)
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_TryAgain),
            stop=tenacity.stop_after_attempt(self._settings["retries"] + 1),
            wait=_wait_before_retry,
            reraise=True,
        )
        try:
            async with turns:
                return await retrying(self._post, client, content)
        except _TryAgain as fault:
            return Failure(str(fault), unreachable=True)

    async def _post(self, client: httpx.AsyncClient, content: str) -> Answer | Failure:
        request = {
            "model": self._name,
            "messages": [{"role": "user", "content": content}],
            "temperature": 0,
            "max_tokens": self._settings["max_tokens"],
        }
        seconds = self._settings["timeout"]
        try:
            async with asyncio.timeout(seconds):
                reply = await client.post(f"{self._url}/chat/completions", json=request)
        except TimeoutError as error:
            raise _TryAgain(f"{self._url} timed out: no answer within {seconds:g} s") from error
        except httpx.HTTPError as error:
            raise _TryAgain(self._scrubbed(f"{self._url} did not answer: {error!r}")) from error
        if reply.is_success:
            return self._read(reply)
        reason = f"the server said {reply.status_code}: {self._scrubbed(reply.text)}"
        if reply.status_code < 500 and reply.status_code not in _RETRIED_STATUSES:
            return Failure(reason, unreachable=True)
        asked = reply.headers.get("Retry-After", "")
        raise _TryAgain(reason, float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else None)

    def _read(self, reply: httpx.Response) -> Answer | Failure:
        try:
            answer = read_completion(reply.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            return Failure(f"the reply is no chat completion: {self._scrubbed(reply.text)}", True)
        if isinstance(answer, Failure):
            return Failure(self._scrubbed(answer.message))
        return {key: self._scrubbed(text, None) for key, text in answer.items()}

    def _scrubbed(self, text: str, length: int | None = 200) -> str:
        """Hide the key, which some servers repeat, and cut the text. A short key is no secret."""
        text = text.encode(errors="replace").decode()  # JSON can hold half a character.
        return (text.replace(self._key, "[key]") if len(self._key) > 7 else text)[:length]


def _wait_before_retry(state: tenacity.RetryCallState) -> float:
    fault = state.outcome.exception() if state.outcome else None
    if isinstance(fault, _TryAgain) and fault.seconds is not None:
        return min(fault.seconds, _LONGEST_WAIT_SECONDS)
    return _BACKOFF(state)


def _checked_url(given: str | None) -> str:
    hint = "Give --base-url, such as http://127.0.0.1:8000/v1, or set OPENAI_BASE_URL."
    try:
        parts = urlsplit(given or "")
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("an openai: model needs its server's address", hint=hint)
    if parts.username or parts.password or parts.query:
        hint = "The address is recorded with the run. Put the key in a variable: --key-variable."
        raise InputError("the server's address must hold no password and no query", hint=hint)
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")
