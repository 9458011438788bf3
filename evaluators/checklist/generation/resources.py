"""What the tests of one suite share while their cases are made."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from runtally.evaluators.checklist.generation.lexicons import Lexicons
from runtally.evaluators.checklist.generation.masks import MaskModel
from runtally.evaluators.checklist.generation.wordnet import WordNet
from runtally.evaluators.checklist.shapes import Battery


@dataclass
class Resources:
    """The language model and WordNet are loaded only if a test that is run needs them."""

    battery: Battery
    folder: Path
    seed: int
    lexicons: Lexicons
    mask_model: str
    wordnet_folder: str | None

    @cached_property
    def masks(self) -> MaskModel:
        return MaskModel(self.mask_model, self.folder)

    @cached_property
    def wordnet(self) -> WordNet:
        return WordNet(self.wordnet_folder, self.folder)
