"""Everything that an evaluator may import. The four built-in evaluators import nothing else.

An evaluator is an `Evaluator` that is registered in the entry-point group `runtally.evaluators`.
It turns its `Option`s into a `Plan`, whose `Task`s yield `Batch`es of `Result`s for the store.
Later it is handed what was stored, to show a case (`CaseView`) or rebuild items (`RunView`).

The names below are the interface and the records that cross it. The modules beside them are tools:

- `files/` reads and writes users' files, and `config` reads `runtally.hjson`;
- `commands` and `processes` find and run other programs, and `revisions` builds them;
- `display` makes Rich text and tables in which users' text stays text;
- `extras` says which optional package is missing.

docs/evaluators.md says which names are promised to stay.
"""

from runtally.plugin.interface import (
    Cluster,
    Context,
    DemoStory,
    Evaluator,
    Export,
    Plan,
    Review,
    Suggestion,
    Task,
    Tool,
    ToolOutput,
    lazy_function,
)
from runtally.plugin.options import Option, Options
from runtally.records.basis import COVERAGE, PROFILE, Basis, Coverage, comparable
from runtally.records.cases import (
    ALL,
    ID_TAG,
    NO_GROUP,
    UNKNOWN_CONTENT,
    Batch,
    Cache,
    Case,
    CasePairing,
    CaseView,
    Counts,
    Result,
    Status,
    Text,
    rule_record,
)
from runtally.records.decisions import Decision, DecisionLog
from runtally.records.digests import digest, short_digest
from runtally.records.errors import (
    Faults,
    InputError,
    RunFailed,
    faults_at,
    raise_together,
    suggest,
)
from runtally.records.items import BreakdownQuery, ItemChange, ItemChunk, ItemGrading, ItemTable
from runtally.records.metrics import Metric, Score, add_up, ratio, score
from runtally.records.retries import Retry
from runtally.records.run_view import RunView
from runtally.records.runs import GroupInfo, Input, Layout, Run, System
from runtally.records.search import fold

__all__ = [
    "ALL",
    "COVERAGE",
    "ID_TAG",
    "NO_GROUP",
    "PROFILE",
    "UNKNOWN_CONTENT",
    "Basis",
    "Batch",
    "BreakdownQuery",
    "Cache",
    "Case",
    "CasePairing",
    "CaseView",
    "Cluster",
    "Context",
    "Counts",
    "Coverage",
    "Decision",
    "DecisionLog",
    "DemoStory",
    "Evaluator",
    "Export",
    "Faults",
    "GroupInfo",
    "Input",
    "InputError",
    "ItemChange",
    "ItemChunk",
    "ItemGrading",
    "ItemTable",
    "Layout",
    "Metric",
    "Option",
    "Options",
    "Plan",
    "Result",
    "Retry",
    "Review",
    "Run",
    "RunFailed",
    "RunView",
    "Score",
    "Status",
    "Suggestion",
    "System",
    "Task",
    "Text",
    "Tool",
    "ToolOutput",
    "add_up",
    "comparable",
    "digest",
    "faults_at",
    "fold",
    "lazy_function",
    "raise_together",
    "ratio",
    "rule_record",
    "score",
    "short_digest",
    "suggest",
]
