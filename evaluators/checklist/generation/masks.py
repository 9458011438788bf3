"""A masked language model's words for a gap. They are whole words of a single token."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.generation.articles import article
from runtally.evaluators.checklist.generation.templates import Gapped
from runtally.evaluators.checklist.models.hub import find_checkpoint
from runtally.plugin import InputError

_BEAM = 100
_SENTENCES_A_BATCH = 16
# A word fits if its logit is less than this far below that of the word it replaces.
_FITTING_GAP = 5
_CONTEXT_CHARACTERS = 600
_WORD_START = ("Ġ", "▁")

_Scored = tuple[tuple[str, ...], float]


def default_model(language: str) -> str:
    return "FacebookAI/roberta-base" if language == "en" else "FacebookAI/xlm-roberta-base"


class MaskModel:
    """A `MaskFiller`."""

    def __init__(self, name: str, folder: Path) -> None:
        self._tokenizer, self._model = find_checkpoint(name, folder).load("MaskedLM")

    def fill(self, gapped: Gapped, top: int) -> list[_Scored]:
        """Logits are averaged over the sentences, and several masks are filled left to right."""
        found: list[_Scored] = []
        for articles in product(*(("a", "an") if used else ("",) for used in gapped.articles)):
            sentences = [
                [
                    *(
                        part + (f"{a} " if a else "")
                        for part, a in zip(parts, articles, strict=False)
                    ),
                    parts[-1],
                ]
                for parts in gapped.sentences
            ]
            beam: list[_Scored] = [((), 0.0)]
            for number, wanted in enumerate(articles):
                width = top if number == len(articles) - 1 else min(top, _BEAM)
                grown = [
                    ((*words, word), score + logit)
                    for words, score in beam
                    for word, logit in self._best(sentences, words, wanted, width)
                ]
                beam = sorted(grown, key=lambda scored: -scored[1])[:width]
            found += beam
        return sorted(found, key=lambda scored: -scored[1])[:top]

    def fitting(
        self, sentences: Sequence[Sequence[str]], word: str, candidates: Sequence[str]
    ) -> list[tuple[str, float]]:
        """The candidates that fit where `word` stands in every sentence, best first."""
        vocabulary = self._words(sentences[0][0])
        known = [
            other for other in dict.fromkeys(candidates) if other in vocabulary and other != word
        ]
        if not known:
            return []
        logits = self._logits(sentences)
        theirs = logits[:, [vocabulary[other] for other in known]]
        # A word of several tokens has no logit, so the best candidate stands in for it.
        own = logits[:, vocabulary[word]] if word in vocabulary else theirs.max(dim=1).values
        fits = (own[:, None] - theirs < _FITTING_GAP).all(dim=0).tolist()
        scored = zip(known, theirs.mean(dim=0).tolist(), fits, strict=True)
        return sorted(((other, score) for other, score, ok in scored if ok), key=lambda s: -s[1])

    def _best(
        self, sentences: Sequence[Sequence[str]], chosen: Sequence[str], wanted: str, size: int
    ) -> list[tuple[str, float]]:
        done = len(chosen)
        filled = [
            ["".join(p + w for p, w in zip(parts, (*chosen, ""), strict=False)), *parts[done + 1 :]]
            for parts in sentences
        ]
        vocabulary = self._words(filled[0][0])
        words = list(vocabulary)
        logits = self._logits(filled).mean(dim=0)[list(vocabulary.values())]
        best = []
        for index in logits.argsort(descending=True, stable=True).tolist():
            if not wanted or article(words[index]) == wanted:
                best.append((words[index], float(logits[index])))
                if len(best) == size:
                    break
        return best

    def _logits(self, sentences: Sequence[Sequence[str]]) -> Any:
        """At each sentence's first gap."""
        import torch

        tokenizer, rows = self._tokenizer, []
        mask = tokenizer.mask_token
        for first in range(0, len(sentences), _SENTENCES_A_BATCH):
            texts = [
                before[-_CONTEXT_CHARACTERS:].replace(mask, "")
                + mask
                + mask.join(after)[:_CONTEXT_CHARACTERS]
                for before, *after in sentences[first : first + _SENTENCES_A_BATCH]
            ]
            batch = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
            masked = batch["input_ids"] == tokenizer.mask_token_id
            if not masked.any(dim=1).all():
                raise InputError("a text is too long for the masked language model")
            with torch.inference_mode():
                logits = self._model(**batch).logits
            rows.append(logits[torch.arange(len(texts)), masked.int().argmax(dim=1)])
        return torch.cat(rows)

    def _words(self, before: str) -> dict[str, int]:
        return self._vocabularies[0 if before[-1:].isspace() else 1]

    @cached_property
    def _vocabularies(self) -> tuple[dict[str, int], dict[str, int]]:
        """Whole words after a space, and after none: byte-level BPE has other tokens for those."""
        tokenizer = self._tokenizer
        tokens = dict(sorted(tokenizer.get_vocab().items(), key=lambda item: item[1]))
        marked = sum(token.startswith(_WORD_START) for token in tokens) > len(tokens) / 10
        spaced, unspaced = {}, {}
        for token, number in tokens.items():
            if token.startswith(_WORD_START) if marked else not token.startswith("##"):
                word = tokenizer.convert_tokens_to_string([token]).strip()
                if word.isalnum():
                    spaced[word] = number
                    unspaced[word] = tokens.get(token[1:], number) if token[0] == "Ġ" else number
        return spaced, unspaced
