"""From the keys of one test, in hjson or Python, to a `Test` whose cases are made on demand."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from runtally.evaluators.checklist.datasets import read_dataset
from runtally.evaluators.checklist.draws import Draws
from runtally.evaluators.checklist.expectations import AGGREGATES, parts, read_rule, uses_labels
from runtally.evaluators.checklist.keys import Keys, faults_at, listed, read_label
from runtally.evaluators.checklist.lexicons import Lexicons, extended
from runtally.evaluators.checklist.perturb.chain import MOST_VARIANTS, Variant, read_chain
from runtally.evaluators.checklist.resources import Resources
from runtally.evaluators.checklist.shapes import QA, TEXT, TYPES, Battery, Example, Sample, Test
from runtally.evaluators.checklist.templates import Template
from runtally.inputs.paths import locate
from runtally.records.cases import ALL
from runtally.records.errors import InputError, suggest

_TEMPLATE_KEYS = (
    "template",
    "label",
    "fill",
    "samples",
    "product",
    "remove_duplicates",
    "unroll",
    "across",
)
_DATA_KEYS = ("data", "columns", "label_column")
_TEST_KEYS = (
    *("id", "name", "capability", "type", "rule", "aggregate", "max_fail_rate", "enabled"),
    *("templates", "perturb", "variants", "keep_original", *_TEMPLATE_KEYS, *_DATA_KEYS),
)
_CAPABILITIES = (
    *("Vocabulary", "Taxonomy", "Robustness", "NER", "Fairness", "Temporal", "Negation"),
    *("Coreference", "SRL", "Logic"),
)
_USUAL_VARIANTS = 10
# Above ten million fillings with their usual variants.
MOST_EXAMPLES = 200_000_000

_Source = Callable[[], Iterable[Sample]]
# With the number of its examples, known before any is made.
_Sized = tuple[_Source, int]


def capability_named(name: str) -> str:
    """The paper's are spelt alike however they were written; any other is the user's own."""
    usual = {known.lower(): known for known in _CAPABILITIES} | {"coref": "Coreference"}
    return usual.get(name.lower(), name)


def capability_rank(name: str) -> int:
    return (*_CAPABILITIES, name).index(name)


def check_id(name: str) -> str:
    if name == ALL or not name.strip() or not name.isprintable():
        raise InputError(f"{name!r} cannot be a test's id", hint="Choose another.")
    return name


def id_of(definition: Any) -> str:
    """Its own, or one made from its name."""
    if not isinstance(definition, Mapping) or not (definition.get("id") or definition.get("name")):
        raise InputError("each test must be an object with an 'id' or a 'name'")
    made = re.sub(r"\W+", "-", str(definition.get("name")).lower()).strip("-")
    return check_id(str(definition.get("id") or made))


def read_test(definition: Mapping[str, Any], resources: Resources) -> Test | None:
    keys, battery = Keys(definition, "it", _TEST_KEYS), resources.battery
    if not keys.flag("enabled", True):
        return None
    name, perturbed = id_of(definition), "perturb" in keys
    kind = str(keys.raw("type") or ("INV" if perturbed and "label" not in keys else "MFT")).upper()
    if kind not in TYPES:
        raise InputError(f"there is no type '{kind}'", hint=suggest(kind, TYPES))
    if sum(key in keys for key in ("template", "templates", "data")) != 1:
        raise InputError("it needs exactly one of 'template', 'templates' and 'data'")
    idle = [] if perturbed else ["variants", "keep_original"]
    idle += _TEMPLATE_KEYS[4:] if "data" in keys else _DATA_KEYS
    if unused := [key for key in idle if key in keys]:
        raise InputError(f"'{unused[0]}' has no meaning in this test", hint="Remove it.")
    lexicons = extended(resources.lexicons, keys.raw("fill"), resources.folder, battery.inputs)
    dataset = False
    if "data" in keys:
        source, size, dataset = _from_data(keys, name, kind, resources)
    else:
        source, size = _from_templates(keys, name, lexicons, resources)
    if perturbed:
        variants = keys.count("variants", _USUAL_VARIANTS, MOST_VARIANTS)
        vary = read_chain(keys.raw("perturb"), variants, lexicons, resources)
        size *= 1 + variants
        source = _perturbed(source, vary, keys.flag("keep_original", True), resources.seed, name)
    if size > MOST_EXAMPLES:
        hint = f"The limit is {MOST_EXAMPLES:,}: draw fewer with 'samples', or lower 'variants'."
        raise InputError(f"there would be up to {size:,} examples", hint=hint)
    if "data" in keys and "samples" in keys:
        source = _first(source, keys.count("samples"))
    dataset = dataset and not perturbed and "rule" not in keys
    rule = read_rule(keys.raw("rule") or _usual_rule(kind, battery, dataset), battery)
    entries = [entry for entry in listed(keys.raw("templates")) if isinstance(entry, Mapping)]
    if ("label" in keys or any("label" in entry for entry in entries)) and not uses_labels(rule):
        hint = "Remove it; or, for monotonic, put it inside the rule."
        raise InputError(f"the rule '{rule['kind']}' would ignore 'label'", hint=hint)
    if not keys.flag("keep_original", True) and kind != "MFT":
        raise InputError(f"an {kind} test compares with the original, so it must be kept")
    return Test(
        id=name,
        name=keys.text("name", name),
        capability=capability_named(keys.text("capability", "Accuracy" if dataset else "Other")),
        type=kind,
        rule=rule,
        aggregate=read_aggregate(keys.raw("aggregate"), kind, rule),
        cases=source,
        max_fail_rate=keys.fraction("max_fail_rate"),
        dataset=dataset,
    )


def read_aggregate(given: Any, kind: str, rule: Mapping[str, Any]) -> Any:
    if given is None:
        # Where a user's function gives None for the original, CheckList would skip a variant.
        own = any("function" in part or "keep_if" in part for part in parts(rule))
        return "all" if kind == "MFT" else "variants" if own else "all_except_first"
    if not (callable(given) or given in AGGREGATES or ":" in str(given)):
        raise InputError(f"there is no aggregate '{given}'", hint=suggest(str(given), AGGREGATES))
    return given


def examples_of(filled: Any, task: str) -> list[Example]:
    """A list is a case of several examples; two texts, a tuple or an object is one example."""
    if task == TEXT and isinstance(filled, str):
        return [filled]
    if isinstance(filled, Mapping):
        filled = dict(filled)
        order = [key for key in ("passage", "context", "question") if key in filled]
        filled = tuple(filled[key] for key in (order if len(order) == len(filled) else filled))
    if isinstance(filled, list | tuple) and filled:
        if task != TEXT and [*map(type, filled)] == [str, str]:
            return [(filled[0], filled[1])]
        if isinstance(filled, list) or len(filled) == 1:
            return [example for item in filled for example in examples_of(item, task)]
    wanted = {TEXT: "a text", QA: "[passage, question]"}.get(task, "[text, text]")
    raise InputError(f"{filled!r} is not an example", hint=f"In a {task} suite, one is {wanted}.")


def _usual_rule(kind: str, battery: Battery, dataset: bool) -> str:
    if kind == "DIR":
        raise InputError("a DIR test needs a 'rule', to say in which direction")
    if battery.task != QA:
        return "equals_label" if kind == "MFT" else "invariant"
    if kind == "INV":
        return "span_follows_replacement"
    return "squad_exact" if dataset else "answer_equals_label"


def _labelled(label: Any, battery: Battery) -> Any:
    if isinstance(label, list):
        return [read_label(one, battery.task, battery.labels) for one in label]
    return None if label is None else read_label(label, battery.task, battery.labels)


def _from_templates(keys: Keys, name: str, lexicons: Lexicons, resources: Resources) -> _Sized:
    """Each of `templates` takes the test's own template keys as its defaults."""
    shared = {key: keys.raw(key) for key in _TEMPLATE_KEYS if key != "fill"}
    entries = [{}] if "template" in keys else listed(keys.raw("templates"))
    sources = []
    for number, entry in enumerate(entries):
        is_entry = isinstance(entry, Mapping) and (not entry or "template" in entry)
        own = Keys(
            shared | (dict(entry) if is_entry else {"template": entry}),
            "a template",
            _TEMPLATE_KEYS,
        )
        filled = extended(lexicons, own.raw("fill"), resources.folder, resources.battery.inputs)
        sources.append(_from_template(own, (resources.seed, name, number), filled, resources))
    examples = sum(size for _, size in sources)
    return lambda: (case for source, _ in sources for case in source()), examples


