"""The kinds of model that can be tested. `specs` reads `--model`."""
