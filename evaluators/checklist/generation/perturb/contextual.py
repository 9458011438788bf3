"""Replacements that a masked language model finds fitting."""

import re

from runtally.evaluators.checklist.generation.perturb.surface import match_case, replace_span
from runtally.evaluators.checklist.generation.resources import Resources
from runtally.evaluators.checklist.generation.sampling import SeededRandom

_WORD = re.compile(r"(?<![\w@#'’/.-])[^\W\d_]+(?![\w'’/-])")
# Each word that is tried costs a pass of the model.
_MOST_WORDS_TRIED = 8


def neutral_words(text: str, rng: SeededRandom, n: int, resources: Resources) -> list[str]:
    """Make up to `n` variants, each with one word of the lexicon `neutral_word` for another."""
    neutral = resources.lexicons["neutral_word"]
    found = [word for word in _WORD.finditer(text) if word[0].lower() in neutral]
    return _replaced(text, [(word, neutral) for word in found], rng, n, resources)


def synonyms(text: str, rng: SeededRandom, n: int, resources: Resources) -> list[str]:
    """Make up to `n` variants, each with one word replaced by a synonym from WordNet."""
    skipped = {*resources.lexicons["neutral_word"], *resources.lexicons["function_word"]}
    words = [w for w in _WORD.finditer(text) if w[0].islower() and w[0] not in skipped]
    offers = [(word, resources.wordnet.closest_synonyms(word[0])) for word in words]
    return _replaced(text, [offer for offer in offers if offer[1]], rng, n, resources)


def _replaced(
    text: str,
    offers: list[tuple[re.Match[str], list[str]]],
    rng: SeededRandom,
    n: int,
    resources: Resources,
) -> list[str]:
    """Make variants with the candidates that fit: each word's best first, then its second best."""
    ranked = []
    for word, candidates in rng.sample(offers, _MOST_WORDS_TRIED):
        sentence = text[: word.start()], text[word.end() :]
        fitting = resources.masks.fitting(
            [sentence], word[0], [match_case(c, word[0]) for c in candidates]
        )
        ranked += [
            (rank, replace_span(text, *word.span(), new)) for rank, (new, _) in enumerate(fitting)
        ]
    return [variant for _, variant in sorted(ranked, key=lambda pair: pair[0])[:n]]