def _from_template(
    keys: Keys, seed: tuple[object, ...], lexicons: Lexicons, resources: Resources
) -> _Sized:
    battery = resources.battery
    shape = keys.raw("template"), keys.raw("label")
    template = Template(shape, lexicons)
    across = keys.text("across", "") or None
    if across and across not in template.tags:
        raise InputError(f"the template has no tag '{across}'", hint=suggest(across, template.tags))
    samples, unroll = keys.count("samples"), keys.flag("unroll")
    zipped, distinct = not keys.flag("product", True), keys.flag("remove_duplicates")
    size = template.size(samples=samples, zipped=zipped, fixed=across)
    size *= max(_texts_in(shape[0]) // (1 if battery.task == TEXT else 2), 1)
    if across:
        size *= len(template.values[template.tags.index(across)]) or 1
    known: dict[Any, Any] = {}

    def case_of(filling: Any) -> tuple[list[Example], Any]:
        filled, label = template.render(filling)
        if not isinstance(label, str | int | None) or battery.task == QA:
            return examples_of(filled, battery.task), _labelled(label, battery)
        if label not in known:
            known[label] = _labelled(label, battery)
        return examples_of(filled, battery.task), known[label]

    def cases() -> Iterator[Sample]:
        template.fill_masks(Draws(*seed, "masks"), lambda: resources.masks)
        for filling in template.fillings(
            Draws(*seed), samples=samples, zipped=zipped, distinct=distinct, fixed=across
        ):
            inputs, label = case_of(filling)
            if across:
                place = template.tags.index(across)
                made = [
                    Sample(*case_of([*filling[:place], number, *filling[place + 1 :]]))
                    for number in range(len(template.values[place]))
                ]
                inputs = [example for one in made for example in one.inputs]
                each: list[Any] = [one.label_at(n) for one in made for n in range(len(one.inputs))]
                label = label if label is None else each
            case = Sample(inputs, label, None, template.describe(filling, across))
            if unroll and (not isinstance(label, list) or len(label) == len(inputs)):
                for index, example in enumerate(inputs):
                    yield Sample([example], case.label_at(index), None, case.tags)
            else:
                yield case

    return cases, size


def _texts_in(shape: Any) -> int:
    inside = list(shape.values()) if isinstance(shape, Mapping) else shape
    return sum(map(_texts_in, inside)) if isinstance(inside, list | tuple) else 1


def _from_data(keys: Keys, name: str, kind: str, resources: Resources) -> tuple[_Source, int, bool]:
    """Also the number of examples, and whether the data has labels of its own."""
    battery, given = resources.battery, keys.raw("data")
    fixed = _labelled(keys.raw("label"), battery)
    labelled = False
    if isinstance(given, list | tuple):
        cases = [Sample(examples_of(item, battery.task), fixed) for item in given]
    else:
        path = locate(resources.folder, keys.text("data"))
        column = keys.text("label_column", "") or None
        dataset = read_dataset(path, battery.task, keys.texts("columns"), column)
        battery.inputs.append(dataset.input)
        labelled = bool(dataset.label_column) and fixed is None and (kind == "MFT" or bool(column))
        cases = []
        for row in dataset.rows:
            with faults_at(f"{path}:{row[0]}"):
                label = fixed
                if labelled:
                    label = _labelled(dataset.label(row), battery)
                cases.append(Sample([dataset.example(row)], label, None, dataset.tags(row)))
    if "samples" in keys:
        cases = Draws(resources.seed, name).sample(cases, len(cases))
    size = sum(len(case.inputs) for case in cases[: keys.count("samples") or None])
    return lambda: cases, size, labelled


def _first(source: _Source, size: int) -> _Source:
    return lambda: islice(source(), size)


def _perturbed(
    source: _Source,
    vary: Callable[[Example, Draws], list[Variant]],
    keep_original: bool,
    *seed: object,
) -> _Source:
    def cases() -> Iterator[Sample]:
        for case in source():
            for index, original in enumerate(case.inputs):
                # Seeded by the example, so that adding one leaves the others' variants alone.
                if variants := vary(original, Draws(*seed, original)):
                    kept: list[Variant] = [(original, None)] if keep_original else []
                    inputs, changes = zip(*kept, *variants, strict=True)
                    meta = [change and list(change) for change in changes] if any(changes) else None
                    yield Sample(list(inputs), case.label_at(index), meta, case.tags)

    return cases
