import re

import pytest
from csv_cases import read, read_with_notes, refusal

HEADER = """% A made-up table
@RELATION test
@attribute 'the size' REAL
@attribute grade {1,2,10}
@attribute "owner's" string
@attribute region{NA, 'Far, far East', '?'}  % a remark
@attribute seen date "dd/MM/yyyy 'at' h:mm a"
@DATA
"""
ROW = "1.5,1,Ann,NA,'01/02/2024 at 9:30 PM'\n"


def test_each_column_has_its_declared_type():
    rows = [
        ROW,
        "% 2,2,a comment among the data,NA,?\n\n",
        "?, 10, 'O\\'Brien, 5%\\\\', \"Far, far East\", ? % another\n",
        "-2e3\t2\t007\t'?'\t'03/04/2024 at 1:00 AM'\n",
    ]
    assert read_with_notes(HEADER + "".join(rows)) == (
        {
            "the size": [1.5, None, -2000],
            "grade": ["1", "10", "2"],
            "owner's": ["Ann", "O'Brien, 5%\\", "007"],
            "region": ["NA", "Far, far East", "?"],
            "seen": ["2024-02-01T21:30:00", None, "2024-04-03T01:00:00"],
        },
        "",
    )


def test_a_date_without_a_format_is_in_iso_8601():
    text = "@relation r\n@attribute t date\n@data\n2024-01-31T09:30:00\n?\n"
    assert read(text) == {"t": ["2024-01-31T09:30:00", None]}


def test_a_header_may_be_longer_than_a_block():
    header = "".join(f"@attribute column{n} {{no,yes}}\n" for n in range(12_000))
    assert len(read(f"@relation r\n{header}@data\n" + "no," * 11_999 + "yes\n")) == 12_000


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{0 1.5, 1 2}", "sparse rows"),
        (ROW.strip() + ", {5}", "weighted rows"),
        ("1.5,1", r"2 values, but the header declares 5.*skip_lines=\[10\]"),
        (ROW.replace("1.5", "big"), "column 'the size': 'big' is not a number"),
        (ROW.replace(",1,", ",3,"), "column 'grade': '3' is not among the attribute's values"),
        (ROW.replace("01/02", "01/13"), "column 'seen': .* is not a date in the attribute's"),
    ],
)
def test_a_row_that_breaks_the_declarations_is_refused_by_line(row, message):
    assert re.search(f"line 10.*{message}", refusal(HEADER + ROW + row))


@pytest.mark.parametrize("declaration", ["relational", "date 'yyyy-ww'", "date 'yyyy yyyy'"])
def test_a_declaration_that_is_not_supported_is_refused_by_line(declaration):
    assert "line 2" in refusal(f"@relation r\n@attribute a {declaration}\n@data\n?\n")


def one_cell(declaration, cell):
    return f"@relation r\n@attribute a {declaration}\n@attribute b real\n@data\n{cell},1\n"


@pytest.mark.parametrize(
    ("declaration", "cell", "value"),
    [
        ("string", r"'caf\u00e9 \101 \ud83d\ude00'", "café A 😀"),
        ("date HH:mm", "13:30", 48_600),
        ("date dd-MMM-yy", "15-Mar-68", "1968-03-15T00:00:00"),
        ("date", "2001-04-03T12:12:12", "2001-04-03T12:12:12"),
    ],
)
def test_escapes_and_dates_mean_what_they_do_in_java(declaration, cell, value):
    assert read(one_cell(declaration, cell))["a"] == [value]


def test_a_word_is_no_date_in_the_default_format():
    assert "line 5, column 'a': 'soon' is not a date" in refusal(one_cell("date", "soon"))
