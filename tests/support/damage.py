"""Strategies that damage a valid sample a little, so that most of it still has to be read."""

import json
import re

import hjson
from hypothesis import strategies as st

from support.readers import sample

_PIECE = re.compile(r"\w+|\s|[^\w\s]")
_ODD_PIECES = [
    *"\t\n\r \"'{}[]()<>,;:.#%$^-_*/\\|0\x0c\x85\xa0\u2028\ufeff\u0301²٣🎉",
    *("", "-1", "1e999", "nan", "9" * 18, "9" * 20, "9" * 4400, "x" * 300, "'''", "/*", "//"),
    *("\\ud83d", "\\u0000", "\\u-123", "null", "true", "[]", "{}", '""'),
]
_ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2, 0.5, 10**20, float("nan"), "", " ", "0", "²", "9" * 4400),
    *("\ud83d", "\0", "x" * 300, "{", "{x}", [], [[]], [None], [1, 2], ["a", "b"], {}, {"a": {}}),
]
# Keys that the samples lack, but that their readers know.
_OTHER_KEYS = [
    *("label", "labels", "task", "fill", "unroll", "product", "keep_original", "keep_if", "in"),
    *("columns", "file", "dataset", "meta", "tags", "value", "enabled", "protocol", "launch"),
]


@st.composite
def edited_text(draw, name):
    """Words, signs and lines are dropped, repeated, moved, or replaced with odd ones."""
    text = sample(name)
    for _ in range(draw(st.integers(1, 3))):
        by_line = draw(st.integers(0, 3)) == 3
        pieces = (text.splitlines(keepends=True) if by_line else _PIECE.findall(text)) or [""]
        start = draw(st.sampled_from(range(len(pieces))))
        new = draw(st.sampled_from(pieces) | st.sampled_from(_ODD_PIECES))
        pieces[start : start + draw(st.integers(0, 2))] = [new]
        text = "".join(pieces)
    return text


@st.composite
def edited_values(draw, name):
    """The syntax stays valid, so this gets past the parser to what reads its values."""
    text = sample(name)
    by_line = name.endswith(".jsonl")
    roots = [json.loads(line) for line in text.splitlines()] if by_line else [_loaded(text)]
    for _ in range(draw(st.integers(1, 2))):
        places = [place for root in roots for place in _places(root)]
        if not places:
            break
        holder, key = draw(st.sampled_from(places))
        action = draw(st.sampled_from(["replace", "replace", "add", "wrap", "drop"]))
        own = st.sampled_from([other[at] for other, at in places])
        value = json.loads(json.dumps(draw(st.sampled_from(_ODD_VALUES) | own)))
        if action == "drop":
            del holder[key]
        elif action == "add" and isinstance(holder, dict):
            keys = [at for _, at in places if isinstance(at, str)]
            holder[draw(st.sampled_from(keys) | st.sampled_from(_OTHER_KEYS))] = value
        else:
            holder[key] = [holder[key]] if action == "wrap" else value
    return "\n".join(map(json.dumps, roots))


def damaged(name):
    return edited_values(name) | edited_text(name) if "json" in name else edited_text(name)


def _loaded(text):
    return json.loads(json.dumps(hjson.loads(text)))


def _places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
