"""Finding the label that a chat model gave in words or in JSON.

A reply can mention a label without giving it ("free of toxic language"), and no list of denials is
complete. So only the forms below count as giving one, and any other reply is an error,
unless it plainly gives a class that the suite does not have.
"""

import json
import re
from contextlib import suppress
from typing import Any

from runtally.evaluators.checklist.labels.reader import LabelReader, UnknownLabel
from runtally.evaluators.checklist.shapes import Label

_FENCE = re.compile(r"(?s)```(?:\w*\n|json)?(.*?)```")
_MARKUP = re.compile(r"</?(?:answer|label)>|\\boxed|[*`\"“”$#]|(?<!\w)['\u2018]|['\u2019](?!\w)")
# The point in 0.5 ends no sentence.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=。)|(?<![:\s])\s*\n\s*")
_ANSWER_FIELD = (
    r"(?:(?:final|predicted|overall) )?"
    r"(?:label|answer|prediction|class|classification|category|sentiment|verdict|result|output)"
)
_YES_OR_NO = {"true": True, "yes": True, "false": False, "no": False}
_DOUBT = re.compile(
    r"\b(?:no|not|non|none|never|neither|nor|cannot|hardly|barely|scarcely|false|wrong|incorrect"
    r"|unlikely|least|opposite|unable|unclear|unsure|maybe|perhaps|if|whether|unless)\b"
    r"|n['\u2019]t\b|(?:^|[^\w\s])\s*(?:or|wait)\b|\bbut wait\b"
)
# The example, where the reply repeats it: the text "I love it" is positive.
_QUOTED_EXAMPLE = re.compile(r'\b(text|review|sentence|comment|tweet) ["“][^"“”\n]*["”]')
# A statement about a part of the example does not label the whole.
_PART = re.compile(r"\b(?:half|part|first|last|beginning|start|opening|ending|words?|phrase)\b")
# Where more follows a statement, its subject must be the whole example: not "the food".
_WHOLE = re.compile(
    rf"\b(?:{_ANSWER_FIELD}|(?:text|review|comment|sentence|tweet|message|post|statement|question"
    r"|email|article|passage|content|input|tone|author|writer|reviewer|customer|user)s?|i|it|they"
    r"|both|(?:this|that|these)(?:'s| is| are| was| seems| sounds| can| would| should))\b"
)
# It matches as little as it can, since "very positive" may itself be a label.
_DEGREE = (
    r"(?:(?:an?|very|clearly|mostly|overall|strongly|definitely|generally|quite|extremely|highly"
    r"|slightly|somewhat|mildly|fairly) )*?"
)
_OPINION = r"(?:i think|i believe|i would say|i'd say)"
# What may come before the label in a statement: "I think the tone of this review is mostly a".
_STATEMENT = (
    rf"(?:(?:overall|so|therefore|thus|based on [\w ]+,|{_OPINION}),? (?:that )?)?"
    r"(?:(?:the|this|these|that|it|its|they|my|both)(?: (?!(?:that|it|but|is|was)\b)[\w']+){0,8}?"
    r"(?:'s| is| are| was| seems| appears| sounds| expresses| conveys| has"
    r"| (?:would|should|can) be)(?: to be| classified as)?"
    r"|i(?: would|'d)? (?:classify|label|rate|categori[sz]e) (?:it|this|the)(?: \w+){0,2} as"
    rf"|{_OPINION}):? {_DEGREE}"
)
_AFTER_LABEL = r"(?: (?:sentiment|tone|one|review|text|comment|overall|in tone|to me))*"
# A number that speaks for the label before it: a probability above a half, or a rating.
_SUPPORTING_NUMBER = (
    r"(?:(?:100|[6-9]\d|5[1-9])(?:\.\d+)? ?%|0\.(?:[6-9]|5\d*[1-9])\d*+(?! ?%)|\d stars?\b)"
)
_AFTER_STATEMENT = (
    rf"(?:{_AFTER_LABEL}| (?:opinion|view) of(?: \w+){{1,2}})(?: \({_SUPPORTING_NUMBER}\))?"
    r"(?:,? (?:because|since|as) .*)?"
)
_WORD = r"[^\W\d_][\w/&-]{0,29}"
# A name of up to three words, alone or in a field; or a statement that ends in one word.
_UNLISTED = (
    rf"(?:{_STATEMENT}(?:about )?(?P<word>{_WORD})"
    rf"|(?:(?:{_ANSWER_FIELD}|topic) ?: ?)?(?P<name>{_WORD}(?: {_WORD}){{0,2}}))[.!。]?"
)
_DECLINES = re.compile(r"\b(?:sorry|please|cannot|unable|not|refused?|error|null)\b")


