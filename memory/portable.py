"""The export file: a ZIP of a manifest and one Arrow stream for each table."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

import pyarrow as pa

from saccade import migrations
from saccade.errors import InputError
from saccade.memory.files import replacing
from saccade.migrations.schema import Contents, Row, Table

_MANIFEST = "manifest.json"
_KIND = "saccade-memory"
_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    bytes: pa.binary(),
}


def arrow_schema(table: Table) -> pa.Schema:
    return pa.schema([(name, _TYPES[kind]) for name, kind in table.columns.items()])


def write(path: Path, contents: Contents, version: int, compression: str | None = "zstd") -> None:
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with replacing(path) as file, ZipFile(file, "w") as archive:
        # A bare ZipInfo carries a fixed date, which keeps equal contents equal in bytes.
        archive.writestr(ZipInfo(_MANIFEST), json.dumps({"kind": _KIND, "version": version}))
        for name, table in migrations.tables(version).items():
            schema = arrow_schema(table)
            with (
                archive.open(ZipInfo(f"{name}.arrows"), "w", force_zip64=True) as member,
                pa.ipc.new_stream(member, schema, options=options) as stream,
            ):
                for page in contents(name):
                    stream.write_batch(pa.RecordBatch.from_pylist(page, schema))


def read(path: Path) -> Contents:
    """The file's contents in the latest format, once its checksums have been verified."""
    with _opened(path) as archive:
        manifest = json.loads(archive.read(_MANIFEST))
        version = manifest["version"]
        if manifest["kind"] != _KIND or type(version) is not int or version < 1:
            raise ValueError("its manifest is of something else")
        migrations.refuse_newer(version, path)
        if damaged := archive.testzip():
            raise ValueError(f"{damaged} fails its checksum")

    def pages(name: str) -> Iterator[list[Row]]:
        with _opened(path) as archive, archive.open(f"{name}.arrows") as member:
            stream = pa.ipc.open_stream(member, options=pa.ipc.IpcReadOptions(use_threads=False))
            if stream.schema != arrow_schema(migrations.tables(version)[name]):
                raise ValueError(f"{name} has the wrong columns")
            for batch in stream:
                batch.validate(full=True)
                if any(column.null_count for column in batch.columns):
                    raise ValueError(f"{name} has missing values")
                yield batch.to_pylist()

    return migrations.upgraded(pages, version)


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except (BadZipFile, EOFError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a whole Saccade export: {error}") from error
