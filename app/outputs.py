"""Tables as CSV or Parquet files, which hold only recordings that were read whole."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from io import BytesIO
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import pyarrow as pa
import pyarrow.csv

from saccade.destinations import Destinations
from saccade.errors import InputError
from saccade.explain.summary import SUMMARY
from saccade.explain.tables import BEATS, PEAKS, UNREADABLE, WAVES
from saccade.memory.files import remove_abandoned

SCHEMAS = {
    "waves": WAVES,
    "beats": BEATS,
    "peaks": PEAKS,
    "summary": SUMMARY,
    "unreadable": UNREADABLE,
}
SPOOL_BYTES = 1 << 25
GROUP_ROWS = 1 << 17
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(value: Any) -> Any:
    """A value that a spreadsheet will not run as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


class Spool:
    """The tables of one recording, held back until all of it has been read."""

    def __init__(self, dumped: Mapping[str, bytes] | None = None) -> None:
        self._files: dict[str, IO[bytes]] = {
            name: BytesIO(data) for name, data in (dumped or {}).items()
        }
        self._writers: dict[str, pa.RecordBatchStreamWriter] = {}

    def emit(self, name: str, table: pa.Table) -> None:
        if name not in self._files:
            self._files[name] = SpooledTemporaryFile(SPOOL_BYTES)  # noqa: SIM115
            self._writers[name] = pa.ipc.new_stream(self._files[name], table.schema)
        self._writers[name].write_table(table)

    def dump(self) -> dict[str, bytes]:
        """Compressed, to be sent or kept."""
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        sinks = {name: pa.BufferOutputStream() for name in self._files}
        for name, sink in sinks.items():
            with pa.ipc.new_stream(sink, SCHEMAS[name], options=options) as writer:
                for batch in self.batches(name):
                    writer.write_batch(batch)
        return {name: sink.getvalue().to_pybytes() for name, sink in sinks.items()}

    def batches(self, name: str) -> Iterator[pa.RecordBatch]:
        if name in self._files:
            file = self._files[name]
            file.seek(0)
            if file.read(1):
                file.seek(0)
                yield from pa.ipc.open_stream(file)

    def close(self) -> None:
        for file in self._files.values():
            file.close()


class TableFiles:
    """CSV, or Parquet by extension."""

    def __init__(
        self,
        paths: Mapping[str, Path],
        destinations: Destinations,
        stack: ExitStack,
        schemas: Mapping[str, pa.Schema] = SCHEMAS,
    ) -> None:
        if len({path.resolve() for path in paths.values()}) < len(paths):
            raise InputError("two tables cannot be written to the same file")
        for path in paths.values():
            remove_abandoned(path.resolve())
        self._writers = {
            name: _writer(
                path, stack.enter_context(destinations.writing(path)), schemas[name], stack
            )
            for name, path in paths.items()
        }

    def add(self, spool: Spool) -> None:
        for name, write in self._writers.items():
            for batch in spool.batches(name):
                write(batch)


def _writer(
    path: Path, file: IO[bytes], schema: pa.Schema, stack: ExitStack
) -> Callable[[pa.RecordBatch], None]:
    if path.suffix.lower() in (".parquet", ".pq"):
        return stack.enter_context(closing(_RowGroups(file, schema))).write
    options = pa.csv.WriteOptions(quoting_header="none")
    writer = stack.enter_context(pa.csv.CSVWriter(file, schema, write_options=options))
    return lambda batch: writer.write_batch(_defused(batch))


class _RowGroups:
    """Parquet keeps a note of every row group in memory, so short recordings share one."""

    def __init__(self, file: IO[bytes], schema: pa.Schema) -> None:
        from pyarrow.parquet import ParquetWriter

        self._writer = ParquetWriter(file, schema, compression="zstd")
        self._held: list[pa.RecordBatch] = []
        self._rows = 0

    def write(self, batch: pa.RecordBatch) -> None:
        self._held.append(batch)
        self._rows += len(batch)
        if self._rows >= GROUP_ROWS:
            self._flush()

    def close(self) -> None:
        with self._writer:
            self._flush()

    def _flush(self) -> None:
        if self._rows:
            self._writer.write_table(pa.Table.from_batches(self._held))
        self._held, self._rows = [], 0


def _defused(batch: pa.RecordBatch) -> pa.RecordBatch:
    for index, column in enumerate(batch.columns):
        if column.type == pa.large_string():
            texts = column.dictionary_encode()
            safe = [as_text(text) for text in texts.dictionary.to_pylist()]
            if safe != texts.dictionary.to_pylist():
                batch = batch.set_column(
                    index, batch.field(index), pa.array(safe, column.type).take(texts.indices)
                )
    return batch
