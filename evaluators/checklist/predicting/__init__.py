"""Getting a prediction for each example, from a model or from a file.

`predictor` looks examples up in the `cache`, and hands the rest to `requests`, which puts them to
the model in batches, here or on a worker of the `cluster`. The answers come back as `Prediction`s
in the suite's labels. Predictions that were made elsewhere are read by `files`, by position,
and by `tables`, by id.
"""