def label_in_reply(reply: str, labels: LabelReader) -> int:
    """Find the one label that a reply gives.

    Returns:
        The label's number in the suite.

    Raises:
        UnknownLabel: The reply gives no label, or more than one.
    """
    fenced = _FENCE.search(reply)
    text = (fenced[1] if fenced else reply).strip()
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if isinstance(value, dict | list):
        given = _in_json(value, labels)
    else:
        given = _in_prose(_FENCE.sub(r"\1", reply).strip(), labels)
    if len(given) != 1:
        raise UnknownLabel(f"the answer {reply[:80]!r} does not plainly name one label")
    return given.pop()


def set_in_reply(reply: str, labels: LabelReader) -> Label:
    """Find the labels that a reply lists, in JSON or between commas, for a multi-label suite.

    Raises:
        UnknownLabel: The reply is no such list.
    """
    text = _FENCE.sub(r"\1", reply).strip()
    try:
        given = json.loads(text)
    except (ValueError, RecursionError):
        given = None
    if isinstance(given, dict):
        given = given.get("labels", given.get("label"))
    if isinstance(given, list) and all(isinstance(one, str | int) for one in given):
        if all(_named(one, labels) for one in given):
            return labels.read({"label": given}).label
        # With a class that the suite lacks it equals no set, and so is wrong.
        names = ({labels.names[n] for n in _named(one, labels)} or {str(one)} for one in given)
        return json.dumps(sorted(set().union(*names)), ensure_ascii=False)
    given = re.split(r"\s*[,\n]\s*", _MARKUP.sub("", text).rstrip("."))
    if [one.casefold() for one in given] == ["none"] and not _named("none", labels):
        given = []
    if not all(_named(one, labels) for one in given):
        raise UnknownLabel(f"the answer {reply[:80]!r} is not a list of labels")
    return labels.read({"label": given}).label


def begins_with_label(reply: str, place: int, labels: LabelReader) -> bool:
    """Tell whether a reply's first words, or its JSON's `label`, name this label and affirm it."""
    text = _FENCE.sub(r"\1", reply).strip()
    names = "|".join(_pattern(name) for name in labels.spellings if _named(name, labels) == {place})
    opening = rf"""(?:\{{\s*"label"\s*:)?[\s"'*`]*(?:{names})(?!\w|[\s"'*`]*:)"""
    return bool(re.match(opening, text.casefold()))


def unlisted_answer(reply: str, labels: LabelReader) -> str | None:
    """Find the class that a reply gives in place of a label, as in `Politics.`, in lower case.

    Returns:
        None if the reply is more than such a name, declines to answer, or resembles a label.
    """
    text = _FENCE.sub(r"\1", reply).strip().casefold()
    if field := re.fullmatch(rf'\{{\s*"{_ANSWER_FIELD}"\s*:\s*"([^"]*)"\s*(?:,.*)?\}}', text, re.S):
        text = field[1]
    found = re.fullmatch(_UNLISTED, _MARKUP.sub("", text).strip())
    if not found or _DECLINES.search(found[0]):
        return None
    name = found["name"] or found["word"]
    # "Non-toxic" or "sport" may well be meant as one of the labels.
    known = [_words(label) for label in labels.spellings if len(label) > 2]
    is_alike = any(label in _words(found[0]) or label.startswith(name) for label in known)
    return None if is_alike or _named(name.split()[-1], labels) else name


def _named(name: Any, labels: LabelReader) -> set[int]:
    """Return the label that has this name as a set of one, or the empty set."""
    with suppress(UnknownLabel):
        return {labels.number(str(name))}
    return set()


def _in_json(value: dict[str, Any] | list[Any], labels: LabelReader) -> set[int]:
    """Read `{"label": "safe"}`, `{"toxic": false}`, or either as a list's only item."""
    if isinstance(value, list):
        if len(value) != 1 or isinstance(value[0], list):
            return set()
        return _in_json(value[0] if isinstance(value[0], dict) else {"label": value[0]}, labels)
    fields = [v for k, v in value.items() if re.fullmatch(_ANSWER_FIELD, _words(k))]
    flags = {number: v for k, v in value.items() for number in _named(k, labels)}
    if not fields and not flags and len(value) == 1 and "error" not in value:
        fields = list(value.values())
    if not fields:
        return _flagged(flags, labels)
    given = [set() if isinstance(v, dict | list | None) else _named(v, labels) for v in fields]
    return set().union(*given) if all(given) else set()


