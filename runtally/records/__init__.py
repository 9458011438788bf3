"""The plain data and the errors that every layer shares. Nothing here reads or writes files.

Every evaluation is a table of systems by cases. An evaluator yields `Result`s on `Case`s (`cases`),
whose counts a `Metric` turns into a `Score` (`metrics`). The store keeps them, and gives back a
`Run` (`runs`) to the user or a `RunView` (`run_view`) to the evaluator. `items` declares the parts
of a case. `diffs` and `breakdowns` hold what analysis finds, and `decisions` what people decide.
"""
