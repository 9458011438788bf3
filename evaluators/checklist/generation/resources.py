"""What the tests of one suite share while their cases are made."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from runtally.evaluators.checklist.generation.lexicons import Lexicons
from runtally.evaluators.checklist.generation.masks import MaskModel
from runtally.evaluators.checklist.generation.wordnet import WordNet
from runtally.evaluators.checklist.shapes import LoadedSuite


@dataclass
class Resources:
    """The lexicons, language model and WordNet from which a suite's cases are made.

    Attributes:
        folder: The suite's folder, to which its paths are relative.
        mask_model: The name of the masked language model.
        wordnet_folder: None for the system's WordNet.
        language: The code of the suite's language, without a region.
    """

    suite: LoadedSuite
    folder: Path
    seed: int
    lexicons: Lexicons
    mask_model: str
    wordnet_folder: str | None
    language: str = "en"

    @cached_property
    def masks(self) -> MaskModel:
        """The masked language model, which is loaded only if a test needs it."""
        return MaskModel(self.mask_model, self.folder)

    @cached_property
    def wordnet(self) -> WordNet:
        """WordNet, which is loaded only if a test needs it."""
        return WordNet(self.wordnet_folder, self.folder)
