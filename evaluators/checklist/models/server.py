"""`openai:MODEL`: any server with OpenAI's chat completions."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from urllib.parse import urlsplit

import httpx

from runtally.evaluators.checklist.models.base import Answer, Failure, Model
from runtally.evaluators.checklist.shapes import PAIR, QA, TEXT, Battery, Example, texts_of
from runtally.plugin import Options
from runtally.processes import Stopped
from runtally.records.errors import InputError

_FIELDS = {TEXT: ("text",), PAIR: ("text1", "text2"), QA: ("passage", "question")}
_PROMPTS = {
    TEXT: "Classify this text.\n\n{text}\n\nReply with exactly one of: {labels}.",
    PAIR: "Classify this pair.\n\n1. {text1}\n2. {text2}\n\nReply with exactly one of: {labels}.",
    QA: "{passage}\n\n{question}\n\nReply with only the words of the passage that answer this.",
}
_FIELD = re.compile(r"\{(\w+)\}")
_PASSING = (408, 409, 425, 429)
_FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 30


class ServerModel(Model):
    stays_here = True  # The server does the work, and the key goes nowhere else.

    def __init__(self, name: str, settings: Options, battery: Battery) -> None:
        self._name, self._settings = name, settings
        self._url = _checked_url(settings["base_url"] or os.environ.get("OPENAI_BASE_URL"))
        self._fields = _FIELDS[battery.task]
        self._prompt = settings["prompt"] or _PROMPTS[battery.task]
        self._labels = ", ".join(battery.labels)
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
        self.stride = 4 * settings["concurrency"]
        self.chunk = max(self.stride, 32)
        self._client: httpx.Client | None = None
        asked = {"url": self._url, "prompt": self._prompt, "max_tokens": settings["max_tokens"]}
        self.info = {"model": f"openai:{name}", "revision": settings["revision"], **asked}
        if settings["revision"]:
            self.identity = [self.info, self._labels]

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        client = self._client = self._client or httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=self._settings["timeout"],
            limits=httpx.Limits(max_connections=self._settings["concurrency"]),
            # A proxy in the environment cannot reach this machine's own server.
            trust_env=urlsplit(self._url).hostname not in ("localhost", "127.0.0.1", "::1"),
        )
        with ThreadPoolExecutor(self._settings["concurrency"]) as workers:
            return list(workers.map(lambda example: self._ask(client, example, stop), examples))

    def close(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def _ask(self, client: httpx.Client, example: Example, stop: Event) -> Answer | Failure:
        values = dict(zip(self._fields, texts_of(example), strict=True)) | {"labels": self._labels}
        content = _FIELD.sub(lambda field: values[field[1]], self._prompt)
        request = {"model": self._name, "messages": [{"role": "user", "content": content}]}
        limits = {"temperature": 0, "max_tokens": self._settings["max_tokens"]}
        wait, reason = 0.0, ""
        for attempt in range(self._settings["retries"] + 1):
            if stop.wait(min(wait, _LONGEST_WAIT_SECONDS)):
                raise Stopped
            wait = _FIRST_WAIT_SECONDS * 2**attempt
            try:
                reply = client.post(f"{self._url}/chat/completions", json=request | limits)
            except httpx.HTTPError as error:
                reason = self._scrubbed(f"{self._url} did not answer: {error!r}")
                continue
            if reply.is_success:
                return self._read(reply)
            reason = f"the server said {reply.status_code}: {self._scrubbed(reply.text)}"
            if reply.status_code < 500 and reply.status_code not in _PASSING:
                break
            asked = reply.headers.get("Retry-After", "")
            wait = float(asked) if asked.isdecimal() else wait
        return Failure(reason, unreachable=True)

    def _read(self, reply: httpx.Response) -> Answer | Failure:
        try:
            choice = reply.json()["choices"][0]
            text = re.sub(r"(?s)\A\s*<think>.*?(?:</think>|\Z)", "", choice["message"]["content"])
        except (ValueError, LookupError, TypeError):
            return Failure(f"the reply is no chat completion: {self._scrubbed(reply.text)}", True)
        if not text.strip():
            return Failure("the answer is empty; a model that reasons needs more --max-tokens")
        return {"text": self._scrubbed(text.strip(), 10_000)}

    def _scrubbed(self, text: str, length: int = 200) -> str:
        """Some servers repeat the key in their complaints. A short one is only a placeholder."""
        return (text.replace(self._key, "[key]") if len(self._key) > 7 else text)[:length]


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
