"""Matching a user's search words against text."""

import unicodedata


def fold(text: str) -> str:
    """Return the form in which text is searched: without case, and with its accents composed.

    A keyboard types `é` as one character, while a file may hold `e` and a combining accent.
    """
    return unicodedata.normalize("NFC", text.casefold())


def holds_words(text: str, search: str) -> bool:
    """True if every word of `search` occurs in `text`, once both are folded."""
    folded = fold(text)
    return all(word in folded for word in fold(search).split())
