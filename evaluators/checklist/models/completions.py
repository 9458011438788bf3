"""Taking the model's answer out of a chat completion, as OpenAI's API defines one."""

import re
from typing import Any

from runtally.evaluators.checklist.models.base import Answer, Failure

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


def read_completion(completion: Any) -> Answer | Failure:
    """Give the answer's `text` without the reasoning before it, and the name it was `served_by`.

    Raises:
        LookupError, TypeError, AttributeError: It is no chat completion.
    """
    choice = completion["choices"][0]
    message = choice["message"]
    if message.get("refusal"):
        return Failure(f"the model refused: {message['refusal']}")
    if choice.get("finish_reason") in _UNFINISHED:
        return Failure(_UNFINISHED[choice["finish_reason"]])
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    text = _REASONING.sub("", content).strip()
    if _OPEN_REASONING.match(text):
        return Failure(f"the answer was cut off while the model reasoned; {_MORE_ROOM}")
    if not text:
        return Failure(f"the answer is empty; {_MORE_ROOM}")
    served = completion.get("model")
    return {"text": text} | ({"served_by": served} if served and isinstance(served, str) else {})
