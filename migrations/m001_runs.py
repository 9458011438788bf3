"""Runs, their table of systems x cases, and the texts that they keep. See docs/store.md."""

from sqlite_utils import Database

SCHEMA = """
PRAGMA application_id = 0x52544C59;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    evaluator TEXT NOT NULL,
    status TEXT NOT NULL,
    label TEXT NOT NULL,
    note TEXT NOT NULL,
    started_at TEXT NOT NULL,
    finished_at TEXT,
    seen_at TEXT NOT NULL,
    seen_on TEXT NOT NULL,
    done INTEGER NOT NULL,
    total INTEGER,
    error TEXT NOT NULL,
    warnings TEXT NOT NULL,
    options TEXT NOT NULL,
    signature TEXT NOT NULL,
    settings TEXT NOT NULL,
    count_names TEXT NOT NULL,
    metrics TEXT NOT NULL,
    headline TEXT NOT NULL,
    host TEXT NOT NULL,
    folder TEXT NOT NULL,
    config TEXT,
    jobs INTEGER NOT NULL,
    git_commit TEXT,
    git_dirty INTEGER,
    versions TEXT NOT NULL
);

CREATE TABLE inputs (
    run_id INTEGER NOT NULL REFERENCES runs (id),
    path TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (run_id, path)
) WITHOUT ROWID;

CREATE TABLE systems (
    run_id INTEGER NOT NULL REFERENCES runs (id),
    system INTEGER NOT NULL,
    name TEXT NOT NULL,
    info TEXT NOT NULL,
    PRIMARY KEY (run_id, system)
) WITHOUT ROWID;

CREATE TABLE cases (
    run_id INTEGER NOT NULL REFERENCES runs (id),
    position INTEGER NOT NULL,
    key TEXT NOT NULL,
    grp TEXT NOT NULL,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    tags TEXT,
    detail TEXT,
    PRIMARY KEY (run_id, position),
    UNIQUE (run_id, key)
) WITHOUT ROWID;

CREATE TABLE results (
    run_id INTEGER NOT NULL REFERENCES runs (id),
    position INTEGER NOT NULL,
    system INTEGER NOT NULL,
    status TEXT NOT NULL,
    counts TEXT,
    group_counts TEXT,
    steps TEXT,
    seconds REAL,
    message TEXT NOT NULL,
    detail TEXT,
    logs TEXT,
    answer TEXT NOT NULL,
    PRIMARY KEY (run_id, position, system)
) WITHOUT ROWID;

CREATE TABLE tallies (
    run_id INTEGER NOT NULL REFERENCES runs (id),
    system INTEGER NOT NULL,
    grp TEXT NOT NULL,
    first_position INTEGER NOT NULL,
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    errors INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    steps INTEGER,
    seconds REAL,
    counts TEXT NOT NULL
);
CREATE INDEX tallies_by_run ON tallies (run_id);

CREATE TABLE tasks (
    run_id INTEGER NOT NULL REFERENCES runs (id),
    key TEXT NOT NULL,
    batches INTEGER NOT NULL,
    finished INTEGER NOT NULL,
    PRIMARY KEY (run_id, key)
) WITHOUT ROWID;

CREATE TABLE records (
    run_id INTEGER NOT NULL REFERENCES runs (id),
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (run_id, name)
);

CREATE TABLE texts (
    sha256 TEXT NOT NULL,
    part INTEGER NOT NULL,
    zstd BLOB NOT NULL,
    PRIMARY KEY (sha256, part)
);

CREATE TABLE run_texts (
    run_id INTEGER NOT NULL REFERENCES runs (id),
    sha256 TEXT NOT NULL,
    PRIMARY KEY (run_id, sha256)
) WITHOUT ROWID;
CREATE INDEX run_texts_by_text ON run_texts (sha256);
"""


def m001_runs(db: Database) -> None:
    db.executescript(SCHEMA)
