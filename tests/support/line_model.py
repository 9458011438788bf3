"""A sentiment model that speaks JSON lines. Some words make it misbehave."""

import json
import sys
import time
from pathlib import Path

print("loading {weights}...", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    text = request["input"]
    with Path("asked.log").open("a") as log:
        print(text, file=log)
    if "crash" in text or Path("broken").exists():
        sys.exit("out of memory")
    if "hang" in text:
        time.sleep(600)
    if "chatter" in text:
        print(json.dumps({"label": "negative"}), flush=True)
    if text == "last of the first chunk" and "break-after" in sys.argv:
        Path("broken").touch()
    is_odd = "odd" in text or ("flaky" in text and Path("flaky").exists())
    answer = {"error": "too odd"} if is_odd else {"positive": 0.9 if "good" in text else 0.1}
    print(json.dumps({"id": request["id"]} | answer), flush=True)
