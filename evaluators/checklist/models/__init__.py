"""The kinds of model that can be tested. Each takes examples and gives answers in its own terms.

`specs` reads `--model` and opens a `base.Model`: one of `hugging_face` (found by `hub`),
`function`, `command`, `server` and `sentiment`. `process` and `time_limits` keep a model that hangs
or crashes from ending the run. For `server`, `chat_requests` says what is sent, `retries` when it
is sent again, and `completions` and `logprobs` read the reply.
"""
