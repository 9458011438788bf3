"""OpenNARS 1.5.8, with the shell that BabelNAR ships."""

from runtally.evaluators.nal.narsese.syntax import Sentence
from runtally.evaluators.nal.reasoners.dialect import Inexpressible
from runtally.evaluators.nal.reasoners.dialects.opennars import SteppedShell


class OpenNars158(SteppedShell):
    """A version with NAL-1 to NAL-6 only: no tenses, temporal copulas or goals."""

    name = "opennars-1.5.8"
    title = "OpenNARS 1.5.8"
    main_class = "nars.main_nogui.Shell"
    # A reset stops the clock, and only a walk starts it again.
    reset = ("*reset", "+2000000000", "*volume=0")
    lacks = (*SteppedShell.lacks, "=/>", "=|>", "=\\>", "</>", "<|>", "&/", "&|")

    def require_supported(self, sentence: Sentence) -> None:
        super().require_supported(sentence)
        if sentence.tense:
            raise Inexpressible(f"{self.title} has no tenses")
        if sentence.punctuation in ("!", "@"):
            raise Inexpressible(f"{self.title} has no goals")


DIALECT = OpenNars158()
