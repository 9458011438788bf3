"""Reading the counts of some outputs, on the cases that they share, for the statistics.

One query joins the outputs' results by key, and merges the cases that are alike in all their
counts, groups and tags. A million pass/fail cases so become a few dozen rows.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa

from runtally.analysis.duckdb.results import literal
from runtally.analysis.duckdb.session import Session, scan
from runtally.analysis.statistics.samples import Block, Integers, Numbers, Sample, Tag, merge_alike
from runtally.records.cases import NO_GROUP
from runtally.records.diffs import Source
from runtally.records.errors import InputError, suggest
from runtally.records.metrics import BY_CASE
from runtally.records.runs import Run

Output = Sequence[Source]


class SampleReader:
    """Reads samples from the runs of one store.

    Args:
        session: Where the queries run.
        unit: The tags to take as drawn by chance, or just `case`. By default, those that the
            evaluator says hold cases together.
    """

    def __init__(self, session: Session, unit: Sequence[str] = ()) -> None:
        if BY_CASE in unit and len(set(unit)) > 1:
            raise InputError(f"--unit {BY_CASE} excludes any tag", hint="Give one or the other.")
        self._session, self._unit = session, unit
        self._divided: dict[str, bool] = {}

    def check_unit(self, runs: Sequence[Run]) -> None:
        """Raise `InputError` if a tag that was named as the unit is in none of these runs."""
        for tag in set(self._unit) - {BY_CASE}:
            if tag not in (known := self._session.frugally(lambda: self._tags_of(runs))):
                hint = suggest(tag, [BY_CASE, *known])
                raise InputError(f"no case has the tag '{tag}', so it is no unit", hint=hint)

    def read(
        self, outputs: Sequence[Output], names: Sequence[str], *, all_tags: bool = False
    ) -> Sample:
        """Read the cases that every output measured, with the same content and rules.

        Args:
            outputs: The outputs, in the order that the sample is to have.
            names: The counts to read. One that a run does not have is 0.
            all_tags: Read every tag, and not only those that hold cases together.

        Raises:
            StoreError: If the results cannot be read.
        """
        return self._session.frugally(lambda: self._read(outputs, names, all_tags))

    def _read(self, outputs: Sequence[Output], names: Sequence[str], all_tags: bool) -> Sample:
        runs = list({s.run.name: s.run for output in outputs for s in output}.values())
        known, groups = self._tags_of(runs), list(dict.fromkeys(g for r in runs for g in r.groups))
        held = {tag: self._groups_held_by(tag, runs) for tag in known}
        tags = {tag: is_list for tag, is_list in known.items() if all_tags or held[tag]}
        divided = any(map(self._is_divided, runs))
        sql = self._query(outputs, names, tags, divided)
        table = self._session.interruptibly(lambda: self._session.duck.sql(sql).to_arrow_table())
        columns = {name: table[name].combine_chunks() for name in table.column_names}

        counts = np.empty((len(outputs), table.num_rows, len(names)))
        for output, count in np.ndindex(len(outputs), len(names)):
            counts[output, :, count] = _numbers(columns[f"count_{output}_{count}"])
        read = {tag: _tag(columns[f"tag_{number}"]) for number, tag in enumerate(tags)}
        own_group = _tag(columns["grp_0"])
        return Sample(
            names,
            columns["times"].to_numpy(),
            counts,
            _blocks(columns, counts, groups),
            read,
            merge_alike({t: _within(read[t], own_group, held[t]) for t in tags if held[t]}),
            is_unit_chosen=bool(self._unit),
        )

    def _tags_of(self, runs: Sequence[Run]) -> dict[str, bool]:
        """Each tag of any of the runs, and whether it holds lists in any."""
        files = [self._session.results_file(run) for run in runs]
        return {tag: any(f.tags.get(tag) for f in files) for file in files for tag in file.tags}

    def _groups_held_by(self, tag: str, runs: Sequence[Run]) -> set[str]:
        """The groups in which a tag's values are the units."""
        return {
            group
            for run in runs
            for group in (NO_GROUP, *run.groups)
            if (tag in self._unit if self._unit else run.holds_together(tag, group))
        }

    def _is_divided(self, run: Run) -> bool:
        """Whether any result's counts are divided among groups, which is slower to read."""
        if run.name not in self._divided:
            file = scan(self._session.results_file(run).path)
            found = self._session.rows(f"SELECT 1 FROM {file} WHERE groups IS NOT NULL LIMIT 1")
            self._divided[run.name] = bool(found)
        return self._divided[run.name]

    def _query(
        self,
        outputs: Sequence[Output],
        names: Sequence[str],
        tags: Mapping[str, bool],
        divided: bool,
    ) -> str:
        # Keys are unique within a run, and the runs of one output have different groups.
        key = "key || chr(0) || grp" if max(map(len, outputs)) > 1 else "key"
        columns, tables, is_paired = [], [], len(outputs) > 1
        for n, output in enumerate(outputs):
            columns += [f"o{n}.grp AS grp_{n}"]
            columns += [f"o{n}.count_{c} AS count_{n}_{c}" for c in range(len(names))]
            columns += [f"o{n}.groups AS groups_{n}, o{n}.shares AS shares_{n}"] * divided
            selects = " UNION ALL ".join(
                self._select(one, key, names, tags) + (_if_answered(one) if is_paired else "")
                for one in output
            )
            same = f"ON o0.key = o{n}.key AND NOT edited(o0, o{n})" if n else ""
            tables.append(f"({selects}) AS o{n} {same}")
        # An older run may lack a tag that a newer one has. Systems of one run share their tags.
        newest = {tuple(s.run.name for s in output): n for n, output in enumerate(outputs)}
        for number in range(len(tags)):
            choices = ", ".join(f"o{n}.tag_{number}" for n in sorted(newest.values(), reverse=True))
            columns.append(f"coalesce({choices}) AS tag_{number}")
        # The order is fixed, because that of a sum decides its last bit.
        return f"""
            SELECT {", ".join(columns)}, count(*) AS times, min(o0.position) AS first
            FROM {" JOIN ".join(tables)}
            GROUP BY ALL ORDER BY first, grp_0"""

    def _select(
        self, source: Source, key: str, names: Sequence[str], tags: Mapping[str, bool]
    ) -> str:
        """Write SQL for a source's measured results, with the columns that all sources have."""
        file, own = self._session.results_file(source.run), list(source.run.layout.counts)
        places = [own.index(n) if n in own and n not in source.zeroed else None for n in names]
        columns = [
            f"{'0' if place is None else f'count_{place}'}::double AS count_{number}"
            for number, place in enumerate(places)
        ]
        share = ", ".join("0::double" if place is None else f"s[{place + 1}]" for place in places)
        for number, (tag, is_list) in enumerate(tags.items()):
            column = f"tag_{list(file.tags).index(tag)}" if tag in file.tags else "NULL"
            if is_list and not file.tags.get(tag, True):
                column = file.tag_values(tag)
            columns.append(f"{column}::text{'[]' * is_list} AS tag_{number}")
        groups = ", ".join(map(literal, source.groups or ()))
        is_wanted = "true" if source.groups is None else f"list_contains([{groups}]::text[], grp)"
        return f"""
            SELECT {key} AS key, position, fingerprint, rule, status, grp, groups,
                [[{share}] FOR s IN group_counts] AS shares, {", ".join(columns)}
            FROM {self._session.results_of(source.run, source.system)}
            WHERE measured AND {is_wanted}"""