def _flagged(flags: dict[int, Any], labels: LabelReader) -> set[int]:
    """Return the labels that are said to hold or, failing that, those that are not ruled out."""
    said = {number: _YES_OR_NO.get(str(flag).lower()) for number, flag in flags.items()}
    if not said or None in said.values():
        return set()
    return {n for n, holds in said.items() if holds} or {*range(len(labels.names))} - {*said}


def _in_prose(text: str, labels: LabelReader) -> set[int]:
    """Return the labels that a reply in words gives. It is clear only if there is just one."""
    # A label may itself hold signs that would be taken for markup.
    if any(text.casefold() == name.casefold() for name in labels.spellings):
        return _named(text, labels)
    text = _MARKUP.sub("", _QUOTED_EXAMPLE.sub(r"\1", text.casefold()))
    name, colon, flag = text.rstrip(". ").partition(":")
    if colon and flag.strip() in _YES_OR_NO and (named := _named(name, labels)):
        return _flagged({named.pop(): flag.strip()}, labels)
    sentences = [" ".join(part.split()) for part in _SENTENCE_END.split(text) if part.strip()]
    spellings = sorted(labels.spellings, key=len, reverse=True)
    label = rf"(?<![\w-])({'|'.join(map(_pattern, spellings))})(?![\w-])"
    outright: set[int] = set()
    stated: set[int] = set()
    for place, sentence in enumerate(sentences):
        if sentence.endswith("?"):
            continue
        field = re.match(
            rf"(?:here(?: is|'s) (?:the|my) )?{_ANSWER_FIELD}(?: ?[:=] ?| - )", sentence
        )
        said = sentence[field.end() if field else 0 :].rstrip(".!。")
        alone = _alone(said, label, labels)
        if field or place == 0:
            outright |= alone
        elif place == len(sentences) - 1 and _named(said, labels):
            outright |= alone  # The last line, after the reasons for it.
        elif outright and not _named(sentences[0].rstrip(".!。"), labels):
            outright |= alone  # Headings: "Positive - the acting. Negative - the plot."
        found = re.fullmatch(rf"({_STATEMENT}){label}{_AFTER_STATEMENT}", said)
        if not found or _DOUBT.search(found[1]) or _PART.search(found[1]):
            continue
        if place == len(sentences) - 1 or _WHOLE.search(found[1]):
            stated |= _named(found[2], labels)
    mentioned = {number for name in re.findall(label, text) for number in _named(name, labels)}
    if not outright:
        return stated and stated | mentioned
    # Reasons may name other labels, but a model that changes its mind has given two.
    changed = re.search(r"\b(?:wait|actually|on reflection|on second thought|correction)\b", text)
    return outright | stated | (mentioned if changed else set())


def _alone(sentence: str, label: str, labels: LabelReader) -> set[int]:
    """Return a label that stands alone, or with an aside: "positive (it praises)"."""
    if not sentence.endswith(":") and (named := _named(sentence, labels)):
        return named
    found = re.fullmatch(
        rf"{_DEGREE}{label}{_AFTER_LABEL}(?: ?(?:,? (?:because|since) |[,;({{—]|[-\u2013] )(.*))?",
        sentence,
    )
    if not found:
        return set()
    given, aside = _named(found[1], labels), found[2] or ""
    if re.match(r"\W*\d", aside) and not re.match(rf"\W*{_SUPPORTING_NUMBER}", aside):
        return set()
    # Ruling out other labels agrees with this one: "neutral (neither positive nor negative)".
    others = re.fullmatch(rf" ?(?:not|neither) {label}(?: n?or {label})?\)?", aside)
    if others and all(_named(name, labels) != given for name in others.groups() if name):
        return given
    # A reason may well deny something: "negative, because she did not like it".
    is_reason = sentence.removesuffix(aside).endswith(("because ", "since "))
    return set() if re.search(label, aside) or (_DOUBT.search(aside) and not is_reason) else given


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def _pattern(name: str) -> str:
    """Match a label's name with a space, a hyphen or an underscore between its words."""
    return "[ _-]".join(map(re.escape, re.split(r"(?<=\w)[ _-](?=\w)", name.casefold())))
