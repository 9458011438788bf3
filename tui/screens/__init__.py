"""The app's screens, one to a module.

Each extends a class of `base`, reads the store in `reload`, and opens the next screen with `open`.
The main path is `runs`, then the tabs in `run/`, then `case` and `logs`. `dialogs` has the small
modal screens.
"""
