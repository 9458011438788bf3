"""Words, as the editor steps over them and proposals compare them."""

import re

# Scripts written without spaces, in which each character counts as a word.
_UNSPACED = r"\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Accents, and the vowel signs of Hebrew, Arabic and the Indic scripts, which \w leaves out.
_MARKS = r"\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
WORD = re.compile(rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])+|[^\s\ufeff]")
