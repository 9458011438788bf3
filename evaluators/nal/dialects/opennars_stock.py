"""A stock OpenNARS 3.x jar, stepped by our own `SteppedNars.java`."""

from runtally.evaluators.nal.dialects.opennars_304 import OpenNars304


class StockOpenNars(OpenNars304):
    name = "opennars-stock"
    title = "OpenNARS"
    main_class = ""
    reset = ("*new",)


DIALECT = StockOpenNars()
