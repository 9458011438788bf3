"""From a test's `perturb` to a function that gives an example's variants."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from runtally.evaluators.checklist.generation.languages import NotInLanguage
from runtally.evaluators.checklist.generation.lexicons import Lexicons, built_in
from runtally.evaluators.checklist.generation.perturb import (
    contextual,
    contractions,
    entities,
    negation,
    surface,
)
from runtally.evaluators.checklist.generation.perturb.entities import Change
from runtally.evaluators.checklist.generation.resources import Resources
from runtally.evaluators.checklist.generation.sampling import SeededRandom
from runtally.evaluators.checklist.keys import KeyReader, as_list, read_kind
from runtally.evaluators.checklist.shapes import (
    PAIR,
    QA,
    TEXT,
    Example,
    LoadedSuite,
    example_of,
    texts_of,
)
from runtally.evaluators.checklist.user_code import call_user_function, load_function
from runtally.plugin import InputError, suggest

# An example, with each entity that was changed in it and what it became.
Variant = tuple[Example, tuple[str, ...] | None]
_Step = Callable[[Example, SeededRandom], list[Variant]]
_OnText = Callable[[str, SeededRandom], list[str]]

_PLAIN: dict[str, Callable[[str], list[str]]] = {
    "punctuation": surface.punctuation,
    "strip_punctuation": surface.strip_punctuation,
    "contractions": contractions.contractions,
    "contract": lambda text: [contractions.contract(text)],
    "expand_contractions": lambda text: [contractions.expand(text)],
    "add_negation": negation.add_negation,
    "remove_negation": negation.remove_negation,
}
_ENTITIES = ("names", "places", "numbers")
# Each kind's own keys, besides `kind` and `in`.
_KEYS: dict[str, Sequence[str]] = {
    **dict.fromkeys((*_PLAIN, "case", "swap"), ()),
    **dict.fromkeys(("places", "numbers", "urls_and_handles", "neutral_words", "synonyms"), ("n",)),
    "typos": ("n", "typos"),
    "append": ("n", "phrases"),
    "irrelevant_sentence": ("n", "phrases"),
    "replace": ("n", "words"),
    "names": ("n", "part"),
    "function": ("function",),
}
# For each value of `in`: the sets of texts that are changed together.
_SIDES: dict[str, dict[str, list[tuple[int, ...]]]] = {
    TEXT: {"text": [(0,)]},
    PAIR: {"one": [(0,), (1,)], "both": [(0, 1)], "first": [(0,)], "second": [(1,)]},
    QA: {"question": [(1,)], "passage": [(0,)], "both": [(0, 1)]},
}
_ENGLISH_ONLY = (
    *("contractions", "contract", "expand_contractions", "add_negation", "remove_negation"),
    *("neutral_words", "synonyms"),
)
_DEFAULT_N = 5
MOST_VARIANTS = 1000
MOST_STEPS = MOST_TYPOS = 100


def read_chain(
    given: Any, most: int, lexicons: Lexicons, resources: Resources
) -> Callable[[Example, SeededRandom], list[Variant]]:
    """Read a test's `perturb` as a function from an example to its variants.

    Each step works on the variants of the one before. No variant equals the original or another.

    Args:
        given: One step, or a list of them.
        most: After each step, at most this many variants are kept.

    Raises:
        InputError: A step is unknown, or its keys are wrong.
    """
    if len(as_list(given)) > MOST_STEPS:
        raise InputError(f"'perturb' has {len(given):,} steps", hint=f"The limit is {MOST_STEPS}.")
    steps = [_read_step(step, lexicons, resources) for step in as_list(given)]

    def vary(original: Example, rng: SeededRandom) -> list[Variant]:
        variants: list[Variant] = [(original, None)]
        for step in steps:
            made = {
                new: (*(earlier or ()), *(change or ())) or None
                for old, earlier in variants
                for new, change in step(old, rng)
                if new not in (old, original)
            }
            variants = list(made.items())
            if len(variants) > most:
                variants = rng.sample(variants, most)
        return variants

    return vary


def step_that_changes_meaning(given: Any, suite: LoadedSuite) -> str | None:
    """Name the first step in `perturb` that is made to change the right answer, if there is one."""
    for step in as_list(given):
        kind, values = read_kind(step, "perturbation", _KEYS)
        in_one_text = suite.task == PAIR and values.get("in") in ("one", "first", "second")
        is_entailment = any("entail" in label.casefold() for label in suite.labels)
        if (
            kind in ("add_negation", "remove_negation")
            or (kind in _ENTITIES and in_one_text)
            or (kind == "swap" and is_entailment)
        ):
            return kind
    return None


def _read_step(given: Any, lexicons: Lexicons, resources: Resources) -> _Step:
    kind, values = read_kind(given, "perturbation", _KEYS)
    task = resources.suite.task
    sided = () if kind in ("swap", "function") else ("in",)
    keys = KeyReader(values, f"the perturbation '{kind}'", ("kind", *sided, *_KEYS[kind]))
    _check_language(kind, keys, lexicons, resources.language)
    if kind == "function":
        function = load_function(keys.raw("function"), resources.folder, resources.suite.inputs)
        return partial(_by_user, function, task)
    if kind == "swap":
        if task != PAIR:
            raise InputError("only the two texts of a pair can be swapped")
        return lambda example, rng: [((example[1], example[0]), None)]
    usual = next(iter(_SIDES[task]))
    if task != TEXT and kind in _ENTITIES:
        usual = "both"
    elif task == QA and kind == "irrelevant_sentence":
        usual = "passage"
    sides = _SIDES[task][keys.text("in", usual, list(_SIDES[task]))]
    n = keys.count("n", 1 if kind == "typos" else _DEFAULT_N, MOST_VARIANTS)
    if kind in _ENTITIES:
        part = keys.text("part", "both", ("both", "first", "last"))
        find: dict[str, Callable[[Sequence[str], SeededRandom, int], list[Change]]] = {
            "names": partial(entities.names, lexicons=lexicons, part=part),
            "places": partial(entities.places, lexicons=lexicons),
            "numbers": entities.numbers,
        }
        return partial(_with_entities, find[kind], sides, n, task == QA and sides == [(0, 1)])
    return partial(_on_sides, _on_text(kind, keys, n, lexicons, resources), sides)


def _check_language(kind: str, keys: KeyReader, lexicons: Lexicons, language: str) -> None:
    """Refuse a perturbation that would find nothing in the suite's language, or put English in."""
    hint = "Use 'replace' or 'append' with words of your own, or a function."
    if language == "en":
        return
    if kind in _ENGLISH_ONLY:
        raise InputError(f"'{kind}' is for English, and the language is '{language}'", hint=hint)
    english = built_in()["irrelevant_sentence"]
    if kind == "irrelevant_sentence" and "phrases" not in keys and lexicons[kind] == english:
        raise InputError(f"'{kind}' has no sentences in '{language}'", hint="Give its 'phrases'.")
    for name in {"names": ("male", "female"), "places": ("city",)}.get(kind, ()):
        if isinstance(words := lexicons[name], NotInLanguage):
            raise InputError(
                f"for '{kind}', {words.fault(name).message}", hint=words.fault(name).hint
            )
    if kind == "names" and not any(str(name)[:1].isupper() for name in lexicons["male"]):
        raise InputError(f"'names' goes by capital letters, and '{language}' has none", hint=hint)


