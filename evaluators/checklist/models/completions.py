"""Taking the model's answer out of a chat completion, as OpenAI's API defines one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from runtally.evaluators.checklist.models.base import Answer, Failure
from runtally.evaluators.checklist.models.logprobs import label_probabilities

_MORE_ROOM = "raise --max-tokens, which a model that reasons needs most"
# A chat template may open the block itself, so that the reply has only its closing mark.
_REASONING = re.compile(
    r"(?s)\A.*(?:</(?:think|thinking|thought|reasoning)>|\[/THINK\]|<\|channel\|>final<\|message\|>)"
)
_OPEN_REASONING = re.compile(
    r"\s*(?:<(?:think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>analysis)"
)
# The values of `finish_reason` with which the content is not a whole answer.
_UNFINISHED = {
    "length": f"the answer was cut off; {_MORE_ROOM}",
    "model_length": "the answer was cut off at the end of the model's context",
    "content_filter": "the answer was cut off by the server's content filter",
    "tool_calls": "the model called a tool instead of answering",
    "function_call": "the model called a tool instead of answering",
    "error": "the answer was cut off by an error in the server",
    "abort": "the answer was cut off by the server",
}


def read_completion(completion: Any, labels: Sequence[str]) -> Answer | Failure:
    """Take the answer out of a completion. A failure keeps what was said, too.

    Args:
        completion: The body of the server's reply.
        labels: The names by which the model may answer, to find their probabilities.

    Returns:
        The answer's `text` without the reasoning before it. Where the server gives them, also the
        `raw` reply with that reasoning, the prompt's and the reply's `tokens`, the labels'
        `probabilities`, and the name of the model that it was `served_by`.

    Raises:
        LookupError, TypeError, AttributeError: It is no chat completion.
    """
    choice = completion["choices"][0]
    message = choice["message"]
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    text = _REASONING.sub("", content).strip()
    answer: Answer = {"text": text} | _about(completion)
    thought = message.get("reasoning_content") or message.get("reasoning")
    raw = f"<think>{thought}</think>{content}" if thought and isinstance(thought, str) else content
    if raw != text:
        answer["raw"] = raw
    if reason := _why_unusable(choice, text):
        return Failure(reason, said=answer)
    # The answer stands without its probabilities, if the server has its own form for those.
    with suppress(LookupError, TypeError, AttributeError, ValueError, OverflowError):
        if labels and (shares := label_probabilities(choice["logprobs"]["content"], text, labels)):
            answer["probabilities"] = shares
    return answer


def _about(completion: Any) -> Answer:
    """Return `served_by` and `tokens`, as far as the server gives them."""
    about: Answer = {}
    if (served := completion.get("model")) and isinstance(served, str):
        about["served_by"] = served
    if isinstance(usage := completion.get("usage"), dict):
        tokens = [usage.get("prompt_tokens"), usage.get("completion_tokens")]
        if all(type(count) is int and 0 <= count < 1 << 32 for count in tokens):
            about["tokens"] = tokens
    return about


def _why_unusable(choice: Any, text: str) -> str | None:
    if refusal := choice["message"].get("refusal"):
        return f"the model refused: {refusal}"
    if choice.get("finish_reason") in _UNFINISHED:
        return _UNFINISHED[choice["finish_reason"]]
    if _OPEN_REASONING.match(text):
        return f"the answer was cut off while the model reasoned; {_MORE_ROOM}"
    return None if text else f"the answer is empty; {_MORE_ROOM}"
