"""OpenNARS 3.1.2, with the shell that BabelNAR ships. Its reset leaves its buffers filled."""

from runtally.evaluators.nal.reasoners.dialects.opennars import SteppedShell


class OpenNars312(SteppedShell):
    """A version that gets a new process for each test."""

    name = "opennars-3.1.2"
    title = "OpenNARS 3.1.2"
    main_class = "nars.main.Shell"


DIALECT = OpenNars312()