def _on_text(
    kind: str, keys: KeyReader, n: int, lexicons: Lexicons, resources: Resources
) -> _OnText:
    if kind in _PLAIN:
        return lambda text, rng: _PLAIN[kind](text)
    if kind == "case":
        return lambda text, rng: surface.letter_case(text, resources.language)
    if kind == "typos":
        return partial(surface.typos, n=n, size=keys.count("typos", 1, MOST_TYPOS))
    if kind == "urls_and_handles":
        return partial(surface.urls_and_handles, n=n)
    if kind in ("neutral_words", "synonyms"):
        return partial(getattr(contextual, kind), n=n, resources=resources)
    if kind == "replace":
        groups = _named(keys.raw("words"), lexicons)
        if not groups or not all(isinstance(g, list | tuple) and len(g) > 1 for g in groups):
            hint = 'Write words: [["film", "movie"], ["big", "large"]].'
            raise InputError("'replace' needs groups of words that may change places", hint=hint)
        return partial(
            surface.replace_words,
            n=n,
            groups=[list(map(str, g)) for g in groups],
            language=resources.language,
        )
    usual = "irrelevant_sentence" if kind == "irrelevant_sentence" else None
    phrases = _named(keys.raw("phrases") or usual, lexicons)
    if not phrases or not all(isinstance(phrase, str) for phrase in phrases):
        raise InputError(f"'{kind}' needs phrases", hint="Give a list, or a lexicon's name.")
    if kind == "append":
        return partial(surface.append, n=n, phrases=phrases)
    return partial(surface.add_sentence, n=n, sentences=phrases)


def _named(value: Any, lexicons: Lexicons) -> Any:
    """Return a list, or the lexicon that a text names if that is a list, or else None."""
    if isinstance(value, str) and value not in lexicons:
        hint = f'{suggest(value, lexicons)} A single phrase is written ["{value}"].'
        raise InputError(f"there is no lexicon '{value}'", hint=hint)
    found = lexicons[value] if isinstance(value, str) else value
    return found if isinstance(found, Sequence) else None


def _on_sides(
    change: _OnText, sides: Sequence[tuple[int, ...]], example: Example, rng: SeededRandom
) -> list[Variant]:
    """Apply a change of one text to each set of an example's texts that `sides` lists."""
    texts = texts_of(example)
    variants: list[Variant] = []
    for together in sides:
        made = [[new for new in change(texts[n], rng) if new != texts[n]] for n in together]
        for changed in zip(*made, strict=False):
            new = dict(zip(together, changed, strict=True))
            variants.append((example_of([new.get(n, text) for n, text in enumerate(texts)]), None))
    return variants


def _with_entities(
    find: Callable[[Sequence[str], SeededRandom, int], list[Change]],
    sides: Sequence[tuple[int, ...]],
    n: int,
    anywhere: bool,
    example: Example,
    rng: SeededRandom,
) -> list[Variant]:
    """Replace entities. Unless `anywhere`, only those that all of the example's texts have."""
    texts = texts_of(example)
    variants: list[Variant] = []
    for change in dict.fromkeys(find(texts, rng, n)):
        new = [entities.changed(text, change) for text in texts]
        if anywhere or all(after != before for after, before in zip(new, texts, strict=True)):
            for together in sides:
                chosen = [new[i] if i in together else text for i, text in enumerate(texts)]
                variants.append((example_of(chosen), change))
    return variants


def _by_user(
    function: Callable[..., Any], task: str, example: Example, _: SeededRandom
) -> list[Variant]:
    """Call a user's perturbation, which returns a variant, a list of them, or None."""
    made = call_user_function(function, example)
    variants = [] if made is None else as_list(made)
    for variant in variants:
        is_pair = isinstance(variant, tuple | list) and [*map(type, variant)] == [str, str]
        if not (isinstance(variant, str) if task == TEXT else is_pair):
            wanted = "a text" if task == TEXT else "a tuple of two texts"
            raise InputError(f"a perturbation gave {variant!r}, which is not {wanted}")
    return [(variant if task == TEXT else example_of(variant), None) for variant in variants]
