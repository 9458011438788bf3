"""The ways of voting. A module here is a choice of `--vote`, by its name.

To add one, write a module that sets `METHOD` to a subclass of `interface.VoteMethod`.
"""
