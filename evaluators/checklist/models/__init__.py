"""The kinds of model that can be tested. Each takes examples and gives answers in its own terms.

`specs` reads `--model` and opens a `base.Model`: one of `hugging_face` (found by `hub`),
`function`, `command`, `server` (whose replies `completions` reads) and `sentiment`. `process` and
`time_limits` keep a model that hangs or crashes from ending the run.
"""
