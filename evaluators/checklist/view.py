"""Showing one stored case in full."""

from collections.abc import Mapping
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from runtally.evaluators.checklist.items import example_scores, judged_from
from runtally.evaluators.checklist.judging.changes import mark_change, word_diff
from runtally.plugin import CaseView, Result
from runtally.plugin.display import grid, one_line, plain, status_text

# Of a long stretch that a variant leaves alone, this much is shown at each end.
_CONTEXT = 60


def render_case(view: CaseView) -> RenderableType:
    """Show why each system failed, and then the examples: the original, then the worst first."""
    detail, tags = view.case.detail, view.case.tags or {}
    inputs = [[example] if isinstance(example, str) else example for example in detail["inputs"]]
    varied = detail.get("varied", False)
    parts: list[RenderableType] = []
    for result in sorted(view.results, key=lambda result: result.status == "pass"):
        reason = f": {result.message}" if result.message else f" {result.status}"
        parts.append(status_text(result.status, "") + one_line(f"{result.system}{reason}"))
    parts.append(one_line(f"Expected: {detail.get('expects', 'the label')}"))
    answered = [result for result in view.results if result.detail]

    def rank(index: int) -> tuple[bool, float]:
        scores = (example_scores(result)[index] for result in answered)
        return not (varied and index == 0), min((s for s in scores if s is not None), default=2)

    for index in sorted(range(len(inputs)), key=rank):
        rows = grid(gap=1)
        heading = "original" if varied and not index else "variant" if varied else "example"
        for old, new in zip(inputs[0], inputs[index], strict=True):
            rows.add_row(
                Text(f"{heading:8}", "dim"), _changed(old, new) if varied and index else plain(new)
            )
            heading = ""
        if (label := detail.get("label")) is not None:
            rows.add_row(
                Text("label", "dim"), plain(label[index] if isinstance(label, list) else label)
            )
        for result in answered:
            rows.add_row("", _prediction(result, index))
            if reply := _reply(result, index):
                rows.add_row(Text("reply", "dim"), reply)
        parts += ["", rows]
    fillings = ", ".join(f"{name} = {value}" for name, value in tags.items())
    return Group(*parts, "", one_line(fillings, "dim"))


def _prediction(result: Result, index: int) -> Text:
    """Make the line for one system's prediction, with a sign of its verdict if that counts."""
    detail: Mapping[str, Any] = result.detail
    score = example_scores(result)[index]
    sign: Text | str = "  "
    if score is not None and index >= judged_from(result):
        sign = status_text("pass" if score > 0 else "fail", "")
    predicted = detail["predictions"][index]
    said = Text("not judged", "dim") if predicted is None else one_line(predicted, "bold")
    line = Text.assemble(sign, one_line(f"{result.system}: "), said)
    if "probabilities" in detail:
        shares = zip(detail["classes"], detail["probabilities"][index], strict=True)
        likeliest = sorted(shares, key=lambda share: -share[1])[:3]
        line += one_line("  " + ", ".join(f"{name} {p:.2f}" for name, p in likeliest if p), "dim")
    elif (confidence := detail.get("confidences", [None] * (index + 1))[index]) is not None:
        line += Text(f"  {confidence:.2f}", "dim")
    return line


def _reply(result: Result, index: int) -> Text:
    """Show a chat model's reply as it came, and the tokens that it took. Others have none."""
    reply, tokens = (
        result.detail.get(key, [None] * (index + 1))[index] for key in ("replies", "tokens")
    )
    used = f"  ({tokens[0]} tokens in, {tokens[1]} out)" if tokens else ""
    return plain(reply or "") + Text(used, "dim")


def _changed(original: str, variant: str) -> Text:
    """Show a variant as a word diff against its original."""
    line = Text()
    for kept, removed, added in word_diff(original, variant):
        if len(kept) > 3 * _CONTEXT:
            kept = f"{kept[:_CONTEXT]} … {kept[-_CONTEXT:]}"
        removed, added = mark_change(removed, added)
        line += Text.assemble(plain(kept), plain(removed, "red"), plain(added, "bold green"))
    return line
