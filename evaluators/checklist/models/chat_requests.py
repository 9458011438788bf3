"""What is sent to a chat server, and what is sent instead if the server refuses a part of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

# The most that OpenAI's API gives for a token, and the most that some other servers do.
_MANY_ALTERNATIVES, _FEW_ALTERNATIVES = 20, 5


@dataclass(frozen=True)
class RequestForm:
    """The parameters of a chat completion, apart from the model and the prompt.

    Attributes:
        max_tokens: The longest answer.
        choices: The labels to which `response_format` holds the answer. Empty for free text.
        multi_label: Whether the answer is a list of them.
        alternatives: How many `top_logprobs` to ask for. 0 asks for no `logprobs`.
        is_greedy: Whether to ask for temperature 0.
        limit_name: The parameter that takes `max_tokens`.
    """

    max_tokens: int
    choices: Sequence[str] = ()
    multi_label: bool = False
    alternatives: int = _MANY_ALTERNATIVES
    is_greedy: bool = True
    limit_name: str = "max_tokens"

    def body(self, model: str, prompt: str) -> dict[str, Any]:
        """Make the JSON of a request."""
        body: dict[str, Any] = {"model": model, "messages": [{"role": "user", "content": prompt}]}
        body[self.limit_name] = self.max_tokens
        if self.is_greedy:
            body["temperature"] = 0
        if self.alternatives:
            body |= {"logprobs": True, "top_logprobs": self.alternatives}
        if self.choices:
            one = {"type": "string", "enum": list(self.choices)}
            schema = {
                "type": "object",
                "properties": {
                    "label": {"type": "array", "items": one} if self.multi_label else one
                },
                "required": ["label"],
                "additionalProperties": False,
            }
            named = {"name": "label", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return body

    def after_refusal(self, complaint: str, *, may_guess: bool) -> "RequestForm | None":
        """Return the form to try after the server has refused this one, or None if there is none.

        Args:
            complaint: The body of the server's reply, which usually names the parameter.
            may_guess: If it names none, give up the optional parameters one after another.
        """
        said = complaint.casefold()
        if self.limit_name == "max_tokens" and "max_completion_tokens" in said:
            return replace(self, limit_name="max_completion_tokens")
        if self.is_greedy and "temperature" in said:
            return replace(self, is_greedy=False)
        if self.alternatives and "logprobs" in said:
            asked_too_many = self.alternatives > _FEW_ALTERNATIVES
            return replace(self, alternatives=_FEW_ALTERNATIVES if asked_too_many else 0)
        if self.choices and ("response_format" in said or "schema" in said):
            return replace(self, choices=())
        if may_guess and self.alternatives:
            return replace(self, alternatives=0)
        return replace(self, choices=()) if may_guess and self.choices else None
