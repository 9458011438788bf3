"""The app's screens, one to a module.

Each extends a class of `base`, reads the store in `reload`, and opens the next screen with `open`.
The main path is `runs`, `run`, `cases`, `case`, `logs`. `dialogs` has the small modal screens.
"""
