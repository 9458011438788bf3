"""Python uses the system's SQLite, and many clusters still have 3.26."""

import ast
import re

from support import ROOT

# What SQLite's SQL gained after 3.26, as far as a store might use it.
NEWER = re.compile(
    r"\b(RETURNING|NULLS (FIRST|LAST)|MATERIALIZED|STRICT|DROP COLUMN|VACUUM INTO|GENERATED ALWAYS"
    r"|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM|sqlite_schema)\b"
    r"|\b(FILTER |iif|unixepoch|concat|string_agg|octet_length|jsonb\w*)\(| ->>? '"
)


def test_the_store_uses_no_newer_sql():
    sources = [*ROOT.glob("store/**/*.py"), *ROOT.glob("migrations/*.py")]
    texts = [
        (f"{source.name}:{node.lineno}", node.value)
        for source in sources
        for node in ast.walk(ast.parse(source.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    assert any("SELECT" in text for _, text in texts)
    assert [(place, found[0]) for place, text in texts if (found := NEWER.search(text))] == []
