"""The tie panel of the rover evaluator."""
