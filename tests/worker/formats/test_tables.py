import io

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.errors import InputError
from worker.formats import reading
from worker.formats.reading import read_table
from worker.formats.writing import csv_bytes, staged_folder, write_csv

PLAIN = "name,start_ms,x_px\nZoë,1500.5,-2\nb,3000,0.25\n"


def read(data):
    def choose(keys):
        return {"name", "start_ms", "x_px"} if "start_ms" in keys else None

    return read_table(
        io.BytesIO(data.encode() if isinstance(data, str) else data), "t.csv", choose, "start_ms"
    )


@pytest.mark.parametrize(
    "data",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", "\r\r\n"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "|"),
        PLAIN.replace(",", " , "),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace("\n", ",,\n"),
        PLAIN.replace("ë", "e\u0308").replace("-", "−"),
        PLAIN.strip(),
        f"sep=,\nPilot study, 14 March\n\n{PLAIN}\n,,\n",
        'Name,Start ms,X_PX\n"Zoë","1,500.5","-2"\n\n"b","3,000","0.25"\n',
        "x_px;note;start_ms;name\n-2;a;1.500,5;Zoë\n0,25;;3.000;b\n",
        "name;start_ms;x_px\nZoë;1 500,5;-2\nname;start_ms;x_px\nb;3\u202f000;2,5E-1\n",
        '"name"\t"start_ms"\t"x_px"\tkey\n"Zoë"\t"1500,5"\t-2\t"\n"b"\t3000\t"0,25"\t"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    table = read(data)
    assert table.text("name").to_list() == ["Zoë", "b"]
    assert table.numbers("start_ms", "x_px").rows() == [(1500.5, -2), (3000, 0.25)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('start_ms\n0\n"1,500"\n', "line 3: start_ms is '1,500'. That mark may set off thousands"),
        ("start_ms;x_px\n0;1\n1.500;2\n", "line 3: start_ms is '1.500'. That mark"),
        ("start_ms,x_px\n\n1,5,2\n", "line 3: extra cell is '2'. The row has more cells"),
        ("title\nstart_ms\n1\n2 s\n", "line 4: start_ms is '2 s'. It must be a number"),
        ("start_ms\ninf\n", "line 2: start_ms is 'inf'"),
        ("start_ms,x_px\n,1\n", "line 2: start_ms is empty"),
        ("start_ms,Start ms\n1,2\n", "two columns called start_ms"),
        ('start_ms,name\n0,a\n1,"a\n2,b\n', "line 3: a cell opens with a quotation mark"),
        ('start_ms,"long\nnote"\n1,"a\n\nb"\n\nx,c\n', "line 7: start_ms is 'x'"),
        ("start_ms,name\n1,Zoë\n".encode("cp1252"), "Save it as CSV UTF-8"),
        ("", "no header row with start_ms"),
        (b"PK\x03\x04" + bytes(100), "no header row"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line_and_cause(data, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        read(data).numbers("start_ms")


def test_three_decimals_are_read_by_what_the_other_columns_show():
    assert read("start_ms;x_px\n3,400;0,5\n").numbers("start_ms", "x_px").row(0) == (3.4, 0.5)


def test_rows_and_lines_survive_the_borders_of_blocks(monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_CHARS", 7)
    table = read("name,start_ms\n" + "".join(f'"a\nb",{n}\n' for n in range(50)))
    assert table.numbers("start_ms")["start_ms"].to_list() == list(range(50))
    assert set(table.text("name")) == {"a\nb"}
    with pytest.raises(InputError, match="line 52"):
        read("start_ms\n" + "1\n" * 50 + "x\n").numbers("start_ms")


@pytest.mark.parametrize("block_chars", [1, 1000])
@pytest.mark.parametrize("separator", reading.SEPARATORS)
@pytest.mark.parametrize("cell", ["a\tb", "a\nb", "a\n\nb\tc", 'say "hi"', '"\n"', "a,;|b"])
def test_a_quoted_cell_may_hold_anything(monkeypatch, block_chars, separator, cell):
    monkeypatch.setattr(reading, "BLOCK_CHARS", block_chars)
    rows = {"name": [cell, "b"], cell: [cell, cell], "start_ms": [1, 2], "last": ["a", cell]}
    table = read(csv_bytes(pl.DataFrame(rows), separator=separator))
    assert table.text("name").to_list() == [cell, "b"]
    assert table.numbers("start_ms")["start_ms"].to_list() == [1, 2]


@pytest.mark.parametrize("block_chars", [1, 1000])
@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('start_ms,name,note\n1,5" a,b\n2,c,d\n3,7" e,f\n', ['5" a', "c", '7" e']),
        ('start_ms,name,note\n1,a,5"\n2,b,\n3,c,7"\n', ["a", "b", "c"]),
        ('start_ms,name\n1, "a" \n2,"b" \n3,"c" d\n', ["a", "b", '"c" d']),
        ('start_ms|name|note\n1|"|\n2||\n3|"|\n', ['"', None, '"']),
        ('start_ms|name|note\n1|"a|\n2|b|\n3|c"|\n', ['"a', "b", 'c"']),
        ('start_ms|name|note|more\n1|"\n2|"\n3|c\n', ['"', '"', "c"]),
        ('start_ms|name|note\n1|"|"\n2|"a|b"\n3|"c|', ['"', '"a', '"c']),
    ],
)
def test_typed_quotation_marks_swallow_no_rows(monkeypatch, block_chars, text, names):
    monkeypatch.setattr(reading, "BLOCK_CHARS", block_chars)
    table = read(text.replace("|", "\t"))
    assert table.numbers("start_ms")["start_ms"].to_list() == [1, 2, 3]
    assert table.text("name").to_list() == names


def test_too_many_rows_and_endless_lines_are_refused(monkeypatch):
    with pytest.raises(InputError, match="a row of over"):
        read("start_ms\n" + "1" * (10 << 20))
    monkeypatch.setattr(reading, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="over 10 rows"):
        read("start_ms\n" + "1\n" * 20)


@given(st.binary(max_size=60) | st.text('01,;."\n\t -e', max_size=40).map(str.encode))
def test_any_bytes_give_numbers_or_a_message(body):
    try:
        values = read(b"start_ms,x_px\n" + body).numbers("start_ms", "x_px")
    except InputError:
        return
    assert all(column.is_finite().all() for column in values)


@given(
    st.text("ab=+-@',\"é\n", min_size=1).filter(lambda text: text == text.strip()),
    st.floats(allow_nan=False, allow_infinity=False),
)
def test_what_is_written_is_no_formula_and_reads_back(name, number):
    data = csv_bytes(pl.DataFrame({"name": [name], "start_ms": [number]}))
    assert pl.read_csv(data, infer_schema=False)["name"][0][0] not in "=+-@"
    table = read(data)
    assert (table.text("name")[0], table.numbers("start_ms").item()) == (name, number)


def test_missing_numbers_are_empty_cells_and_negative_ones_stay_numbers():
    table = pl.DataFrame({"a": [-1.5, float("nan")], "b": [True, None]})
    assert csv_bytes(table) == b"a,b\n-1.5,1\n,\n"


def test_a_column_that_starts_with_whole_numbers_is_read_back_as_floats():
    table = pl.DataFrame({"data_loss": [0.0] * 500 + [0.25]})
    assert pl.read_csv(csv_bytes(table)).equals(table)


def test_a_staged_folder_appears_only_when_its_block_ends_well(tmp_path):
    def write(fail):
        with staged_folder(tmp_path / "a" / "b") as scratch:
            (scratch / "x").write_text("1")
            if fail:
                raise InputError("no")

    with pytest.raises(InputError):
        write(fail=True)
    assert list(tmp_path.iterdir()) == []
    write(fail=False)
    assert [path.name for path in tmp_path.rglob("*")] == ["a", "b", "x"]


def test_a_file_that_cannot_be_put_in_place_gives_a_message(tmp_path):
    (tmp_path / "x").mkdir()
    with pytest.raises(InputError, match="cannot be written"), staged_folder(tmp_path) as scratch:
        (scratch / "x").write_text("1")


@pytest.mark.parametrize("rows", [0, 20_000, 45_000])
def test_a_table_of_any_length_is_written_whole_under_one_header(rows, tmp_path):
    table = pl.DataFrame({"frame": pl.int_range(rows, eager=True)})
    write_csv(table, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_bytes() == csv_bytes(table)
