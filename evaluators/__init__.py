"""The built-in evaluators. Each registers through an entry point, as an outside one would."""
