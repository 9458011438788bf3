"""OpenNARS 3.0.4, with the shell that BabelNAR ships, whose clock runs only when asked."""

from collections.abc import Sequence

from runtally.evaluators.nal.dialects.opennars import OpenNars


class OpenNars304(OpenNars):
    name = "opennars-3.0.4"
    title = "OpenNARS 3.0.4"
    main_class = "org.opennars.main.Shell"
    style = "opennars"
    reset: Sequence[str] = ("*reset", "*volume=100")

    def sentinel(self, number: int) -> tuple[str, str]:
        return f"'sync {number}", f"ECHO: 'sync {number}"


DIALECT = OpenNars304()
