"""`openai:MODEL`: any server with OpenAI's chat completions."""

import asyncio
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from threading import Event
from urllib.parse import urlsplit

import httpx
import tenacity

from runtally.evaluators.checklist.models.base import Answer, Failure, Model
from runtally.evaluators.checklist.models.chat_requests import RequestForm
from runtally.evaluators.checklist.models.completions import read_completion
from runtally.evaluators.checklist.models.retries import (
    TryAgain,
    is_out_of_credit,
    may_pass,
    wait_before_retry,
)
from runtally.evaluators.checklist.shapes import (
    EXAMPLE_FIELDS,
    PAIR,
    QA,
    TEXT,
    Example,
    LoadedSuite,
    texts_of,
)
from runtally.plugin import InputError, Options, RunFailed
from runtally.plugin.processes import STOP_CHECK_SECONDS, Stopped

_PROMPTS = {
    TEXT: "Classify this text.\n\n{text}\n\nReply with exactly one of: {labels}.",
    PAIR: "Classify this pair.\n\n1. {text1}\n2. {text2}\n\nReply with exactly one of: {labels}.",
    QA: "{passage}\n\n{question}\n\nReply with only the words of the passage that answer this.",
}
_FIELD = re.compile(r"\{(\w+)\}")
# With these a server refuses what a request holds.
_BAD_REQUEST = (400, 422)
# Some refuse a parameter with these too, and then name it.
_MAY_NAME_A_PARAMETER = (*_BAD_REQUEST, 403, 404, 500, 501)
# The other redirects turn a POST into a GET.
_REDIRECTS_THAT_KEEP_THE_BODY = (307, 308)
_MOST_REDIRECTS = 5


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
        self._fields = EXAMPLE_FIELDS[suite.task]
        usual = _PROMPTS[suite.task]
        if suite.multi_label:
            usual = usual.replace("exactly one of", "a JSON list of all that apply, out of")
        self._prompt = settings["prompt"] or usual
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
        self._choices = _choices(suite, settings["label_map"])
        held_to = () if settings["free_text"] else self._choices
        self._form = RequestForm(settings["max_tokens"], held_to, suite.multi_label)
        if suite.task == QA or suite.multi_label:
            self._form = replace(self._form, alternatives=0)
        # Once the server has taken a form, every example is asked in it, so that they compare.
        self._is_form_settled = False
        self.info = {"model": f"openai:{name}", "revision": settings["revision"], **asked}
        if settings["revision"]:
            self.identity = [self.info, self._labels, self._choices, settings["free_text"]]

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Send a prompt for each example, several at once, and retry faults that may pass.

        Raises:
            RunFailed: The account has no credit left.
        """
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
        try:
            while not stop.is_set():
                done, pending = await asyncio.wait(
                    tasks, timeout=STOP_CHECK_SECONDS, return_when=asyncio.FIRST_EXCEPTION
                )
                for task in done:
                    task.result()  # Raises what ends the run.
                if not pending:
                    return [task.result() for task in tasks]
            raise Stopped
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _ask(
        self, client: httpx.AsyncClient, turns: asyncio.Semaphore, example: Example
    ) -> Answer | Failure:
        values = dict(zip(self._fields, texts_of(example), strict=True)) | {"labels": self._labels}
        content = _FIELD.sub(lambda field: values[field[1]], self._prompt)
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(TryAgain),
            stop=tenacity.stop_after_attempt(self._settings["retries"] + 1),
            wait=wait_before_retry,
            reraise=True,
        )
        try:
            async with turns:
                return await retrying(self._post, client, content)
        except TryAgain as fault:
            return Failure(str(fault), unreachable=True)

    async def _post(self, client: httpx.AsyncClient, content: str) -> Answer | Failure:
        """Ask once, leaving out the parameters that the server refuses until it takes a request."""
        form: RequestForm | None = self._form
        while form:
            reply = await self._send(client, form.body(self._name, content))
            reason = f"the server said {reply.status_code}: {self._scrubbed(reply.text)}"
            if is_out_of_credit(reply):
                raise RunFailed(f"the account for {self._name} has no credit left; {reason}")
            if self._is_form_settled and form != self._form:
                form = self._form  # Another request has settled it meanwhile.
            elif reply.is_success:
                self._form, self._is_form_settled = form, True
                return self._read(reply)
            elif self._is_form_settled or reply.status_code not in _MAY_NAME_A_PARAMETER:
                break
            else:
                form = form.after_refusal(reply.text, may_guess=reply.status_code in _BAD_REQUEST)
        if may_pass(reply):
            raise TryAgain(reason, reply)
        if reply.has_redirect_location:
            place = self._scrubbed(reply.headers["Location"])
            reason = f"the server redirects to {place}; if you trust that, give it as --base-url"
        return Failure(reason, unreachable=True)

    async def _send(self, client: httpx.AsyncClient, body: object) -> httpx.Response:
        """Post a request, and follow redirects that keep the examples on the same server."""
        seconds = self._settings["timeout"]
        try:
            async with asyncio.timeout(seconds):
                reply = await client.post(f"{self._url}/chat/completions", json=body)
                for _ in range(_MOST_REDIRECTS):
                    if not (
                        reply.next_request and _is_safe_redirect(reply, reply.next_request.url)
                    ):
                        break
                    reply = await client.send(reply.next_request)
        except TimeoutError as error:
            raise TryAgain(f"{self._url} timed out: no answer within {seconds:g} s") from error
        except httpx.HTTPError as error:
            raise TryAgain(self._scrubbed(f"{self._url} did not answer: {error!r}")) from error
        return reply

    def _read(self, reply: httpx.Response) -> Answer | Failure:
        try:
            answer = read_completion(reply.json(), self._choices)
        except (ValueError, LookupError, TypeError, AttributeError):
            return Failure(f"the reply is no chat completion: {self._scrubbed(reply.text)}", True)
        said = {
            key: self._scrubbed(value, None) if isinstance(value, str) else value
            for key, value in (
                (answer.said or {}) if isinstance(answer, Failure) else answer
            ).items()
        }
        if isinstance(answer, Failure):
            return Failure(self._scrubbed(answer.message), said=said)
        return said if self._form.is_greedy else said | {"is_sampled": True}

    def _scrubbed(self, text: str, length: int | None = 200) -> str:
        """Hide the key, which some servers repeat, and cut the text. A short key is no secret."""
        text = text.encode(errors="replace").decode()  # JSON can hold half a character.
        return (text.replace(self._key, "[key]") if len(self._key) > 7 else text)[:length]


def _choices(suite: LoadedSuite, label_map: Sequence[str]) -> list[str]:
    """List the names by which a model may answer: the suite's, and those mapped to them."""
    names = [*suite.labels, *(entry.rpartition("=")[0] for entry in label_map)]
    return list({name.casefold(): name for name in names}.values()) if suite.labels else []


def _is_safe_redirect(reply: httpx.Response, target: httpx.URL) -> bool:
    """Tell whether a redirect repeats the request at the same address, or moves it to HTTPS."""
    before, after = ((url.scheme, url.host, url.port) for url in (reply.url, target))
    secured = ("https", reply.url.host, None)
    return reply.status_code in _REDIRECTS_THAT_KEEP_THE_BODY and after in (before, secured)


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