def _if_answered(source: Source) -> str:
    """Write the conditions that drop the errors and the whole groups which a rate leaves out.

    The join then drops them for every output. Otherwise a model that could not take a test would
    beat one that took it and failed.
    """
    metric = source.run.layout.main_metric
    if not metric.omits_errors:
        return ""
    groups = ", ".join(map(literal, sorted(source.run.unjudged_groups(source.system, metric))))
    return f" AND status != 'error' AND NOT list_contains([{groups}]::text[], grp)"


def _numbers(column: pa.Array) -> Numbers:
    """Convert a column of counts. One that was not measured becomes NaN."""
    return np.asarray(column.to_numpy(zero_copy_only=False))


def _tag(column: pa.Array) -> Tag:
    """Number the values in a column of texts, or of lists of texts."""
    rows = np.arange(len(column))
    if pa.types.is_list(column.type):
        rows, column = column.value_parent_indices().to_numpy(), column.flatten()
    coded = column.dictionary_encode()
    known = ~np.isnan(codes := coded.indices.to_numpy(zero_copy_only=False))
    return Tag.of(rows[known], codes[known].astype(np.int64), coded.dictionary.to_pylist())


def _within(tag: Tag, own_group: Tag, groups: Collection[str]) -> Tag:
    """Keep a tag only on the rows whose own group is among `groups`."""
    is_wanted = np.array([name in groups for name in own_group.values], dtype=bool)
    kept = is_wanted[own_group.codes[tag.rows]]
    return Tag(tag.rows[kept], tag.codes[kept], tag.values)


def _blocks(
    columns: Mapping[str, pa.Array], counts: Numbers, groups: Sequence[str]
) -> dict[str, Block]:
    """Gather what each row gives to each group.

    If a case feeds a group for one output alone, as with a label that only it gives, the case
    counts 0 there for the others.
    """
    fed: dict[str, list[tuple[int, Integers, Numbers]]] = {group: [] for group in groups}
    for output, own in enumerate(counts):
        rows, names = np.arange(len(own)), columns[f"grp_{output}"]
        if (among := columns.get(f"groups_{output}")) is not None:
            whole = np.flatnonzero(among.is_null().to_numpy(zero_copy_only=False))
            shares = _numbers(columns[f"shares_{output}"].flatten().flatten())
            rows = np.concatenate([whole, among.value_parent_indices().to_numpy()])
            own = np.concatenate([own[whole], shares.reshape(-1, own.shape[1])])
            names = pa.concat_arrays([names.take(whole), among.flatten()])
        for group, places in _tag(names).rows_by_value().items():
            fed.get(group, []).append((output, rows[places], own[places]))
    blocks = {}
    for group, parts in fed.items():
        if parts:
            rows = np.unique(np.concatenate([own_rows for _, own_rows, _ in parts]))
            gathered = np.zeros((len(counts), len(rows), counts.shape[2]))
            for output, own_rows, own in parts:
                gathered[output, np.searchsorted(rows, own_rows)] = own
            blocks[group] = Block(rows, gathered)
    return blocks
