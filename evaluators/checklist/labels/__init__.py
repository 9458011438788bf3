"""Reading what a model says as one of the suite's labels.

`answers` brings the many shapes of a function's or a program's output to one form, and
`chat_replies` finds the label in a chat model's words. `reader` turns either into a `Prediction`,
and refuses where it would have to guess. `names` says which spellings are one label.
"""
