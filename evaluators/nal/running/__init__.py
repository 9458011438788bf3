"""Playing tests on reasoners, and judging what they print.

A `task` plays a batch of tests in one process, and makes a result of each. A script in BabelNAR's
style is played by `trial`, with `evidence` to pair outputs with expectations and `saved_outputs`
for the directive of that name. One in OpenNARS's or ONA's own style is played by `native_trial`.
"""
