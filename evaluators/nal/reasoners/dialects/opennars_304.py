"""OpenNARS 3.0.4, with the shell that BabelNAR ships, whose clock runs only when asked."""

from collections.abc import Sequence

from runtally.evaluators.nal.narsese.syntax import Sentence
from runtally.evaluators.nal.reasoners.dialects.opennars import OpenNars


class OpenNars304(OpenNars):
    """The version for which tests in OpenNARS's own style are written."""

    name = "opennars-3.0.4"
    title = "OpenNARS 3.0.4"
    main_class = "org.opennars.main.Shell"
    style = "opennars"
    reset: Sequence[str] = ("*reset", "*volume=100")

    def sentinel(self, number: int) -> tuple[str, str]:
        return f"'sync {number}", f"ECHO: 'sync {number}"

    def needs_own_process(self, sentence: Sentence) -> bool:
        """True for events and goals: a reset clears memory, but not what plugins anticipate."""
        return bool(sentence.tense) or sentence.punctuation == "!"


DIALECT = OpenNars304()
