"""What making cases needs to know of languages other than English."""

import re

from runtally.plugin import InputError

# Chinese characters, kana, Thai, Lao, Burmese and Khmer: no space marks where their words end.
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff"
# A character that would make the word beside it a part of a longer one.
JOINING = rf"[^\W{UNSPACED}]"

_UNSPACED = re.compile(f"[{UNSPACED}]")
_CHINESE_OR_JAPANESE = re.compile(r"[\u3005\u3040-\u30ff\u3400-\u9fff]")
_FEMININE_ENDINGS = ((r"(?<=[оеё]в|[иы]н)$", "а"), (r"(?<=[сц]к)[ио]й$", "ая"))


class NotInLanguage(list[str]):
    """Stands for a bundled lexicon that has no words in the suite's language."""

    def __init__(self, language: str) -> None:
        super().__init__()
        self.language = language

    def fault(self, name: str) -> InputError:
        """Make the error for a test that needs this lexicon, which is called `name`."""
        return InputError(
            f"there is no lexicon '{name}' for the language '{self.language}'",
            hint=f'Give your own, as in lexicons: {{ {name}: ["...", "..."] }}.',
        )


def base_language(tag: str) -> str:
    """Return a language's code without its region or script: `zh` for `zh-Hans`."""
    return re.split("[-_]", tag.strip().lower())[0]


def is_unspaced(character: str) -> bool:
    """Tell whether a character is of a script that has no spaces between words."""
    return bool(_UNSPACED.match(character))


def full_stop(text: str) -> str:
    """Return the sign that ends a sentence in this text's script."""
    return "。" if _CHINESE_OR_JAPANESE.search(text[-8:]) else "."


def feminine_surname(surname: str) -> str:
    """Give a Russian surname its feminine form. Any other is returned as it is."""
    for ending, feminine in _FEMININE_ENDINGS:
        surname = re.sub(ending, feminine, surname)
    return surname
