"""Two sentiment models that need no download. They are quicker to ask than a cache is."""

from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.metadata import version
from threading import Event, Lock

from runtally.evaluators.checklist.models.base import Answer, Failure, Model
from runtally.evaluators.checklist.shapes import Example

PACKAGES = {"vader": "vaderSentiment", "textblob": "textblob"}
# TextBlob loads its lexicon at the first call, and a second thread would see half of it.
_LOADING = Lock()


class SentimentModel(Model):
    """VADER or TextBlob, by its name in `PACKAGES`."""

    chunk_size = request_size = 4096

    def __init__(self, name: str) -> None:
        self._name = name
        self.info = {"model": name, "version": version(PACKAGES[name])}
        self.sample_answer = _from_polarity(0)

    def predict(self, examples: Sequence[Example], stop: Event) -> list[Answer | Failure]:
        """Give each text P(positive) = (polarity + 1) / 2."""
        return [_from_polarity(self._polarity(str(example))) for example in examples]

    @cached_property
    def _polarity(self) -> Callable[[str], float]:
        if self._name == "vader":
            from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

            scores = SentimentIntensityAnalyzer().polarity_scores
            return lambda text: float(scores(text)["compound"])
        with _LOADING:
            from textblob.en import sentiment

            sentiment("good")
        return lambda text: float(sentiment(text)[0])


def _from_polarity(polarity: float) -> Answer:
    positive = (polarity + 1) / 2
    return {"probabilities": {"negative": 1 - positive, "positive": positive}}
