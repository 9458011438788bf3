"""The options of `runtally run rover`, and the tools under `runtally rover` with theirs."""

from dataclasses import replace
from pathlib import Path

from runtally.plugin import Option, Tool, lazy_function

_METHODS = Path(__file__).parent / "voting" / "methods"
_TEXTS = Option(
    "texts",
    "The folder of .txt files, or a CoNLL file whose tokens make the texts.",
    positional=True,
    required=True,
    metavar="TEXTS",
)
_SYSTEMS = Option(
    "systems",
    "CoNLL files, or folders of .ann (or .a1 and .a2, or .conll) files that are named as the texts"
    " are. NAME=PATH names one.",
    many=True,
    positional=True,
    required=True,
    metavar="SYSTEM",
)
_GOLD = Option("gold", "The gold annotations, in any form that a system's have.", metavar="PATH")
_VOTE = Option(
    "vote",
    "pooled also counts a string's votes elsewhere; crowd weighs many uneven annotators; region"
    " and char are plain pluralities; legacy is the Perl scripts' output.",
    choices=tuple(dict.fromkeys(["pooled", *sorted(p.stem for p in _METHODS.glob("[a-z]*.py"))])),
    default="pooled",
)
_DIVISOR = Option(
    "divisor",
    "For a legacy vote: a label needs voters / X votes. Default: 2.",
    "number",
    positive=True,
    metavar="X",
)
_TIES = Option(
    "ties",
    "first breaks an open tie by a fixed rule, though under pooled and crowd a tie with a low"
    " score still gives no entity. omit leaves every tied span out.",
    choices=("first", "omit"),
    default="first",
)
_MISSING = Option(
    "missing",
    "What a missing .ann means: no answer, that nothing was found, or that the text was not"
    " theirs to do.",
    choices=("abstain", "empty", "partial"),
    default="abstain",
)
_THRESHOLD = Option(
    "threshold",
    "How alike the texts of an approximate match must be.",
    "number",
    default=0.8,
    positive=True,
    metavar="T",
)
_FORCE = Option("force", "Replace files that are there, except inputs.", "flag", writes=True)
_OTHER_TEXTS = Option("texts", "The folder of .txt files, if they lie apart.", metavar="DIR")
_COLUMNS = (
    Option(
        "scheme",
        "The scheme of CoNLL tags. Default: recognised when reading, BIO when writing.",
        choices=("BIO", "IOB1", "BIOES", "IO"),
    ),
    Option(
        "column",
        "The column of tags to read. Default: the last, or both of GermEval's.",
        "integer",
        positive=True,
        metavar="N",
    ),
    Option("nested", "Read every column of entity tags, as layers of one annotation.", "flag"),
    Option(
        "token_column",
        "The column of tokens. Default: the first that is not their numbers.",
        "integer",
        positive=True,
        metavar="N",
    ),
)
_GOLD_COLUMN = Option(
    "gold_column",
    "The gold's column of tags, as --column is the systems'.",
    "integer",
    positive=True,
    metavar="N",
)

RUN_OPTIONS = (
    _TEXTS,
    _SYSTEMS,
    _GOLD,
    _VOTE,
    _DIVISOR,
    _TIES,
    Option(
        "voters",
        "The systems that vote. Default: all. Everyone is scored.",
        many=True,
        metavar="NAME",
    ),
    _MISSING,
    _THRESHOLD,
    Option("out", "Write the reference here, as BRAT.", metavar="DIR", writes=True),
    _FORCE,
    Option("keep_going", "Treat a system's bad file as missing, and go on.", "flag"),
    *_COLUMNS,
    _GOLD_COLUMN,
)

TOOLS = (
    Tool(
        "score",
        "Print BRATEval's table, with no vote.",
        lazy_function(f"{__package__}.tools:score"),
        [
            replace(_GOLD, required=True),
            _SYSTEMS,
            Option(
                "match",
                "How spans must match.",
                choices=("exact", "overlap", "approx"),
                default="exact",
            ),
            Option("ignore_labels", "Match spans whatever their labels.", "flag"),
            _THRESHOLD,
            _OTHER_TEXTS,
            _MISSING,
            *_COLUMNS,
            _GOLD_COLUMN,
        ],
    ),
    Tool(
        "agree",
        "Print the agreement between each pair of systems.",
        lazy_function(f"{__package__}.tools:agree"),
        [_TEXTS, _SYSTEMS, _MISSING, *_COLUMNS],
    ),
    Tool(
        "align",
        "Print one text's BIO tags by character, a column for each system.",
        lazy_function(f"{__package__}.tools:align"),
        [
            Option("text", "A .txt file.", positional=True, required=True),
            replace(_SYSTEMS, name="annotations", help="Its .ann files.", metavar="ANN"),
            replace(_VOTE, help="Add a column with this vote.", default=None),
            _DIVISOR,
            _TIES,
        ],
    ),
    Tool(
        "check",
        "List everything that is odd in BRAT files; exit 1 if anything is.",
        lazy_function(f"{__package__}.tools:check"),
        [_TEXTS, _SYSTEMS, *_COLUMNS],
    ),
    Tool(
        "convert",
        "Turn CoNLL columns into BRAT, or BRAT into CoNLL columns.",
        lazy_function(f"{__package__}.convert:convert"),
        [
            Option(
                "source",
                "A CoNLL file or a folder of them; or a BRAT folder.",
                positional=True,
                required=True,
            ),
            Option("out", "A folder, or one .conll file.", required=True, metavar="PATH"),
            Option("to", "Default: what the source is not.", choices=("brat", "conll")),
            replace(_OTHER_TEXTS, help="The texts that the tokens or offsets refer to."),
            *_COLUMNS,
            Option("words", "Write punctuation as tokens of its own.", "flag"),
            _FORCE,
        ],
    ),
)
