"""Small BRAT corpora for tests. An entity is written `LABEL words`, or `LABEL start end`."""

import re
from pathlib import Path

from support import ROOT

DEMO = ROOT / "evaluators" / "rover" / "bundled"
DEMO_RUN = {
    "texts": DEMO / "textes",
    "systems": [DEMO / name for name in ("lexique", "regles", "neuronal")],
}


def save(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def ann(text, entities):
    lines = []
    for number, entity in enumerate(entities, 1):
        label, place = entity.split(" ", 1)
        if not place[0].isdigit():
            place = f"{text.index(place)} {text.index(place) + len(place)}"
        ranges = [map(int, piece.split()) for piece in place.split(";")]
        words = " ".join(text[start:end] for start, end in ranges).replace("\n", " ")
        lines.append(f"T{number}\t{label} {place}\t{words}\n")
    return "".join(lines)


def corpus(text, name="doc", **systems):
    """Options for a run. A system is a list of entities, a file's content, or None for no file."""
    save(f"texts/{name}.txt", text)
    for system, entities in systems.items():
        Path(system).mkdir(exist_ok=True)
        if entities is not None:
            content = ann(text, entities) if isinstance(entities, list) else entities
            save(f"{system}/{name}.ann", content)
    return {"texts": "texts", "systems": [name for name in systems if name != "gold"]}


def written(path):
    """The `LABEL start end` of each entity in a file."""
    return sorted(re.findall(r"^T\d+\t([^\t]+)\t", Path(path).read_bytes().decode(), re.M))


def words_in(path):
    rows = [line.split("\t") for line in Path(path).read_text(encoding="utf-8").splitlines()]
    return [f"{row[1].split()[0]} {row[2]}" for row in rows if row[0].startswith("T")]


def counts_of(run, system, name, group="all"):
    scores = (s for s in run.metrics if (s.system, s.name, s.group) == (system, name, group))
    return list(next(scores).counts.values())
