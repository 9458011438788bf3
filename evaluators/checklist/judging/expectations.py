"""Reading a test's rule, and saying what it asks for."""

from collections.abc import Iterator, Mapping
from typing import Any

from runtally.evaluators.checklist.judging.rules import BUILT_IN_RULES, Rule
from runtally.evaluators.checklist.keys import KeyReader, read_kind, read_label
from runtally.evaluators.checklist.shapes import PAIR, QA, LoadedSuite, TestCase
from runtally.plugin import InputError

AGGREGATES = ("all", "all_except_first", "variants")
LEVELS = ("example", "pair", "case", "test")
FILTER_LEVELS = ("original", "example", "pair", "case")
_FILTERS = ("keep_if_original_pred", "keep_if_original_pred_not")
_KEYS = {
    **dict.fromkeys(BUILT_IN_RULES, ()),
    **dict.fromkeys(("equals", "not_equals"), ("value",)),
    **dict.fromkeys(("invariant", "sentiment_not_down", "sentiment_not_up"), ("tolerance",)),
    **dict.fromkeys(("all_of", "any_of"), ("rules",)),
    "monotonic": ("increasing", "tolerance", "label"),
    "function": ("function", "level", "needs"),
}
# CheckList's two faulty rules keep their meaning in a frozen suite, and only there.
_CORRECTED = {"span_equals_label": "answer_equals_label", "implication": "transitive"}
_ON_LABELS = {"squad_exact", *(kind for kind in BUILT_IN_RULES if "equals_label" in kind)}
_ON_ANSWERS = (
    "span_equals_label",
    "answer_equals_label",
    "squad_exact",
    "span_follows_replacement",
)
_COMPARING = (
    *("invariant", "monotonic", "sentiment_not_down", "sentiment_not_up"),
    "span_follows_replacement",
)


def read_rule(given: Any, suite: LoadedSuite, *, frozen: bool = False) -> dict[str, Any]:
    """Check a test's `rule`, and return it with every default spelt out and labels as numbers.

    Args:
        given: A rule's name, an object with its `kind`, or a user's function.
        frozen: Whether it is from a frozen suite, where CheckList's meanings and defaults hold.

    Raises:
        InputError: The rule is unknown, incomplete, or unfit for the suite's task or labels.
    """
    kind, values = read_kind(given, "rule", _KEYS)
    keys = KeyReader(values, f"the rule '{kind}'", ("kind", "keep_if", *_FILTERS, *_KEYS[kind]))
    _check_task(kind, suite)
    rule: dict[str, Any] = {"kind": kind if frozen else _CORRECTED.get(kind, kind)}
    for needed in {"value", "increasing", "rules", "function"}.intersection(_KEYS[kind]):
        if needed not in keys:
            raise InputError(f"the rule '{kind}' needs '{needed}'")
    for name in ("value", "label", *_FILTERS):
        if name in keys:
            rule[name] = read_label(keys.raw(name), suite, frozen=frozen)
    if "tolerance" in _KEYS[kind]:
        usual = 0.0 if kind == "monotonic" or frozen else 0.1
        rule["tolerance"] = keys.fraction("tolerance", usual)
    if kind == "monotonic":
        rule["increasing"] = keys.flag("increasing")
    elif kind == "function":
        rule |= {"function": keys.raw("function"), "level": keys.text("level", "example", LEVELS)}
        if "needs" in keys:
            rule["needs"] = keys.text("needs", choices=("confidences", "probabilities"))
    elif "rules" in keys:
        if not isinstance(keys.raw("rules"), list) or not keys.raw("rules"):
            raise InputError("'rules' must be a list of rules")
        rule["rules"] = [read_rule(part, suite, frozen=frozen) for part in keys.raw("rules")]
    if "keep_if" in keys:
        keep_if = keys.raw("keep_if")
        keep_if = keep_if if isinstance(keep_if, Mapping) else {"function": keep_if}
        level = KeyReader(keep_if, "'keep_if'", ("function", "level")).text(
            "level", "original", FILTER_LEVELS
        )
        rule["keep_if"] = {"function": keep_if.get("function"), "level": level}
    return rule


