"""The per-trial shards, which are also the checkpoint.

A shard is an immutable parquet file named after the digest of its bytes, so any damage shows. Each row group is one
key's unbroken run of trials, and the footer lists them, so that a cell is read without the others.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sbl_experiments.experiments.statistics import Arrays
from sbl_experiments.experiments.tasks.base import Task
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import cannot_write, write_atomically
from sbl_experiments.support.fingerprint import digest

FORMAT_VERSION = 2
_SMALL_SHARD_BYTES = 200_000
_MERGE_COUNT = 200


class Run(NamedTuple):
    """Trials `start` to `stop` of one key."""

    key: str
    start: int
    stop: int
    table: pa.Table


class _Stored(NamedTuple):
    start: int
    stop: int
    shard: Path
    group: int


def trial_schema(task: Task) -> pa.Schema:
    """All the columns that a task may store. Those that a scenario does not use are null."""
    common = [("trial", pa.int64()), ("status", pa.string()), ("message", pa.string()), ("iterations", pa.int64())]
    scalars = [(name, pa.float64()) for name in ("cpu_s", *task.scalar_columns)]
    return pa.schema(common + scalars + [(name, pa.list_(pa.float64())) for name in task.list_columns])


def to_table(schema: pa.Schema, start: int, columns: Arrays, constants: Mapping[str, Any]) -> pa.Table:
    """A worker's columns as rows of `schema`, after columns that hold the `constants`."""
    count = len(columns["status"])
    columns = {"trial": np.arange(start, start + count), "iterations": np.zeros(count, int)} | columns
    # An error row's estimates are NaN whether or not a trial beside it had an answer to take their number from.
    unanswered = {
        name.replace("true", "estimate"): np.full(columns[name].shape, np.nan) for name in columns if "true" in name
    }
    columns = unanswered | columns
    arrays = {}
    for field in schema:
        values = columns.get(field.name)
        if values is None:
            arrays[field.name] = pa.nulls(count, field.type)
        elif values.ndim == 2:
            # Past one for each source, NaN is only the padding of the batch that the trial happened to be in.
            kept = ~np.isnan(values)
            kept[:, : len(unanswered.get(field.name, values).T)] = True
            offsets = np.append(0, kept.sum(axis=1).cumsum()).astype(np.int32)
            arrays[field.name] = pa.ListArray.from_arrays(offsets, pa.array(values[kept], pa.float64()))
        else:
            arrays[field.name] = pa.array(values, field.type)
    return with_constants(pa.table(arrays), constants)


def with_constants(table: pa.Table, constants: Mapping[str, Any]) -> pa.Table:
    """Put columns of one repeated value first."""
    repeated = {name: pa.repeat(np.nan if value is None else value, len(table)) for name, value in constants.items()}
    return pa.table(repeated | dict(zip(table.column_names, table.columns, strict=True)))


def answered(table: pa.Table) -> Arrays:
    """The numeric columns of the rows that are not errors; a list column becomes trials x length, padded with NaN.

    Lists that this scenario does not use are left out.
    """
    if pc.any(failed := pc.equal(table["status"], "error")).as_py():
        table = table.filter(pc.invert(failed))
    arrays = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_list(column.type):
            if column.null_count:
                continue
            values = np.concatenate([np.empty(0), *(chunk.flatten().to_numpy() for chunk in column.chunks)])
            lengths = pc.list_value_length(column).to_numpy()
            shape = len(table), lengths.max(initial=0)
            if len(values) < np.prod(shape):
                stored, values = values, np.full(shape, np.nan)
                values[np.arange(shape[1]) < lengths[:, None]] = stored
            arrays[name] = values.reshape(shape)
        elif not pa.types.is_string(column.type):
            arrays[name] = column.to_numpy()
    return arrays


