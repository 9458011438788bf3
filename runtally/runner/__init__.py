"""Turning a request into a recorded run."""
