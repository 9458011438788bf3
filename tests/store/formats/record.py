"""Record a store with the runtally on the PATH, and what that version prints of it.

Usage: record.py FORMAT-VERSION.db, as in 5-0.2.0.db. Run it in a folder that has only copies of the
evaluators' examples, in bundled/ud and bundled/rover. The store keeps its name and the host's.
"""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

store = Path(sys.argv[1])
SUITE = """labels: ["negative", "neutral", "positive"]
tests: [
  { id: "praise", template: "It was {w}.", fill: { w: ["great", "fine"] }, label: "positive" }
  { id: "typos", capability: "robustness", data: ["A lovely day."], perturb: "typos" }
]"""
# Only what the store holds is kept. Intervals, p-values and verdicts are worked out on each
# reading, and a later version may do that better.
KEPT = {
    "show": "run uuid evaluator status label note baseline started_at finished_at done total error "
    "signature settings options provenance systems inputs groups metrics tallies",
    "cases": "system group case name tags status steps seconds severity message detail logs",
    "ties": "document line start end text queue readings reference decisions",
    "diff": "summary",
}


def runtally(*words, **options):
    command = ["runtally", "--db", str(store), *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def printed(*words):
    return [json.loads(line) for line in runtally(*words, "--json").splitlines()]


def stored_part(words):
    kept = KEPT[words[0]].split()
    return [{key: each[key] for key in kept if key in each} for each in printed(*words)]


def interrupt_a_run():
    Path("long.nal").write_text("<a --> b>.\n''expect-cycle(900000000, 1): OUT <b --> c>.")
    command = ["runtally", "--db", store, "run", "nal", "1.0.nal", "long.nal", "--jobs", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while printed("runs")[0][0]["status"] != "running" or not printed("runs")[0][0]["done"]:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)


Path("1.0.nal").write_text("<a --> b>.\n<b --> c>.\n''expect-cycle(9, 1): OUT <a --> c>.")
runtally("run", "nal", "1.0.nal", "--label", "первый", "--note", "a note")
interrupt_a_run()
ud = Path("bundled", "ud")
runtally("run", "ud", "--gold", ud / "gold", ud / "careful", ud / "hasty")
asked = [["diff", 3]]
if "rover" in runtally("--help"):
    names = ("textes", "lexique", "regles", "neuronal")
    runtally("run", "rover", *(Path("bundled", "rover", name) for name in names))
    choice = printed("ties", 4)[0] | {"choose": 1, "note": "a street"}
    runtally("ties", 4, "--apply", "-", "--by", "first", input=json.dumps(choice))
    runtally("rescore", 4)
    Path("suite.hjson").write_text(SUITE)
    Path("cheerful.py").write_text("def predict(texts): return [0.9] * len(texts)")
    models = ["--model", "vader", "py:cheerful:predict", "--revision", 1]
    runtally("run", "checklist", "suite.hjson", *models)
    runtally("edit", 6, "--baseline")
    asked += [["ties", 4, "--queue", "decided"], ["ties", 4], ["diff", 4, 5], ["show", "baseline"]]
if "retry" in runtally("--help"):
    flaky = "def predict(texts): return [1 / (text not in open('down').read()) for text in texts]"
    Path("flaky.py").write_text(flaky)
    Path("down").write_text("It was fine.")
    runtally("run", "checklist", "suite.hjson", "--model", "py:flaky:predict")
    Path("down").write_text("")
    runtally("retry", 7)
    runtally("rm", 7)
for run in printed("runs")[0]:
    asked += [["show", run["run"]], ["cases", run["run"], "--logs"]]
lines = (json.dumps([words, stored_part(words)], ensure_ascii=False) + "\n" for words in asked)
store.with_suffix(".jsonl").write_text("".join(lines), encoding="utf-8")
