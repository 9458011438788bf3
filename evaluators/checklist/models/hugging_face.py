"""`hf:NAME`: a classifier or an extractive reader from Hugging Face."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from threading import Event
from typing import Any

from runtally.evaluators.checklist.models.base import Answer, Failure, Model, isolate_failures
from runtally.evaluators.checklist.models.hub import find_checkpoint
from runtally.evaluators.checklist.shapes import QA, TEXT, Example
from runtally.plugin import InputError, Options
from runtally.plugin.processes import Stopped

# Raise this whenever the same weights would give other answers, to leave the cache behind.
_DECODING_VERSION = 1
_TOKENS_PER_BATCH = 1024
# On a CPU, padding costs as much as text, so a much shorter row waits for the next batch.
_SHORTEST_SHARE = 0.85
_MOST_TOKENS = 8192
_READING_WINDOW = 384
_LONGEST_ANSWER = 30


class HubModel(Model):
    """A Hugging Face model, whose weights are loaded only when an example is not in the cache."""

    chunk_size = request_size = 1024

    def __init__(
        self, name: str, settings: Options, folder: Path, task: str, *, multi_label: bool
    ) -> None:
        self._checkpoint = found = find_checkpoint(name, folder)
        self._task, self._settings = task, settings
        self.info = {"model": f"hf:{found.source}", "revision": found.revision}
        self.identity = [
            "hf",
            _DECODING_VERSION,
            found.revision,
            None if found.is_local else found.source,
        ]
        self._multi_label = found.config.get("problem_type") == "multi_label_classification"
        if self._multi_label and not multi_label:
            raise InputError(f"{name} gives several labels at once, and a test needs one")
        if found.config.get("problem_type") == "regression":
            hint = "Turn its score into a label in a py: function."
            raise InputError(f"{name} gives a score on a scale, not a probability", hint=hint)
        names = found.config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        self._names = [str(names[number]) for number in sorted(names, key=int)]
        if self._multi_label:
            self.sample_answer = {"label": self._names}
        elif task != QA:
            self.sample_answer = {"probabilities": dict.fromkeys(self._names, 1 / len(self._names))}

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Classify the examples or, in a qa suite, find each answer in its passage."""
        loaded = self._loaded  # A fault here is the model's, and no example's.
        predict = partial(self._read if self._task == QA else self._classify, *loaded)
        return isolate_failures(predict, "the model", examples, stop)

    def close(self) -> None:
        """Free the weights."""
        vars(self).pop("_loaded", None)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        head = "QuestionAnswering" if self._task == QA else "SequenceClassification"
        tokenizer, model = self._checkpoint.load(head, self._settings["device"])
        if self._task != QA:
            _skip_unread_tokens(model)
        return tokenizer, model

    def _classify(
        self, tokenizer: Any, model: Any, examples: Sequence[Example], stop: Event
    ) -> list[Answer | Failure]:
        columns = [list(examples)] if self._task == TEXT else map(list, zip(*examples, strict=True))
        limit = _length_limit(tokenizer, model)
        encoded = tokenizer(*columns, truncation=True, max_length=limit)
        answers: dict[int, Answer | Failure] = {}
        for rows, output in self._batches(tokenizer, model, encoded, stop):
            for row, answer in zip(rows, self._answers(output.logits.float()), strict=True):
                cut = {"truncated": True} if len(encoded["input_ids"][row]) == limit else {}
                answers[row] = answer | cut
        return [answers[row] for row in range(len(examples))]

    def _answers(self, logits: Any) -> list[Answer]:
        """Give each row's probabilities or, from a multi-label model, the labels above a half."""
        if self._multi_label:
            return [{"label": list(compress(self._names, row))} for row in (logits > 0).tolist()]
        shares = logits.sigmoid() if logits.shape[1] == 1 else logits.softmax(dim=1)
        return [
            {"probabilities": dict(zip(self._names, row, strict=True))} for row in shares.tolist()
        ]

    def _read(
        self, tokenizer: Any, model: Any, examples: Sequence[Example], stop: Event
    ) -> list[Answer | Failure]:
        """Find each passage's likeliest span. A long one is read in windows that overlap."""
        passages, questions = map(list, zip(*examples, strict=True))
        window = min(_length_limit(tokenizer, model), _READING_WINDOW)
        encoded = tokenizer(
            questions,
            passages,
            truncation="only_second",
            max_length=window,
            stride=window // 3,
            return_overflowing_tokens=True,
        )
        best: dict[int, tuple[float, str]] = {}
        for rows, output in self._batches(tokenizer, model, encoded, stop):
            for row, starts, ends in zip(rows, output.start_logits, output.end_logits, strict=True):
                number = encoded["overflow_to_sample_mapping"][row]
                if span := _best_span(encoded.encodings[row], starts, ends):
                    score, start, end = span
                    found = score, passages[number][start:end].strip()
                    best[number] = max(best.get(number, found), found)
        return [
            {"label": best[n][1], "confidence": best[n][0]} if n in best else Failure("no passage")
            for n in range(len(examples))
        ]

    def _batches(
        self, tokenizer: Any, model: Any, encoded: Any, stop: Event
    ) -> Iterator[tuple[list[int], Any]]:
        """Run the model on rows of like length, to save padding, and yield them with its output."""
        import torch

        lengths = [len(ids) for ids in encoded["input_ids"]]
        waiting = sorted(range(len(lengths)), key=lambda row: -lengths[row])
        names = [name for name in tokenizer.model_input_names if name in encoded]
        # A decoder may have no padding token, or one that its head does not know.
        pads = tokenizer.pad_token and getattr(model.config, "pad_token_id", None) is not None
        fixed = self._settings["batch_size"] if pads else 1
        while waiting:
            if stop.is_set():
                raise Stopped
            size = fixed or max(_TOKENS_PER_BATCH // max(lengths[waiting[0]], 1), 1)
            if not fixed and model.device.type == "cpu":
                shortest = _SHORTEST_SHARE * lengths[waiting[0]]
                size = sum(lengths[row] >= shortest for row in waiting[:size])
            rows, waiting = waiting[:size], waiting[size:]
            batch = tokenizer.pad(
                {name: [encoded[name][row] for row in rows] for name in names},
                padding=len(rows) > 1,
                padding_side="right",
                return_tensors="pt",
            )
            with torch.inference_mode():
                output = model(**batch.to(model.device))
            yield rows, output


def _skip_unread_tokens(model: Any) -> None:
    """Run a classifier's last feed-forward block on the first token alone.

    The heads of these architectures read no other, and the block treats each token by itself. Its
    output is broadcast over the others, so the logits stay the same.
    """
    if getattr(model.config, "chunk_size_feed_forward", 0):
        return
    if model.config.model_type == "distilbert":
        block = model.base_model.transformer.layer[-1].ffn
    elif model.config.model_type in ("bert", "roberta", "xlm-roberta"):
        block = model.base_model.encoder.layer[-1].intermediate
    else:
        return
    block.register_forward_pre_hook(lambda _, inputs: (inputs[0][:, :1],))


def _length_limit(tokenizer: Any, model: Any) -> int:
    if tokenizer.model_max_length <= _MOST_TOKENS:
        return int(tokenizer.model_max_length)
    # RoBERTa and its kin keep two positions for themselves.
    return min(
        int(getattr(model.config, "max_position_embeddings", _MOST_TOKENS)) - 2, _MOST_TOKENS
    )


def _best_span(encoding: Any, starts: Any, ends: Any) -> tuple[float, int, int] | None:
    """Find a window's likeliest span: its probability, and its offsets widened to whole words."""
    inside = [index for index, part in enumerate(encoding.sequence_ids) if part == 1]
    if not inside:
        return None
    # The first token stands for "not in this window", and takes its share of the probability.
    begin, finish = (logits[[0, *inside]].float().softmax(dim=0)[1:] for logits in (starts, ends))
    scores = (begin[:, None] * finish[None, :]).triu().tril(_LONGEST_ANSWER - 1)
    first, last = divmod(int(scores.argmax()), len(inside))
    words = [encoding.token_to_word(inside[token]) for token in (first, last)]
    start, end = (encoding.word_to_chars(word, sequence_index=1) for word in words)
    return float(scores.max()), start[0], end[1]