class Store:
    """The shards under a result folder. Only the holder of the folder's lock may write."""

    def __init__(self, result_dir: Path) -> None:
        self.folder = result_dir / "trials"
        self.recipes: dict[str, Any] = {}
        self._small: list[Path] = []
        self._scan()

    def _scan(self) -> None:
        self.damaged: list[Path] = []
        self._runs: dict[str, list[_Stored]] = defaultdict(list)
        self._footers: dict[Path, pq.FileMetaData] = {}
        for shard in sorted(self.folder.glob("[!._]*.parquet")):
            try:
                content = shard.read_bytes()
            except FileNotFoundError:  # a run merged it just now
                continue
            if shard.name[:16] == digest(content):
                self._index(shard, content)
            else:
                self.damaged.append(shard)

    def keys(self) -> set[str]:
        """Those with any trial stored."""
        return {key for key, runs in self._runs.items() if runs}

    def missing(self, key: str, trials: int) -> tuple[tuple[int, int], ...]:
        """The ranges of trials below `trials` that are not stored."""
        gaps, reached = [], 0
        for start, stop in [*sorted(stored[:2] for stored in self._runs[key]), (trials, trials)]:
            if reached < min(start, trials):
                gaps.append((reached, min(start, trials)))
            reached = max(reached, stop)
        return tuple(gaps)

    def read(self, key: str, trials: int, schema: pa.Schema) -> pa.Table:
        """The stored trials below `trials`, in order and each once, even if a merge was cut short.

        A column that is newer than a shard is null there, which is all that format 1 needs.
        """
        try:
            return self._read(key, trials, schema)
        except FileNotFoundError:  # a run has merged its shards since they were listed
            self._scan()
            return self._read(key, trials, schema)

    def runs(self) -> Iterator[Run]:
        """All that is stored."""
        for key, places in self._runs.items():
            for stored in places:
                yield Run(key, stored.start, stored.stop, self._read_group(stored.shard, stored.group))

    def _read(self, key: str, trials: int, schema: pa.Schema) -> pa.Table:
        tables, reached = [schema.empty_table()], 0
        for start, stop, shard, group in sorted(self._runs[key]):
            first, last = max(start, reached), min(stop, trials)
            if first < last:
                rows = self._read_group(shard, group, schema.names).slice(first - start, last - first)
                tables.append(rows.replace_schema_metadata())
                reached = last
        return pa.concat_tables(tables, promote_options="default")

    def write(self, runs: list[Run]) -> None:
        """Add a shard. Many small ones are merged, so a long run does not leave thousands of files."""
        shard = self._write(runs)
        if shard.stat().st_size < _SMALL_SHARD_BYTES:
            self._small.append(shard)
        if len(self._small) >= _MERGE_COUNT:
            self.merge()

    def merge(self) -> None:
        """Join the small shards that this object wrote."""
        if len(self._small) > 1:
            self._rewrite(self._small, lambda run: [run])
        self._small = []

    def remove(self, keep: Callable[[Run], list[Run]]) -> int:
        """Replace every run by what `keep` returns of it; give the number of trials removed."""
        return sum(self._rewrite([shard], keep) for shard in list(self._footers))

    def clear_debris(self) -> None:
        """Set damaged shards aside under hidden names, and delete files that a killed run left half written."""
        for shard in self.damaged:
            shard.replace(shard.with_name(f".{shard.name}.damaged"))
        for part in [*self.folder.glob(".*.part"), *self.folder.parent.glob(".*.part")]:
            part.unlink()

    def _index(self, shard: Path, content: bytes) -> None:
        footer = pq.read_metadata(pa.BufferReader(content))
        about = json.loads(footer.metadata[b"sblx"])
        check_format(about["format_version"], shard)
        self._footers[shard] = footer
        self.recipes |= about["recipes"]
        for group, (key, start, stop) in enumerate(about["runs"]):
            self._runs[key].append(_Stored(start, stop, shard, group))

    def _read_group(self, shard: Path, group: int, columns: list[str] | None = None) -> pa.Table:
        with pq.ParquetFile(shard, metadata=self._footers[shard]) as file:
            return file.read_row_group(group, columns, use_threads=False)

    def _write(self, runs: list[Run]) -> Path:
        about = {
            "format_version": FORMAT_VERSION,
            "runs": [run[:3] for run in runs],
            "recipes": {run.key: self.recipes[run.key] for run in runs},
        }
        schema = runs[0].table.schema.with_metadata({"sblx": json.dumps(about)})
        sink = pa.BufferOutputStream()
        text = [field.name for field in schema if pa.types.is_string(field.type)]
        with pq.ParquetWriter(sink, schema, use_dictionary=text, write_statistics=False) as writer:
            for run in runs:
                writer.write_table(run.table, row_group_size=len(run.table))
        content = sink.getvalue().to_pybytes()
        shard = self.folder / f"{digest(content)}.parquet"
        write_atomically(shard, content)
        self._index(shard, content)
        return shard

    def _rewrite(self, shards: list[Path], keep: Callable[[Run], list[Run]]) -> int:
        """The new shard is in place before the old ones go, so a crash can only leave rows twice."""
        old = set(shards)
        runs = [
            Run(key, stored.start, stored.stop, self._read_group(stored.shard, stored.group))
            for key, places in self._runs.items()
            for stored in sorted(places)
            if stored.shard in old
        ]
        kept = [part for run in runs for part in keep(run)]
        removed = sum(len(run.table) for run in runs) - sum(len(run.table) for run in kept)
        if removed or len(shards) > 1:
            if kept:
                old.discard(self._write(_coalesce(kept)))
            for key, places in self._runs.items():
                self._runs[key] = [stored for stored in places if stored.shard not in old]
            for shard in old:
                del self._footers[shard]
                try:
                    shard.unlink()
                except PermissionError as error:  # on Windows, a reader has it open; after a merge it is only a spare
                    if removed:
                        raise cannot_write(shard, error) from None
        return removed


def check_format(version: int, path: Path) -> None:
    """Refuse what a later release wrote."""
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, and this sblx reads up to {FORMAT_VERSION}; upgrade sblx")


def _coalesce(runs: Iterable[Run]) -> list[Run]:
    joined: list[Run] = []
    for run in runs:
        if joined and (joined[-1].key, joined[-1].stop) == (run.key, run.start):
            run = Run(run.key, joined[-1].start, run.stop, pa.concat_tables([joined.pop().table, run.table]))
        joined.append(run)
    return joined