def rule_parts(rule: Rule) -> Iterator[Rule]:
    """Yield the rule, and every rule that is nested in it by `all_of` or `any_of`."""
    yield rule
    for part in rule.get("rules", ()):
        yield from rule_parts(part)


def compares_with_original(rule: Rule) -> bool:
    """Tell whether the rule does nothing but compare variants with the first example."""
    return all(part["kind"] in _COMPARING for part in rule_parts(rule) if "rules" not in part)


def uses_labels(rule: Rule) -> bool:
    """Tell whether the rule may read a case's label, as any user's function may."""
    return any(
        p["kind"] in _ON_LABELS or "function" in p or "keep_if" in p for p in rule_parts(rule)
    )


def rule_needs(rule: Rule) -> str | None:
    """Say what a model must give besides labels: "probabilities", "confidences" or None.

    An invariance needs neither: without them it is judged strictly.
    """
    wanted = set()
    for part in rule_parts(rule):
        if part["kind"].startswith("sentiment_") or (
            part["kind"] == "monotonic" and "label" in part
        ):
            wanted.add("probabilities")
        wanted.add("confidences" if part["kind"] == "monotonic" else part.get("needs", ""))
    return max(wanted) or None


def check_case(kinds: set[str], case: TestCase) -> None:
    """Raise `InputError` if a case lacks the labels or examples that rules of these kinds need."""
    if case.label is None and not kinds.isdisjoint(_ON_LABELS):
        raise InputError("its rule needs a label for each case", hint="Give 'label', or a 'rule'.")
    if isinstance(case.label, list) and len(case.label) != len(case.inputs):
        raise InputError(f"a case has {len(case.inputs)} examples and {len(case.label)} labels")
    if len(case.inputs) != 3 and not kinds.isdisjoint(("implication", "transitive")):
        raise InputError("its rule needs three pairs in each case: (a, b), (a, c) and (b, c)")


def describe_rule(rule: Rule, suite: LoadedSuite) -> str:
    """Say what the rule expects, in words that follow "expected"."""
    kind = rule["kind"]
    slack = f", within {rule['tolerance']:g}" if rule.get("tolerance") else ""
    if kind in ("equals", "not_equals"):
        return f"{'anything but ' * (kind == 'not_equals')}{suite.label_name(rule['value'])}"
    if kind == "monotonic":
        watched = suite.label_name(rule["label"]) if "label" in rule else "the first label"
        return f"no {'less' if rule['increasing'] else 'more'} confidence in {watched}{slack}"
    if "rules" in rule:
        joint = " and " if kind == "all_of" else " or "
        return joint.join(describe_rule(part, suite) for part in rule["rules"])
    return {
        "invariant": f"no change of prediction{slack}",
        "sentiment_not_down": f"a sentiment no lower{slack}",
        "sentiment_not_up": f"a sentiment no higher{slack}",
        "span_follows_replacement": "the same answer, but for the replacement",
        "equals_label_or_not_negative": "the label, or for neutral anything but negative",
        "implication": "a third answer that follows from the first two",
        "transitive": "a third answer that follows from the first two",
        "function": f"what {function_name(rule.get('function'))} accepts",
    }.get(kind, "the label")


def function_name(function: Any) -> str:
    """Name a user's function, whether it is given as itself or as `MODULE:FUNCTION`."""
    return (
        function if isinstance(function, str) else getattr(function, "__qualname__", "a function")
    )


def _check_task(kind: str, suite: LoadedSuite) -> None:
    if kind in _ON_ANSWERS and suite.task != QA:
        raise InputError(f"the rule '{kind}' is for reading comprehension (task: qa)")
    if kind in ("implication", "transitive") and (suite.task != PAIR or len(suite.labels) != 2):
        raise InputError(f"the rule '{kind}' is for pairs with two labels, the second for alike")
    if kind.startswith("sentiment_") or kind == "equals_label_or_not_negative":
        names = [name.lower()[:3] for name in suite.labels]
        orders = [["neg", "neu", "pos"], *([["neg", "pos"]] if kind.startswith("sent") else [])]
        if names not in orders:
            raise InputError(f"the rule '{kind}' needs the labels negative, neutral, positive")
