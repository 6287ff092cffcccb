import gzip
import io
import os
import re
import warnings

import pytest
from csv_cases import (
    CLEAN,
    TEXT,
    plain,
    read,
    read_with_notes,
    refusal,
)

import tinynn as tn
from tinynn.limits import MAX_COLUMNS, MAX_ROW_BYTES
from tinynn.tables.files import reader, source
from tinynn.tables.values.reading import Reading, ReadOptions


def test_columns_have_the_documented_types_and_a_clean_file_warns_of_nothing(tmp_path):
    (tmp_path / "t.csv").write_text(TEXT, "utf-8")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        table = tn.read_csv(tmp_path / "t.csv")
    assert [str(a.dtype) for a in table.values()] == ["object"] * 2 + ["datetime64[s]"] + [
        "float64"
    ] * 2


def test_text_files_compressed_files_and_pipes_are_read(tmp_path):
    with gzip.open(tmp_path / "t.gz", "wt", encoding="utf-8") as file:
        file.write(TEXT)
    reading, writing = os.pipe()
    os.write(writing, TEXT.encode())
    os.close(writing)
    for file in (io.StringIO(TEXT), gzip.open(tmp_path / "t.gz"), open(reading, "rb")):  # noqa: SIM115
        with file:
            assert plain(tn.read_csv(file)["price"]) == CLEAN["price"]


def test_words_in_the_one_column_that_a_model_reads_are_no_status_line():
    text = io.StringIO("a\n" + "1.5\n" * 20 + "not given\n2\n")
    expected = reader.Expected({"a": Reading(blanks=("not given",))})
    with source.open_source(text, ReadOptions()) as opened:
        [sheet] = reader.read_chunks(opened, expected)
    assert plain(sheet.columns["a"])[-3:] == [1.5, None, 2]


def test_a_column_of_blanks_can_be_both_copied_and_read_as_numbers():
    with source.open_source(io.BytesIO(b"a,b\nNA,1\n?,2\n"), ReadOptions()) as opened:
        [sheet] = reader.read_chunks(opened, reader.Expected({"a": Reading()}), ["a"])
    copy = sheet.extras["a"]
    assert [copy.labels[code] for code in copy.codes] == ["NA", "?"]
    assert plain(sheet.columns["a"]) == [None, None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no table"),
        ("\n,,\n", "no table"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3: this row has 2 cells, but the table has 3"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", "line 3: this row has 3 cells"),
        ('a,b\n"x\ny",1\nz,2\nw\nv,3\n', "line 5: this row has 1 cell"),
        ('a,b\nx,1\n"y,2\nz,3\n', "line 3: a quote"),
        ('a,b\nx,1\n"y,2\n"z,3\n', "line 3: a quote"),
        ('"a,b\n1,2\n', "line 1: a quote"),
        (b"a,b\n1,2\ncaf\xe9,3\n", "line 3: this is not utf-8 text.*encoding='cp1252'"),
        (TEXT.encode("utf-16"), "encoding='utf-16'"),
        ("a,b\n1,2\n".encode("utf-16-le"), "encoding='utf-16'"),
        (b"PK\x03\x04\x14\x00\x06\x00\n", "workbook"),
    ],
)
def test_the_message_names_the_cause_and_the_line(text, message):
    assert re.search(message, refusal(text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_named_encoding_is_used(encoding):
    assert read(TEXT.encode(encoding), encoding=encoding) == CLEAN


@pytest.mark.parametrize(
    "option",
    [
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"separator": "ab"},
        {"decimal": "x"},
        {"date_order": "ydm"},
        {"skip_lines": 2},
        {"header": 0},
        {"drop": ["prise"]},
    ],
)
def test_a_bad_option_is_named(option):
    ((name, value),) = option.items()
    assert re.search(f"{name}|Did you mean 'price'", refusal(TEXT, **{name: value}))


def test_a_line_break_inside_a_number_is_a_typo():
    assert "line 3, column 'a'" in refusal('a,b\n1,1\n"2\n3",1\n4,1\n5,1\n')


def test_every_column_may_be_dropped():
    assert read("a,b\n" + "1,2\n" * 9, drop=["a", "b"]) == {}


def test_the_limits_are_enforced():
    assert len(read("1," * (MAX_COLUMNS - 1) + "1\n")) == MAX_COLUMNS
    assert "limit of 20,000 columns" in refusal("1," * MAX_COLUMNS + "1\n")
    assert "limit of 16 MB" in refusal(b"x" * (MAX_ROW_BYTES + 1))
    assert "line 3: a quote" in refusal(b'a,b\n1,2\n"' + (b"x" * 999 + b"\n") * 18_000)


@pytest.mark.parametrize("empty", ["\n", " ,\n"])
def test_millions_of_empty_lines_are_passed_over_and_keep_the_line_numbers(empty):
    gap = empty * 3_000_000
    assert read(f"a,b\n1,2\n{gap}3,4\n5,6\n{gap}") == {"a": [1, 3, 5], "b": [2, 4, 6]}
    assert "line 3000012" in refusal("a,b\n" + "1,2\n" * 9 + f"{gap}3,4\n5,6,7\n8,9\n")


@pytest.mark.parametrize(("unit", "other"), [(" kg", " g"), ("%", ""), ("", " or so")])
def test_measurements_that_end_up_as_text_get_a_note(unit, other):
    rows = [f"{n}.5{unit if n % 3 else other},{n}\n" for n in range(60)]
    table, note = read_with_notes("size,y\n" + "".join(rows))
    assert table["size"][0] == f"0.5{other}"
    assert f"'size' as text, since 20 cells such as '0.5{other}' are not a number" in note
