"""Working out each label's probability from the `logprobs` of a chat completion.

A label may take several tokens, and two labels may begin alike. The server lists alternatives only
along the tokens that it chose, so those are followed until they fit a single label. Each
alternative on the way gives its probability to the one label that it begins.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

_MARKUP = " \t\r\n\"'*`:"
_BEFORE_LABEL = re.compile(rf'(?:```(?:json)?\s*)?\{{\s*"label"\s*:\s*"|[{_MARKUP}]*')
# With more than this on tokens that begin several labels, the shares would be a guess.
_MOST_UNDECIDED = 0.02


def label_probabilities(
    tokens: Sequence[Mapping[str, Any]], answer: str, labels: Sequence[str]
) -> dict[str, float] | None:
    """Give each label's probability, on the condition that the model answers with a label.

    Args:
        tokens: The completion's `logprobs.content`.
        answer: Its text without any reasoning.
        labels: The names by which the model may answer.

    Returns:
        None unless the answer begins with a label, alone or as JSON's `label`, and the tokens'
        alternatives tell the labels apart.
    """
    before = _BEFORE_LABEL.match(answer)
    start = b"".join(map(_bytes, tokens)).rfind(answer.encode(errors="replace"))
    if start < 0 or not before:
        return None
    start += len(before[0].encode())
    shares = dict.fromkeys(labels, 0.0)
    said, reached, undecided, end = b"", 1.0, 0.0, 0
    fitting: list[str] = []
    for token in tokens:
        chosen = _bytes(token)
        if (end := end + len(chosen)) <= start:
            continue
        if not token.get("top_logprobs"):
            return None
        for other in token["top_logprobs"]:
            if _bytes(other) != chosen:
                begun = _begun(said + _bytes(other), labels)
                if len(begun) == 1:
                    shares[begun[0]] += reached * math.exp(other["logprob"])
                elif begun:
                    undecided += reached * math.exp(other["logprob"])
        said, reached = said + chosen, reached * math.exp(token["logprob"])
        if len(fitting := _begun(said, labels)) <= 1:
            break
    else:
        # The answer ended on a label that also begins another, as 1 begins 10.
        fitting = [label for label in fitting if label.casefold() == _words(said)]
    if len(fitting) != 1:
        return None
    shares[fitting[0]] += reached
    total = math.fsum(shares.values())
    if not 0 < total < math.inf or undecided > _MOST_UNDECIDED * total:
        return None
    return {label: share / total for label, share in shares.items()}


def _bytes(token: Mapping[str, Any]) -> bytes:
    """Return a token's bytes. Its text is a stand-in where it holds only a part of a character."""
    return bytes(token.get("bytes") or token["token"].encode(errors="replace"))


def _words(said: bytes) -> str:
    return said.decode(errors="ignore").lstrip(_MARKUP).casefold()


def _begun(said: bytes, labels: Sequence[str]) -> list[str]:
    """List the labels that these bytes begin or, failing that, the longest that they hold whole."""
    words = _words(said)
    if not words:
        return list(labels) if not said.isascii() else []
    if begun := [label for label in labels if label.casefold().startswith(words)]:
        return begun
    whole = [label for label in labels if re.match(rf"{re.escape(label.casefold())}\W", words)]
    return sorted(whole, key=len)[-1:]
