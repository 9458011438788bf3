"""From the keys of one test, in hjson or Python, to a `Test` whose cases are made on demand."""

import re
from collections.abc import Mapping
from typing import Any

from runtally.evaluators.checklist.generation.cases import (
    FILLING_KEYS,
    TEMPLATE_KEYS,
    first_of,
    from_data,
    from_templates,
    requiring_a_variant,
    with_variants,
)
from runtally.evaluators.checklist.generation.lexicons import extended
from runtally.evaluators.checklist.generation.perturb.chain import (
    MOST_VARIANTS,
    read_chain,
    step_that_changes_meaning,
)
from runtally.evaluators.checklist.generation.resources import Resources
from runtally.evaluators.checklist.judging.expectations import (
    AGGREGATES,
    compares_with_original,
    read_rule,
    rule_parts,
    uses_labels,
)
from runtally.evaluators.checklist.keys import KeyReader, as_list
from runtally.evaluators.checklist.shapes import QA, TYPES, LoadedSuite, Test
from runtally.plugin import ALL, InputError, suggest

_DATA_KEYS = ("data", "columns", "label_column", "encoding")
_TEST_KEYS = (
    *("id", "name", "capability", "type", "rule", "aggregate", "max_fail_rate", "enabled"),
    *("templates", "perturb", "variants", "keep_original", *TEMPLATE_KEYS, *_DATA_KEYS),
)
_CAPABILITIES = (
    *("Vocabulary", "Taxonomy", "Robustness", "NER", "Fairness", "Temporal", "Negation"),
    *("Coreference", "SRL", "Logic"),
)
_DEFAULT_VARIANTS = 10
# Above ten million fillings with their usual variants.
MOST_EXAMPLES = 200_000_000


def canonical_capability(name: str) -> str:
    """Spell one of the paper's capabilities as the paper does. Any other is left as it is."""
    usual = {known.lower(): known for known in _CAPABILITIES} | {"coref": "Coreference"}
    return usual.get(name.lower(), name)


def capability_rank(name: str) -> int:
    """Give a capability's place in the paper's order. Users' own come last."""
    return (*_CAPABILITIES, name).index(name)


def check_id(name: str) -> str:
    """Return the name, or raise `InputError` if it cannot be a test's id."""
    if name == ALL or not name.strip() or not name.isprintable():
        raise InputError(f"{name!r} cannot be a test's id", hint="Choose another.")
    return name


def id_of(definition: Any) -> str:
    """Return a test's `id`, or make one from its `name`."""
    if not isinstance(definition, Mapping) or not (definition.get("id") or definition.get("name")):
        raise InputError("each test must be an object with an 'id' or a 'name'")
    made = re.sub(r"\W+", "-", str(definition.get("name")).lower()).strip("-")
    return check_id(str(definition.get("id") or made))


