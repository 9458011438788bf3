"""By default, a test gives what it gives in a new process, whichever tests ran before it."""

import json
import random
import sys

import pytest
from support import write

from runtally.evaluators.nal.suite.loading import BUNDLED

pytestmark = pytest.mark.slow

# ONA answers goals that it cannot reach with random operations.
BABBLES = "food! :|:\n" * 12 + "''outputMustContain('food! :|:')"
# Its reset keeps the volume, as OpenNARS's and ONA's do.
KEEPS_VOLUME = """import sys
loud = True
for line in map(str.strip, sys.stdin):
    if line.startswith("*volume="):
        loud = line != "*volume=0"
    elif line.startswith("'"):
        print(line, flush=True)
    elif line.isdigit() and loud:
        print("OUT: a.")
"""


def play(bench, scripts, order, **options):
    """Run the scripts in the given order, and return all that is known of each but its time."""
    folder = "-".join(order)
    for place, name in enumerate(order):
        write(f"{folder}/t{place}_{name}.nal", scripts[name])
    results = bench.cases(bench.run("nal", suite=folder, **options), logs=True)
    return {r.case.key.partition("_")[2]: (r.status, r.steps, r.detail, r.logs) for r in results}


def test_ona_gives_what_fresh_gives_in_shuffled_orders(bench, ona):
    # Together, these match more concepts than ONA may count without narrowing its attention.
    scripts = {name: (BUNDLED / f"{name}.nal").read_text() for name in ("1.2", "3.0", "6.17")}
    scripts |= {"babbles": BABBLES, "babbles.again": BABBLES}
    fresh = play(bench, scripts, list(scripts), fresh=True)
    assert "executed" in fresh["babbles"][-1]["stdout"]
    for seed in range(2):
        assert play(bench, scripts, random.Random(seed).sample(list(scripts), 5)) == fresh


def test_a_result_that_ona_s_kept_count_may_have_changed_is_not_kept(bench):
    program = """import sys
count = 0
for line in map(str.strip, sys.stdin):
    if line.startswith("//"):
        print("Comment:", line[2:], flush=True)
    elif line == "*stats":
        print("countConceptsMatchedTotal:", count)
    elif line.startswith("<"):
        count += 50
        print("Input:", line if count <= 80 else "")
"""
    entry = {"dialect": "ona", "command": [sys.executable, "-c", program]}
    write("runtally.hjson", json.dumps({"reasoners": {"counting": entry}}))
    scripts = dict.fromkeys("xyz", "<a --> b>.\n''expect-contains: IN <a --> b>.")
    assert [found[0] for found in play(bench, scripts, "xyz").values()] == ["pass"] * 3


def test_one_test_s_volume_does_not_reach_the_next(bench):
    command = [sys.executable, "-c", KEEPS_VOLUME]
    entry = {"command": command, "protocol": {"reset": ["*reset"]}}
    write("runtally.hjson", json.dumps({"reasoners": {"mine": entry}}))
    check = "''expect-cycle(1, 1): OUT a."
    found = play(bench, {"quiet": f"'''VOL 0\n{check}", "usual": check}, ["quiet", "usual"])
    assert (found["quiet"][0], found["usual"][0]) == ("fail", "pass")
