"""Making a test's cases on demand: from templates or data, and perturbed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from runtally.evaluators.checklist.generation.datasets import read_dataset
from runtally.evaluators.checklist.generation.label_column import labelled_cases
from runtally.evaluators.checklist.generation.lexicons import Lexicons, extended
from runtally.evaluators.checklist.generation.perturb.chain import Variant
from runtally.evaluators.checklist.generation.resources import Resources
from runtally.evaluators.checklist.generation.sampling import SeededRandom
from runtally.evaluators.checklist.generation.templates import Template
from runtally.evaluators.checklist.keys import KeyReader, as_list, read_case_label
from runtally.evaluators.checklist.shapes import QA, TEXT, Example, TestCase
from runtally.plugin import InputError, suggest
from runtally.plugin.files.paths import locate

# These say how a template is filled, and so have no meaning beside `data`.
FILLING_KEYS = ("product", "remove_duplicates", "unroll", "across")
TEMPLATE_KEYS = ("template", "label", "fill", "samples", *FILLING_KEYS)

_Source = Callable[[], Iterable[TestCase]]
# With the number of its examples, known before any is made.
_Sized = tuple[_Source, int]


def examples_of(filled: Any, task: str) -> list[Example]:
    """Read a filled template or an entry of `data` as the examples of one case.

    A list holds several examples. Two texts, as a list, a tuple or an object, are one example of a
    pair or qa suite.

    Raises:
        InputError: It does not have the shape that the task needs.
    """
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


def from_templates(keys: KeyReader, name: str, lexicons: Lexicons, resources: Resources) -> _Sized:
    """Prepare the cases of a test that has `template` or `templates`.

    Each of `templates` takes the test's own template keys as its defaults.

    Args:
        keys: The test's keys.
        name: Its id, which seeds its samples.

    Returns:
        A function that makes the cases, and the number of examples that they will have.
    """
    shared = {key: keys.raw(key) for key in TEMPLATE_KEYS if key != "fill"}
    entries = [{}] if "template" in keys else as_list(keys.raw("templates"))
    sources = []
    for number, entry in enumerate(entries):
        is_entry = isinstance(entry, Mapping) and (not entry or "template" in entry)
        own = KeyReader(
            shared | (dict(entry) if is_entry else {"template": entry}),
            "a template",
            TEMPLATE_KEYS,
        )
        filled = extended(lexicons, own.raw("fill"), resources.folder, resources.suite.inputs)
        sources.append(_from_template(own, (resources.seed, name, number), filled, resources))
    examples = sum(size for _, size in sources)
    return lambda: (case for source, _ in sources for case in source()), examples


def _from_template(
    keys: KeyReader, seed: tuple[object, ...], lexicons: Lexicons, resources: Resources
) -> _Sized:
    suite = resources.suite
    shape = keys.raw("template"), keys.raw("label")
    template, texts = Template(shape, lexicons), _texts_in(shape[0])
    written = " | ".join(texts)
    across = keys.text("across", "") or None
    if across and across not in template.tags:
        raise InputError(f"the template has no tag '{across}'", hint=suggest(across, template.tags))
    samples, unroll = keys.count("samples"), keys.flag("unroll")
    zipped, distinct = not keys.flag("product", True), keys.flag("remove_duplicates")
    size = template.size(samples=samples, zipped=zipped, fixed=across)
    size *= max(len(texts) // (1 if suite.task == TEXT else 2), 1)
    if across:
        size *= len(template.values[template.tags.index(across)]) or 1
    known: dict[Any, Any] = {}

    def case_of(filling: Any) -> tuple[list[Example], Any]:
        filled, label = template.render(filling)
        if not isinstance(label, str | int | None) or suite.task == QA:
            return examples_of(filled, suite.task), read_case_label(label, suite)
        if label not in known:
            known[label] = read_case_label(label, suite)
        return examples_of(filled, suite.task), known[label]

    def cases() -> Iterator[TestCase]:
        template.fill_masks(SeededRandom(*seed, "masks"), lambda: resources.masks)
        for filling in template.fillings(
            SeededRandom(*seed), samples=samples, zipped=zipped, distinct=distinct, fixed=across
        ):
            inputs, label = case_of(filling)
            if across:
                place = template.tags.index(across)
                made = [
                    TestCase(*case_of([*filling[:place], number, *filling[place + 1 :]]))
                    for number in range(len(template.values[place]))
                ]
                inputs = [example for one in made for example in one.inputs]
                each: list[Any] = [one.label_at(n) for one in made for n in range(len(one.inputs))]
                label = label if label is None else each
            case = TestCase(inputs, label, None, template.describe(filling, across), written)
            if unroll and (not isinstance(label, list) or len(label) == len(inputs)):
                for index, example in enumerate(inputs):
                    yield TestCase([example], case.label_at(index), None, case.tags, written)
            else:
                yield case

    return cases, size


def _texts_in(shape: Any) -> list[str]:
    """List a template's strings, however they are nested."""
    inside = list(shape.values()) if isinstance(shape, Mapping) else shape
    if not isinstance(inside, list | tuple):
        return [str(shape)]
    return [text for item in inside for text in _texts_in(item)]


