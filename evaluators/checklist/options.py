"""The options of a run and of the tools. Help and forms import this, so it stays light."""

import os
from pathlib import Path

from runtally.plugin.options import Option

BUNDLED = Path(__file__).parent / "bundled"
BUNDLED_SUITES = sorted(path.stem for path in BUNDLED.glob("*.hjson"))
PREDICTION_FORMATS = (
    "pred_and_softmax",
    "pred_only",
    "softmax",
    "binary_conf",
    "pred_and_conf",
    "by_id",
)
RELATIONS = ("synonyms", "antonyms", "hypernyms", "hyponyms", "related")


def _is_suite(word: str) -> bool:
    """Tell whether a word on the command line is a suite, and not another option's value."""
    return word in BUNDLED_SUITES or (not word.endswith(".txt") and os.access(word, os.F_OK))


SUITE = Option(
    "suite",
    "An .hjson or .py suite, a frozen folder, a labelled CSV, TSV, JSONL or Parquet file, or one"
    f" of {', '.join(BUNDLED_SUITES)}.",
    positional=True,
    required=True,
    pickable=True,
    claims=_is_suite,
)
MASK_MODEL = Option("mask_model", "The masked language model. Default: RoBERTa.", metavar="NAME")
WORDNET = Option("wordnet", "WordNet's folder. Default: the system's.", metavar="DIR")
ONLY = Option(
    "only",
    "Only the tests with this id, capability or type.",
    many=True,
    pickable=True,
    metavar="NAME",
)
DATA_OPTIONS = (
    Option(
        "labels", "Names for a frozen suite's or a data file's labels.", many=True, metavar="NAME"
    ),
    Option("columns", "A data file's one or two columns of input.", many=True, metavar="NAME"),
    Option("label_column", "A data file's column of labels.", metavar="NAME"),
    Option("encoding", "A data file's encoding, such as cp1252. Default: Unicode.", metavar="NAME"),
)
SUITE_OPTIONS = (
    ONLY,
    Option("seed", "For sampling and perturbing. Default: the suite's.", "integer", metavar="N"),
    *DATA_OPTIONS,
    Option("split_by", "Make a test of each value in a data file's column.", metavar="COLUMN"),
    MASK_MODEL,
    WORDNET,
)
# These are keys of an entry under `models` too.
MODEL_OPTIONS = (
    Option("label_map", "Which suite label a model's label is.", many=True, metavar="THEIRS=OURS"),
    Option("no_neutral_band", "Let a binary sentiment model never say neutral.", "flag"),
    Option("revision", "Declare a py:, cmd: or openai: model's version, to cache its answers."),
    Option(
        "batch_size", "Examples at once, for hf: and py:.", "integer", positive=True, metavar="N"
    ),
    Option("device", "Where hf: runs, such as cuda. Default: cpu."),
    Option(
        "timeout",
        "Seconds that a model may take for one request.",
        "number",
        default=60,
        positive=True,
        metavar="S",
    ),
    Option("base_url", "The openai: server. Default: $OPENAI_BASE_URL.", metavar="URL"),
    Option("key_variable", "The variable with its key. Default: OPENAI_API_KEY.", metavar="NAME"),
    Option("prompt", "Its prompt, with {text}, {text1} {text2}, or {passage} {question}."),
    Option("free_text", "Let it answer in its own words, not by a JSON schema.", "flag"),
    Option("max_tokens", "Its longest answer.", "integer", default=64, positive=True, metavar="N"),
    Option(
        "concurrency", "Its requests at once.", "integer", default=4, positive=True, metavar="N"
    ),
    Option("retries", "How often it is asked again.", "integer", default=3, metavar="N"),
)
RUN_OPTIONS = (
    SUITE,
    Option(
        "model",
        "hf:NAME, py:MODULE:FUNCTION, cmd:COMMAND, openai:MODEL, vader, textblob, or a name from"
        " runtally.hjson, also as NAME@REV. NAME=SPEC names one.",
        section="models",
        many=True,
        pickable=True,
        metavar="SPEC",
    ),
    Option(
        "predictions",
        "Tables by id, or files with a line for each example.",
        many=True,
        metavar="FILE",
    ),
    Option(
        "prediction_format",
        f"One for all files, or one for each: {', '.join(PREDICTION_FORMATS)}.",
        many=True,
        choices=PREDICTION_FORMATS,
        metavar="F",
    ),
    Option("samples", "At most N cases of each test.", "integer", positive=True, metavar="N"),
    *SUITE_OPTIONS,
    *MODEL_OPTIONS,
)
NEW_OPTIONS = (
    Option("data", "A labelled CSV, TSV, JSONL or Parquet file.", positional=True, required=True),
    Option("out", "The suite to write. Default: DATA's name with .hjson.", metavar="FILE"),
    Option("language", "The texts' language, such as de or zh.", default="en", metavar="CODE"),
    Option("force", "Replace a suite that is there.", "flag"),
    *DATA_OPTIONS,
)
FREEZE_OPTIONS = (
    SUITE,
    Option("out", "The folder to write.", required=True, metavar="DIR"),
    Option(
        "format",
        "Also write the examples with ids, or as that benchmark has them.",
        choices=("ids", "qqp", "squad"),
    ),
    Option("force", "Replace files that are there, except inputs.", "flag"),
    *SUITE_OPTIONS,
)
SUGGEST_OPTIONS = (
    Option(
        "template", "A sentence with {mask}, or with --word in it.", positional=True, required=True
    ),
    Option("word", "Find words that could replace this one."),
    Option("relation", "With --word: only WordNet's, where they fit.", choices=RELATIONS),
    Option("fill", "Values for a tag of the template.", many=True, metavar="TAG=A,B"),
    Option("top", "How many to list.", "integer", default=20, positive=True, metavar="N"),
    Option("save", "Add the words to this lexicon, a .txt file.", metavar="FILE"),
    MASK_MODEL,
    WORDNET,
)
