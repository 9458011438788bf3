"""Pairing the cases of two versions of a file, which may be renamed, reordered or edited.

Every query joins cases by key. So the cases of the earlier runs are given the keys and groups that
they have in the last run, and the queries need know nothing of it.
"""

from collections.abc import Sequence

from runtally.analysis.duckdb.session import Session, named_sql, scan
from runtally.records.cases import CasePairing
from runtally.records.runs import Run

# What two cases must share, tried in this order on those that are still unpaired. Ids are often
# mere numbers that shift, so one that comes with other content counts only after content does.
_LIKENESSES = (
    "own_id || chr(0) || fingerprint",
    "fingerprint",
    "own_id || chr(0) || content",
    "content",
    "own_id",
    "key",
)


def pair_versions(session: Session, runs: Sequence[Run]) -> None:
    """Make `session.results_of` name each run's cases as the last of `runs` does.

    A case that no later run has keeps its key, with `@RUN` after it if another case has that key.
    No name changes if the evaluator declares no `CasePairing`. Where the runs keep different
    counts, as those of two releases may, scores are told apart by the counts that all have.

    Raises:
        StoreError: If the results cannot be read.
    """
    session.renamed.clear()
    session.shared_counts = _shared_counts(runs)
    *earlier, last = {run.name: run for run in runs}.values()
    earlier = [run for run in earlier if run.layout.signature != last.layout.signature]
    if not (earlier and (pairing := last.pairing)):
        return
    groups = set(last.groups)
    earlier = [
        r for r in earlier if pairing.keys_shift or (groups - {*r.groups} and {*r.groups} - groups)
    ]

    def pair() -> None:
        _create_cases(session, "known_cases", last, pairing)
        for number, run in enumerate(reversed(earlier)):
            _pair_run(session, run, pairing, f"renamed_{number}")

    if earlier:
        session.frugally(pair)


def own_keys(session: Session, runs: Sequence[Run], key: str) -> dict[str, str | None]:
    """Find, by each run's name, its own key for the case that a diff of the runs calls `key`."""
    pair_versions(session, runs)
    keys: dict[str, str | None] = {run.name: key for run in runs}
    for name, table in session.renamed.items():
        found = session.rows(f"SELECT own_key FROM {table} WHERE key = ?", [key])
        keys[name] = found[0][0] if found else None
    return keys


def renamed_files(session: Session, runs: Sequence[Run]) -> list[tuple[str, str]]:
    """List the pairs of these runs' groups that are one file under two names, in both orders.

    Raises:
        StoreError: If the results cannot be read.
    """
    if not (pairing := runs[0].pairing):
        return []

    def find() -> list[tuple[str, str]]:
        files = scan(*(session.results_file(run).path for run in runs))
        session.rows(
            f"""CREATE OR REPLACE TABLE all_cases AS
                SELECT DISTINCT grp, {_content_columns(pairing)} FROM {files}"""
        )
        return session.rows(named_sql("renamed_groups").format(old="all_cases", new="all_cases"))

    return [(old, new) for old, new in session.frugally(find) if old != new]


def _shared_counts(runs: Sequence[Run]) -> list[str]:
    """List the counts that all of the runs keep and measured, or none if they keep the same."""
    if len({tuple(run.layout.counts) for run in runs}) == 1:
        return []
    shared = set.intersection(*(set(run.layout.counts) for run in runs))
    for run in runs:
        for tally in run.tallies:
            lacking = {n for n, c in zip(run.layout.counts, tally.counts, strict=True) if c is None}
            # A system that has no counts at all says nothing of which can be measured.
            shared -= lacking if len(lacking) < len(tally.counts) else set()
    return sorted(shared)


def _content_columns(pairing: CasePairing) -> str:
    return f"nullif(fingerprint, '') AS fingerprint, nullif({pairing.content}, '') AS content"


def _create_cases(session: Session, name: str, run: Run, pairing: CasePairing) -> None:
    """Create a table of a run's cases. What is not known of one is null, and so pairs nothing."""
    session.rows(
        f"""CREATE OR REPLACE TABLE {name} AS
            SELECT position, key, grp, own_id, {_content_columns(pairing)}
            FROM {scan(session.results_file(run).path)}
            QUALIFY system = min(system) OVER (PARTITION BY position)"""
    )


def _pair_run(session: Session, run: Run, pairing: CasePairing, table: str) -> None:
    """Pair a run's cases with `known_cases`, which then gains those that found no partner."""
    _create_cases(session, "earlier_cases", run, pairing)
    # Cases are paired only within a scope: a group, along with its other names.
    scopes: dict[str, str] = {}
    new_names: dict[str, str] = {}
    only_in = "{} WHERE grp NOT IN (SELECT DISTINCT grp FROM {})".format
    sql = named_sql("renamed_groups").format(
        old=only_in("earlier_cases", "known_cases"), new=only_in("known_cases", "earlier_cases")
    )
    for old, new in session.rows(sql):
        scope = scopes.get(old) or scopes.get(new) or new
        scopes |= {old: scope, new: scope}
        new_names.setdefault(old, new)
    session.rows("CREATE OR REPLACE TABLE partners (position BIGINT, key TEXT, grp TEXT)")
    for likeness in _LIKENESSES:
        sql = named_sql("pair_cases").format(likeness=likeness)
        parameters = {"groups": list(scopes), "scopes": list(scopes.values())}
        session.rows(sql, parameters | {"by_key": likeness == "key"})
    renames = {"old": list(new_names), "new": list(new_names.values()), "run": run.name}
    session.rows(named_sql("rename_cases").format(table=table), renames)
    session.rows(
        f"""INSERT INTO known_cases BY NAME
            SELECT earlier.* REPLACE (named.key AS key, named.grp AS grp)
            FROM earlier_cases AS earlier JOIN {table} AS named USING (position)
            ANTI JOIN partners USING (position)"""
    )
    session.renamed[run.name] = table
