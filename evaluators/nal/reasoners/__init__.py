"""Finding, starting and speaking to reasoners.

`discovery` resolves each `--reasoner` value, and `launching` makes a `Reasoner` of it: a command
and a `Dialect`, with help from `java` for jars. A dialect spells input and classifies output. The
built-in ones are in `dialects/`, and `protocol` makes one from the configuration. A `Session` is a
running reasoner, and `checks` tries one out before it is trusted with tests. `logs` reads a
session's stored output again.
"""
