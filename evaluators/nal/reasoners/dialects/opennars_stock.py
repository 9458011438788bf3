"""A stock OpenNARS 3.x jar, stepped by our own `SteppedNars.java`."""

from runtally.evaluators.nal.reasoners.dialects.opennars_304 import OpenNars304


class StockOpenNars(OpenNars304):
    """Our driver's shell, in which `*new` replaces the whole reasoner."""

    name = "opennars-stock"
    title = "OpenNARS"
    main_class = ""
    announcement = None
    reset = ("*new",)


DIALECT = StockOpenNars()