def from_data(
    keys: KeyReader, name: str, kind: str, resources: Resources
) -> tuple[_Source, int, bool]:
    """Prepare the cases of a test that has `data`, which is a list or a file.

    Args:
        keys: The test's keys.
        name: Its id, which seeds the shuffle for `samples`.
        kind: Its type. Only an MFT takes its labels from a column that it did not name.

    Returns:
        A function that gives the cases, the number of examples that will be used, and whether the
        labels are the data's own.
    """
    suite, given = resources.suite, keys.raw("data")
    fixed = read_case_label(keys.raw("label"), suite)
    labelled = False
    if isinstance(given, list | tuple):
        cases = [TestCase(examples_of(item, suite.task), fixed) for item in given]
    else:
        path = locate(resources.folder, keys.text("data"))
        column = keys.text("label_column", "") or None
        encoding = keys.text("encoding", "") or None
        dataset = read_dataset(path, suite.task, keys.texts("columns"), column, encoding)
        suite.inputs.append(dataset.input)
        labelled = bool(dataset.label_column) and fixed is None and (kind == "MFT" or bool(column))
        if labelled:
            cases = list(labelled_cases(dataset, suite).values())
        else:
            cases = [
                TestCase([dataset.example(row)], fixed, None, dataset.tags(row))
                for row in dataset.rows
            ]
    if "samples" in keys:
        cases = SeededRandom(resources.seed, name).sample(cases, len(cases))
    size = sum(len(case.inputs) for case in cases[: keys.count("samples") or None])
    return lambda: cases, size, labelled


def first_of(source: _Source, size: int) -> _Source:
    """Limit a source of cases to its first `size`."""
    return lambda: islice(source(), size)


def requiring_a_variant(source: _Source) -> _Source:
    """Wrap a source of cases for a rule that compares variants with their original.

    Making them raises `InputError` if no case has two different examples, as any model would pass.
    """

    def cases() -> Iterator[TestCase]:
        has_case = has_variant = False
        for case in source():
            has_case, has_variant = True, has_variant or len(set(case.inputs)) > 1
            yield case
        if has_case and not has_variant:
            hint = "Give it 'perturb' or 'across', or a list of different examples in each case."
            raise InputError("no case has a variant to compare with its original", hint=hint)

    return cases


def with_variants(
    source: _Source,
    vary: Callable[[Example, SeededRandom], list[Variant]],
    keep_original: bool,
    *seed: object,
) -> _Source:
    """Turn each example of a source into a case of its variants. One without any is left out.

    Args:
        vary: Makes an example's variants, as `read_chain` returns it.
        keep_original: Whether each case begins with the example itself.
        seed: What seeds the variants, together with the example.
    """

    def cases() -> Iterator[TestCase]:
        for case in source():
            for index, original in enumerate(case.inputs):
                # Seeded by the example, so that adding one leaves the others' variants alone.
                if variants := vary(original, SeededRandom(*seed, original)):
                    kept: list[Variant] = [(original, None)] if keep_original else []
                    inputs, changes = zip(*kept, *variants, strict=True)
                    meta = [change and list(change) for change in changes] if any(changes) else None
                    yield TestCase(
                        list(inputs), case.label_at(index), meta, case.tags, case.template
                    )

    return cases
