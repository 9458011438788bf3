"""The counts of a result, and the one metric. Skips and errors count as not passed."""

from runtally.plugin import Metric

COUNTS = ("passed", "total")
PASS_RATE = Metric("pass_rate", {"passed": "passed", "total": "total"}, {"passed": 1}, {"total": 1})
