"""Read a delimited table as people save it: any usual separator, a title above, empty rows."""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

import polars as pl

from worker.errors import InputError
from worker.formats.numbers import AmbiguousNumberError, parse_numbers
from worker.formats.quoting import (
    TYPED,
    UnclosedQuoteError,
    mask_typed_quotes,
    row_starts,
    unmasked,
)
from worker.formats.writing import FORMULA

SEPARATORS = ",\t;|"
MAX_PREAMBLE_LINES = 200
MAX_HEADER_LINES = 200
MAX_LINE_CHARS = 1 << 20
MAX_ROWS = 20_000_000
BLOCK_CHARS = 1 << 23
LINE = "#line"
MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "None"]
"""What statistics programs write for a missing number."""

Source = Path | IO[bytes]
ChooseColumns = Callable[[Sequence[str]], Collection[str] | None]
"""Given a line's keys, the ones to keep; None if that line is not the header."""


def column_key(heading: str) -> str:
    """A heading without its case and spacing: `Start ms` is `start_ms`."""
    return re.sub(r"[\s_-]+", "_", heading.strip().strip('"').strip().casefold())


@dataclass(frozen=True)
class Table:
    """A file's cells as text, null where empty, with each row's line for messages."""

    name: str
    cells: pl.DataFrame
    separator: str

    def __len__(self) -> int:
        return self.cells.height

    def __contains__(self, column: str) -> bool:
        return column in self.cells.columns

    def where(self, rows: pl.Series | pl.Expr) -> "Table":
        """The rows that meet a condition."""
        return Table(self.name, self.cells.filter(rows), self.separator)

    def sorted_by(self, values: pl.Series) -> "Table":
        """The rows in the order of `values`; equal ones keep their order."""
        return Table(
            self.name, self.cells.sort(pl.lit(values), maintain_order=True), self.separator
        )

    def refuse(self, rows: pl.Series, column: str, cause: str) -> None:
        """Raise for the first of the marked rows, if there is one."""
        if rows.any():
            row = self.cells.row(rows.arg_true()[0], named=True)
            value = "empty" if row[column] is None else repr(row[column][:60])
            raise InputError(f"{self.name}, line {row[LINE]}: {column} is {value}. {cause}")

    def text(self, column: str, *, required: bool = False) -> pl.Series:
        """A column as it was before `write_csv` guarded it; all null where the file has none."""
        if column not in self:
            return pl.repeat(None, len(self), dtype=pl.String, eager=True).alias(column)
        if required:
            self.refuse(self.cells[column].is_null(), column, "Every row needs one.")
        return self.cells[column].str.normalize("NFC").str.replace(f"^'({FORMULA})", "$1")

    def choice(self, column: str, choices: Collection[str]) -> pl.Series:
        """A column whose every cell is one of `choices`, in any case and spacing."""
        keys = self.cells[column].str.to_lowercase().str.replace_all(r"[\s_-]+", "_")
        wrong = ~keys.is_in(list(choices)).fill_null(False)
        self.refuse(wrong, column, f"Use one of: {', '.join(choices)}.")
        return keys

    def numbers(self, *columns: str, required: bool = True) -> pl.DataFrame:
        """Columns as floats. They are read together, since one may show the decimal mark."""
        cells = self.cells.select(
            pl.when(~pl.col(column).is_in(MISSING)).then(column) for column in columns
        )
        try:
            values = parse_numbers(cells, self.separator)
        except AmbiguousNumberError as doubt:
            cause = "That mark may set off thousands or decimals. Save without thousands marks."
            self.refuse(doubt.rows, doubt.column, cause)
            raise
        for column in columns:
            wrong = ~values[column].is_finite().fill_null(False)
            given = wrong if required else wrong & cells[column].is_not_null()
            self.refuse(given, column, "It must be a number.")
        return values


def read_columns(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    """Read the table that has the `required` columns."""

    def choose(keys: Sequence[str]) -> Collection[str] | None:
        return {*required, *optional} if set(required) <= set(keys) else None

    return read_table(path, str(path), choose, f"the columns {', '.join(required)}")


def read_table(
    source: Source, name: str, choose: ChooseColumns, expected: str, *, errors: str = "strict"
) -> Table:
    """Find the header that `choose` knows and read those columns, a block at a time.

    `expected` describes that header in a message. `errors` is as for `bytes.decode`.
    """
    try:
        if isinstance(source, Path):
            with source.open("rb") as stream:
                return read_table(stream, name, choose, expected, errors=errors)
        encoding = json.detect_encoding(source.read(4))
        source.seek(0)
        text = io.TextIOWrapper(source, encoding, errors)
        try:
            return _read_text(text, name, choose, expected)
        finally:
            text.detach()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"{name} is not Unicode text. Save it as CSV UTF-8.") from error
    except (pl.exceptions.PolarsError, csv.Error) as error:
        raise InputError(f"{name} is not a table. Save it again as CSV.") from error


