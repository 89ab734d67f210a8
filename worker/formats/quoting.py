"""Tell the quotation marks that enclose a cell from those that somebody typed.

Spreadsheets enclose a cell that holds a separator or a line break. Tobii's programs enclose
nothing, and write a typed mark as it is. A parser that pairs two of those loses the rows between.
"""

import re
from collections.abc import Callable

import polars as pl

TYPED = "\ufdd0"
"""Stands for a typed mark while a block is parsed. Unicode keeps it for such private use."""
MAX_CELL_CHARS = 1 << 20
_INSIDE = re.compile(r'"(?:[^"]++|"")*+')


class UnclosedQuoteError(ValueError):
    """A cell opens with a quotation mark that nothing closes."""

    def __init__(self, lines_before: int) -> None:
        super().__init__(lines_before)
        self.lines_before = lines_before


def mask_typed_quotes(block: str, separator: str, width: int, more: Callable[[int], str]) -> str:
    """Whole lines of a table with `width` columns, with `TYPED` for each typed mark.

    A block that ends inside a cell is made longer by `more`, which takes a number of characters.
    """
    edge = re.escape(separator) + r"\n"
    plain = r'[^"\t\n]' if separator == "\t" else r'[^"\n]'
    cell = rf'(?:"(?:{plain}|"")*"|[^"{edge}]*)'
    # Nearly every block needs nothing, and polars sees that ten times as fast as `re` does.
    if '"' not in block or pl.Series([block]).str.contains(rf"\A{cell}(?:[{edge}]{cell})*\z")[0]:
        return block
    settled = re.compile(rf'(?:[^"]++|(?<![^{edge}])"(?:{plain}++|"")*+"(?![^{edge}]))*+')
    rest_of_cell = re.compile(rf"[^{edge}]*")
    parts, kept, place = [], 0, 0
    while (start := _end_of(settled, block, place)) < len(block):
        opens = start == 0 or block[start - 1] in (separator, "\n")
        close = _end_of(_INSIDE, block, start) if opens else start
        if close == len(block):
            inside = block[start:]
            hopeless = len(inside) > MAX_CELL_CHARS or _holds_rows(inside, separator, width)
            if not hopeless and (further := more(len(inside))):
                block, place = block + further, start
                continue
        elif (
            opens
            and block[close + 1 : close + 2] in (separator, "\n", "")
            and not _both_typed(block, start, close, separator, width)
        ):
            place = close + 1
            continue
        place = _end_of(rest_of_cell, block, start)
        if opens and separator != "\t" and block.count('"', start, place) % 2:
            raise UnclosedQuoteError(block.count("\n", 0, start))
        parts += [block[kept:start], block[start:place].replace('"', TYPED)]
        kept = place
    return "".join([*parts, block[kept:]])


def unmasked(cells: pl.Expr) -> pl.Expr:
    """Cells with their typed marks back. A pair that only spaces kept from enclosing one goes."""
    return cells.str.replace(f"^{TYPED}([^{TYPED}]*){TYPED}$", "$1").str.replace_all(TYPED, '"')


def row_starts(block: str) -> pl.Series:
    """The line, from 0, on which each row of a masked block starts."""
    marks = pl.Series(block.removesuffix("\n").split("\n")).str.count_matches('"', literal=True)
    return ((marks.cum_sum() - marks) % 2 == 0).arg_true()


def _end_of(pattern: re.Pattern[str], block: str, start: int) -> int:
    found = pattern.match(block, start)
    return found.end() if found else start


def _holds_rows(inside: str, separator: str, width: int) -> bool:
    return separator == "\t" and "\n" in inside and inside.count("\t") >= width - 1


def _both_typed(block: str, start: int, close: int, separator: str, width: int) -> bool:
    """Whether two marks of a tab-separated file stand in rows that are whole without them."""
    if separator != "\t":
        return False
    before, inside = block[block.rfind("\n", 0, start) + 1 : start], block[start + 1 : close]
    if "\n" in inside:
        one_column = before.count("\t") == inside.rpartition("\n")[2].count("\t")
        each_alone = inside[0] in "\t\n" and inside[-1] == "\t"
        return (one_column and each_alone) or _holds_rows(inside, separator, width)
    end = block.find("\n", close)
    around = before + block[close + 1 : end if end >= 0 else None]
    return '"' not in around and (around + inside).count("\t") == width - 1
