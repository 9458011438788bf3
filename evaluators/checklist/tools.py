"""The commands `runtally checklist freeze` and `runtally checklist suggest`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from runtally.evaluators.checklist.generation.lexicons import read_lexicon, suite_lexicons
from runtally.evaluators.checklist.generation.masks import MaskModel, default_model
from runtally.evaluators.checklist.generation.perturb.surface import whole_word_pattern
from runtally.evaluators.checklist.generation.sampling import SeededRandom
from runtally.evaluators.checklist.generation.templates import MaskedSentences, Template
from runtally.evaluators.checklist.generation.wordnet import WordNet
from runtally.evaluators.checklist.suite import frozen
from runtally.evaluators.checklist.suite.loading import load_suite, select_tests
from runtally.plugin import Context, InputError, Options, ToolOutput
from runtally.plugin.display import counted, one_line, plain, table
from runtally.plugin.files.outputs import refuse_standard_output, write_files

_CONTEXTS = 10


def freeze(options: Options, context: Context) -> ToolOutput:
    """Write the chosen tests to a folder, with every case spelt out."""
    suite, _ = load_suite(options, context)
    suite = replace(suite, tests=select_tests(suite.tests, options["only"]))
    refuse_standard_output(options["out"], "a frozen suite")
    out = context.path(options["out"])
    made = frozen.freeze(suite, out, force=options["force"], form=options["format"])
    summary = (
        f"Wrote {counted(made['tests'], 'test')}, {counted(made['cases'], 'case')} and"
        f" {counted(made['examples'], 'example')} to {out}.\nScore examples.txt line by line, then:"
        " runtally run checklist FOLDER --predictions FILE"
    )
    return ToolOutput(plain(summary), made, suite.warnings)


def suggest(options: Options, context: Context) -> ToolOutput:
    """List the words that fit a gap in a sentence, and with `--save` add them to a lexicon."""
    word, relation, top = options["word"], options["relation"], options["top"]
    if relation and not word:
        raise InputError("--relation needs --word")
    if options["save"]:
        check_lexicon(context.path(options["save"]))
    masked = _masked_sentences(options, context)
    related = (
        WordNet(options["wordnet"], context.folder).related(word, relation) if relation else []
    )
    if relation and not related:
        hint = "It knows dictionary forms only, such as 'enjoy' and not 'enjoyed'."
        raise InputError(f"WordNet has no {relation} for '{word}'", hint=hint)
    model = MaskModel(options["mask_model"] or default_model("en"), context.folder)
    if relation:
        fitting = model.fitting(masked.sentences[:_CONTEXTS], word, related)
        found: list[tuple[tuple[str, ...], float]] = [((other,), score) for other, score in fitting]
    else:
        found = [scored for scored in model.fill(masked, top + 1) if scored[0] != (word,)]
    rows: list[dict[str, Any]] = [
        {"words": list(words), "score": score} for words, score in found[:top]
    ]
    listing = table("Words", "Logit", right=[1])
    for row in rows:
        listing.add_row(one_line(" … ".join(row["words"])), f"{row['score']:.1f}")
    if options["save"]:
        if len(masked.articles) > 1:
            raise InputError("a lexicon holds single words", hint="Use one {mask} with --save.")
        save_words(context.path(options["save"]), [row["words"][0] for row in rows])
    return ToolOutput(listing if rows else "No word fits there.\n", rows)


def save_words(path: Path, words: list[str]) -> int:
    """Add words to the end of a lexicon file, and return how many of them were new."""
    check_lexicon(path)
    known = read_lexicon(path, []) if path.exists() else []
    new = [word for word in dict.fromkeys(words) if word not in known]
    write_files({path.resolve(): "".join(f"{word}\n" for word in (*known, *new)).encode()})
    return len(new)


def check_lexicon(path: Path) -> None:
    """Raise `InputError` unless words can be saved under this name."""
    if path.suffix != ".txt":
        hint = "A suite finds lexicons/NAME.txt beside it, as {NAME}."
        raise InputError("words are saved to a .txt file", where=path, hint=hint)


def _masked_sentences(options: Options, context: Context) -> MaskedSentences:
    """Make sample sentences from the template, with a gap at its mask or in place of `--word`."""
    text, word = options["template"], options["word"]
    if word and "mask}" not in text:
        text = re.sub(whole_word_pattern(word), "{mask}", text, count=1)
    fill = {}
    for entry in options["fill"]:
        name, _, values = entry.partition("=")
        fill[name] = [value.strip() for value in values.split(",") if value.strip()]

    template = Template(text, suite_lexicons(fill, "en", context.folder, []))
    masks = [number for number, values in enumerate(template.values) if not values]
    if not masks:
        raise InputError(f"the sentence has no {f'word {word!r}' if word else '{mask}'}")
    masked = template.masked(SeededRandom(), masks[0])
    if word and len(masked.articles) > 1:
        raise InputError("--word takes one gap")
    return masked