def _read_text(text: IO[str], name: str, choose: ChooseColumns, expected: str) -> Table:
    for number in range(1, MAX_PREAMBLE_LINES + 1):
        line = text.readline(MAX_LINE_CHARS)[: csv.field_size_limit()]
        after_line = text.tell()
        for separator in SEPARATORS:
            headings, lines = _headings(line, text, separator)
            keys = [column_key(heading) for heading in headings]
            if (chosen := choose(keys)) is not None:
                return _read_rows(text, name, separator, keys, chosen, number + lines)
            text.seek(after_line)
    raise InputError(f"{name} has no header row with {expected}.")


def _headings(line: str, text: IO[str], separator: str) -> tuple[list[str], int]:
    """The row that starts with `line`, and how many lines its quoted line breaks make it take."""
    if line.count('"') % 2:
        after_line = text.tell()
        further = islice(iter(partial(text.readline, MAX_LINE_CHARS), ""), MAX_HEADER_LINES)
        reader = csv.reader(chain([line], further), delimiter=separator, strict=True)
        try:
            return next(reader), reader.line_num
        except csv.Error:
            text.seek(after_line)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), []), 1


def _read_rows(
    text: IO[str], name: str, separator: str, keys: list[str], chosen: Collection[str], line: int
) -> Table:
    kept = {index: key for index, key in enumerate(keys) if key in chosen}
    if twice := [key for key in kept.values() if keys.count(key) > 1]:
        raise InputError(f"{name} has two columns called {twice[0]}. Remove or rename one.")
    # One column more than the header has shows up rows that split in the wrong place.
    kept[len(keys)] = "extra cell"
    parts = [pl.DataFrame(schema={LINE: pl.UInt32} | dict.fromkeys(kept.values(), pl.String))]
    # A block at a time, so that memory follows the columns kept and not the file's size.
    read = partial(_whole_lines, text, name)
    while block := read(BLOCK_CHARS):
        try:
            block = mask_typed_quotes(block, separator, len(keys), read)
        except UnclosedQuoteError as error:
            raise InputError(
                f"{name}, line {line + error.lines_before}: a cell opens with a quotation mark "
                "that is not closed. Close it, or save the file again as CSV."
            ) from error
        parts.append(_parse(block, separator, kept, line))
        line += block.count("\n")
        if line > MAX_ROWS:
            raise InputError(f"{name} has over {MAX_ROWS:,} rows. Split it into smaller files.")
    cells = pl.concat(parts)
    first = next(iter(kept.values()))
    repeated_header = pl.col(first).str.to_lowercase().str.replace_all(r"[\s_-]+", "_") == first
    filled = pl.any_horizontal(pl.exclude(LINE).is_not_null())
    table = Table(name, cells.filter(filled & ~repeated_header.fill_null(False)), separator)
    cause = f"The row has more cells than the header. Put quotes round cells with {separator!r}."
    table.refuse(table.cells["extra cell"].is_not_null(), "extra cell", cause)
    return Table(name, table.cells.drop("extra cell"), separator)


def _whole_lines(text: IO[str], name: str, least_chars: int) -> str:
    block, rest = text.read(least_chars), text.readline(MAX_LINE_CHARS)
    if len(rest) >= MAX_LINE_CHARS:
        raise InputError(f"{name} has a row of over {MAX_LINE_CHARS:,} characters.")
    return block + rest


def _parse(block: str, separator: str, kept: dict[int, str], first_line: int) -> pl.DataFrame:
    """`LINE` and the kept columns of a block whose typed quotation marks are masked."""
    header = separator.join(str(index) for index in range(max(kept) + 1))
    frame = pl.read_csv(
        f"{header}\n{block}".encode(),
        separator=separator,
        quote_char='"' if '"' in block else None,
        columns=list(kept),
        infer_schema=False,
        truncate_ragged_lines=True,
    )
    cells = pl.all().str.strip_chars(" \t\xa0\x1a\ufeff")
    frame = frame.select((unmasked(cells) if TYPED in block else cells).replace("", None))
    frame = frame.rename({str(index): key for index, key in kept.items()})
    if len(frame) >= block.count("\n") + (not block.endswith("\n")):
        return frame.with_row_index(LINE, first_line)
    return frame.insert_column(0, (row_starts(block) + first_line).alias(LINE))
