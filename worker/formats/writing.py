"""Write tables that any spreadsheet opens safely, and folders that appear whole or not at all."""

import errno
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from worker.errors import InputError

FORMULA = r"'*[=+\-@\t\r]"
"""How a cell starts that a spreadsheet would run. Earlier guards count, so it can be undone."""
_WRITTEN_ROWS = 20_000
UNWRITABLE = (errno.ENOSPC, errno.EFBIG, errno.EACCES, errno.EISDIR, errno.EROFS)


def for_spreadsheet(table: pl.DataFrame) -> pl.DataFrame:
    """Text that starts like a formula gets an apostrophe, truth values are 0 or 1, NaN is empty."""
    return table.with_columns(
        pl.col(pl.String).str.replace(f"^({FORMULA})", "'$1"),
        pl.col(pl.Boolean).cast(pl.Int8),
        pl.col(pl.Float32, pl.Float64).fill_nan(None),
    )


def csv_bytes(table: pl.DataFrame, *, header: bool = True, separator: str = ",") -> bytes:
    """A table as UTF-8 CSV. Leave out the header for every part of a stream but the first."""
    # Whole floats keep their ".0", or a reader that guesses from the first rows takes integers.
    return for_spreadsheet(table).write_csv(include_header=header, separator=separator).encode()


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Write a table as `csv_bytes` gives it."""
    with path.open("wb") as file:
        for start in range(0, max(len(table), 1), _WRITTEN_ROWS):
            file.write(csv_bytes(table.slice(start, _WRITTEN_ROWS), header=not start))


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only if the block ends without an error.

    It is made on entry, so a place that cannot be written is refused before any long work.
    """
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        scratch = Path(tempfile.mkdtemp(prefix=".studyplatform-", dir=nearest))
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from error
    try:
        yield scratch
        for source in sorted(path for path in scratch.rglob("*") if path.is_file()):
            destination = folder / source.relative_to(scratch)
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.replace(destination)
    except OSError as error:
        if error.errno not in UNWRITABLE:
            raise
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from error
    finally:
        shutil.rmtree(scratch)
