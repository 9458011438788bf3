"""OpenNARS 1.5.8, with the shell that BabelNAR ships."""

from runtally.evaluators.nal.dialect import Inexpressible
from runtally.evaluators.nal.dialects.opennars import SteppedShell
from runtally.evaluators.nal.narsese.syntax import Sentence


class OpenNars158(SteppedShell):
    name = "opennars-1.5.8"
    title = "OpenNARS 1.5.8"
    main_class = "nars.main_nogui.Shell"
    # A reset stops the clock, and only a walk starts it again.
    reset = ("*reset", "+2000000000", "*volume=0")
    lacks = (*SteppedShell.lacks, "=/>", "=|>", "=\\>", "</>", "<|>", "&/", "&|")

    def check(self, sentence: Sentence) -> None:
        super().check(sentence)
        if sentence.tense:
            raise Inexpressible(f"{self.title} has no tenses")
        if sentence.punctuation in ("!", "@"):
            raise Inexpressible(f"{self.title} has no goals")


DIALECT = OpenNars158()
