"""Asking a masked language model which words fit a gap. It knows only words of one token."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.generation.articles import article
from runtally.evaluators.checklist.generation.templates import MaskedSentences
from runtally.evaluators.checklist.models.hub import find_checkpoint
from runtally.plugin import InputError

_BEAM = 100
_SENTENCES_PER_BATCH = 16
# A word fits if its logit is less than this far below that of the word it replaces.
_FITTING_GAP = 5
_CONTEXT_CHARACTERS = 600
_WORD_START = ("Ġ", "▁")

_Scored = tuple[tuple[str, ...], float]


def default_model(language: str) -> str:
    """Name the masked language model for a suite that does not choose one."""
    return "FacebookAI/roberta-base" if language == "en" else "FacebookAI/xlm-roberta-base"


class MaskModel:
    """A masked language model from the Hugging Face hub, or from a path relative to `folder`."""

    def __init__(self, name: str, folder: Path) -> None:
        self._tokenizer, self._model = find_checkpoint(name, folder).load("MaskedLM")

    def fill(self, masked: MaskedSentences, top: int) -> list[_Scored]:
        """Find the `top` likeliest ways to fill the masks, by a beam search from left to right.

        Returns:
            A word for each mask with the sum of their logits, best first. Each logit is a mean over
            the sample sentences.
        """
        found: list[_Scored] = []
        for articles in product(*(("a", "an") if used else ("",) for used in masked.articles)):
            sentences = [
                [
                    *(
                        part + (f"{a} " if a else "")
                        for part, a in zip(parts, articles, strict=False)
                    ),
                    parts[-1],
                ]
                for parts in masked.sentences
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
        """Return the candidates that can replace `word` in every sentence, with logits, best first.

        Each sentence is given as the text before the word and the text after it.
        """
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
        """Rank words for the mask after those `chosen`. `wanted` is its article, or empty."""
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
        """Return the logits of the whole vocabulary at each sentence's first gap."""
        import torch

        tokenizer, rows = self._tokenizer, []
        mask = tokenizer.mask_token
        for first in range(0, len(sentences), _SENTENCES_PER_BATCH):
            texts = [
                before[-_CONTEXT_CHARACTERS:].replace(mask, "")
                + mask
                + mask.join(after)[:_CONTEXT_CHARACTERS]
                for before, *after in sentences[first : first + _SENTENCES_PER_BATCH]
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
        """Map the words that can follow the text `before` to their tokens."""
        return self._vocabularies[0 if before[-1:].isspace() else 1]

    @cached_property
    def _vocabularies(self) -> tuple[dict[str, int], dict[str, int]]:
        """Map each whole word to its token after a space, and to its token with no space before.

        The two differ only in byte-level BPE.
        """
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