def read_test(definition: Mapping[str, Any], resources: Resources) -> Test | None:
    """Check the keys of one test, and return it, or None if it is switched off.

    Raises:
        InputError: A key is unknown, unfit or at odds with another, or the test is too large.
    """
    keys, suite = KeyReader(definition, "it", _TEST_KEYS), resources.suite
    if not keys.flag("enabled", True):
        return None
    name, perturbed = id_of(definition), "perturb" in keys
    kind = str(keys.raw("type") or ("INV" if perturbed and "label" not in keys else "MFT")).upper()
    if kind not in TYPES:
        raise InputError(f"there is no type '{kind}'", hint=suggest(kind, TYPES))
    if sum(key in keys for key in ("template", "templates", "data")) != 1:
        raise InputError("it needs exactly one of 'template', 'templates' and 'data'")
    inapplicable = [] if perturbed else ["variants", "keep_original"]
    inapplicable += FILLING_KEYS if "data" in keys else _DATA_KEYS
    if unused := [key for key in inapplicable if key in keys]:
        raise InputError(f"'{unused[0]}' has no meaning in this test", hint="Remove it.")
    lexicons = extended(resources.lexicons, keys.raw("fill"), resources.folder, suite.inputs)
    dataset = False
    if "data" in keys:
        source, size, dataset = from_data(keys, name, kind, resources)
    else:
        source, size = from_templates(keys, name, lexicons, resources)
    if perturbed:
        variants = keys.count("variants", _DEFAULT_VARIANTS, MOST_VARIANTS)
        vary = read_chain(keys.raw("perturb"), variants, lexicons, resources)
        size *= 1 + variants
        keep_original = _keeps_original(keys, kind, suite)
        source = with_variants(source, vary, keep_original, resources.seed, name)
    if size > MOST_EXAMPLES:
        hint = f"The limit is {MOST_EXAMPLES:,}: draw fewer with 'samples', or lower 'variants'."
        raise InputError(f"there would be up to {size:,} examples", hint=hint)
    if "data" in keys and "samples" in keys:
        source = first_of(source, keys.count("samples"))
    dataset = dataset and not perturbed and "rule" not in keys
    rule = read_rule(keys.raw("rule") or _default_rule(kind, suite, dataset), suite)
    if _has_label(keys) and not uses_labels(rule):
        hint = "Remove it; or, for monotonic, put it inside the rule."
        raise InputError(f"the rule '{rule['kind']}' would ignore 'label'", hint=hint)
    if not keys.flag("keep_original", True) and kind != "MFT":
        raise InputError(f"an {kind} test compares with the original, so it must be kept")
    return Test(
        id=name,
        name=keys.text("name", name),
        capability=canonical_capability(
            keys.text("capability", "Accuracy" if dataset else "Other")
        ),
        type=kind,
        rule=rule,
        aggregate=read_aggregate(keys.raw("aggregate"), kind, rule),
        cases=requiring_a_variant(source) if compares_with_original(rule) else source,
        max_fail_rate=keys.fraction("max_fail_rate"),
        dataset=dataset,
        from_data="data" in keys,
    )


def _has_label(keys: KeyReader) -> bool:
    entries = [entry for entry in as_list(keys.raw("templates")) if isinstance(entry, Mapping)]
    return "label" in keys or any("label" in entry for entry in entries)


def _keeps_original(keys: KeyReader, kind: str, suite: LoadedSuite) -> bool:
    """Tell whether a perturbed test's cases begin with the original example.

    Raises:
        InputError: If the perturbation changes the meaning, and the test would only by default
            expect the same answer for the original and its variants.
    """
    step = step_that_changes_meaning(keys.raw("perturb"), suite)
    if step is None or "rule" in keys or (kind != "MFT" and "type" in keys):
        return keys.flag("keep_original", True)
    if kind == "MFT" and (_has_label(keys) or "keep_original" in keys):
        # The label is that of the variants. A model would be wrong to give it to the original.
        return keys.flag("keep_original", False)
    raise InputError(
        f"'{step}' changes the meaning, so the test needs a 'rule' or a 'label'",
        hint="Give the variants' 'label', or type: DIR with a 'rule'."
        " If the answer really should stay the same, write type: INV.",
    )


def read_aggregate(given: Any, kind: str, rule: Mapping[str, Any]) -> Any:
    """Check a test's `aggregate`, or choose the default for its type (`kind`) and its rule."""
    if given is None:
        # Where a user's function gives None for the original, CheckList would skip a variant.
        own = any("function" in part or "keep_if" in part for part in rule_parts(rule))
        return "all" if kind == "MFT" else "variants" if own else "all_except_first"
    if not (callable(given) or given in AGGREGATES or ":" in str(given)):
        raise InputError(f"there is no aggregate '{given}'", hint=suggest(str(given), AGGREGATES))
    return given


def _default_rule(kind: str, suite: LoadedSuite, dataset: bool) -> str:
    if kind == "DIR":
        raise InputError("a DIR test needs a 'rule', to say in which direction")
    if suite.task != QA:
        return "equals_label" if kind == "MFT" else "invariant"
    if kind == "INV":
        return "span_follows_replacement"
    return "squad_exact" if dataset else "answer_equals_label"
