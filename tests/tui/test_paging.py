"""Lists that are longer than the pages that a table keeps."""

import re

import pytest
from support import spelling_files
from support.app import drive

pytestmark = pytest.mark.slow

CASES = 450


@pytest.mark.parametrize("height", [24, 200])
def test_every_row_is_shown_in_order_and_moving_within_view_reads_nothing(
    bench, monkeypatch, height
):
    gold = {f"word{n:03}": "nouns cat" for n in range(CASES)}
    bench.run("spelling", **spelling_files(gold, one={}))
    reads, read = [], bench.results_at
    monkeypatch.setattr(bench, "results_at", lambda *given: reads.append(given) or read(*given))

    def in_view(user):
        return [int(n) for n in re.findall(r"^..word(\d+)", user.text, re.MULTILINE)]

    async def journey(user):
        await user.sees("finished")
        await user.press("enter")
        await user.sees("[Scores]")
        await user.press("enter")
        await user.sees("word000")
        seen = set()
        while CASES - 1 not in seen:
            rows = in_view(user)
            assert rows == list(range(rows[0], rows[0] + height - 5))
            seen.update(rows)
            await user.press("pagedown")
        assert seen == set(range(CASES))
        await user.press("g")
        await user.sees("›word000")
        reads.clear()
        await user.press("j", "j")
        await user.sees("›word002")
        assert reads == []

    drive(bench, journey, size=(120, height))
