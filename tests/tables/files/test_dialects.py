import csv

import pytest
from csv_cases import (
    CLEAN,
    HEADER,
    ROWS,
    TEXT,
    read,
    read_with_notes,
    written,
)

from tinynn.tables.files import source


def changed(change, rows=ROWS):
    return [[change(cell) for cell in row] for row in rows]


def aligned(pad, gap="  "):
    rows = [HEADER, *ROWS]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return "".join(gap.join(map(pad, row, widths)) + "\n" for row in rows)


def with_commas(cell):
    return cell.replace(".", ",")


SAVINGS = {
    "clean": TEXT,
    "semicolons": written([HEADER, *ROWS], delimiter=";"),
    "tabs": written([HEADER, *ROWS], delimiter="\t"),
    "bars": written([HEADER, *ROWS], delimiter="|"),
    "single spaces": written([HEADER, *changed(lambda cell: cell or "NA")], delimiter=" "),
    "aligned left": aligned(str.ljust),
    "aligned right": aligned(str.rjust),
    "aligned left by one space": aligned(str.ljust, " "),
    "aligned right by one space": aligned(str.rjust, " "),
    "aligned under a title": "Shop sales\n\n" + aligned(str.ljust),
    "spaces under a title of as many words": "Our own shop sales figures\n"
    + written([HEADER, *changed(lambda cell: cell or "NA")], delimiter=" "),
    "aligned under a title of as many words": "Sales of our shop, this past year\n"
    + aligned(str.ljust),
    "a rule under the header": written([HEADER, ["---"] * 5, *ROWS], delimiter="|"),
    "commas padded": written([HEADER, *changed(lambda c: c if "," in c else f"  {c} ")]),
    "decimal commas": written([HEADER, *changed(with_commas)], delimiter=";"),
    "decimal commas in quotes": written([HEADER, *changed(with_commas)]),
    "decimal commas and tabs": written([HEADER, *changed(with_commas)], delimiter="\t"),
    "byte-order mark": "\ufeff" + TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "all quoted": "\ufeff" + written([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "separator line": "sep=;\n" + written([HEADER, *ROWS], delimiter=";"),
    "title": "Shop sales, 2024\n" + TEXT,
    "padded title": "Shop sales,,,,\n,,,,\n" + TEXT,
    "export details": "Exported,2024-05-01\nRows,5\n# a, b, c, d, e\n" + TEXT,
    "group names": "Who,,When,What,\n" + TEXT,
    "commented header": "# " + TEXT,
    "empty rows": "\n" + written([HEADER, [], ROWS[0], [""] * 5, ["  "], *ROWS[1:], [""] * 5, []]),
    "empty last columns": written([[*row, "", ""] for row in (HEADER, *ROWS)]),
    "empty first column": written([["", *row] for row in (HEADER, *ROWS)]),
    "separator after data only": written([HEADER, *([*row, ""] for row in ROWS)]),
    "separator after header only": written([[*HEADER, ""], *ROWS]),
    "R row names": written([HEADER, *([str(n), *row] for n, row in enumerate(ROWS, 1))]),
    "pandas index": written([["", *HEADER], *([str(n), *row] for n, row in enumerate(ROWS))]),
    "totals": TEXT + "Total,,,1313.375,45023\n",
    "totals and means": TEXT + "Total,,,1313.375,45023\nMean,,,328.3,9004.6\n",
    "accents stored apart": TEXT.replace("ë", "e\u0308"),
    "no-break spaces": TEXT.replace("Cy Dunn", "\xa0Cy\xa0Dunn").replace(",12\n", ",12\xa0\n"),
    **{
        f"blanks as {blank}": written([HEADER, *changed(lambda cell, b=blank: cell or b)])
        for blank in ("NA", "?", "NaN", "#N/A", "n/a")
    },
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(saving):
    table = read(SAVINGS[saving])
    assert list(table.items()) == list(CLEAN.items())


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_size_of_blocks_changes_nothing(saving, monkeypatch):
    text = SAVINGS[saving]
    if not saving.startswith(("R row names", "pandas index", "totals", "no last line end")):
        text += "".join(text.splitlines(keepends=True)[-2:]) * 40
    whole = read(text)
    monkeypatch.setattr(source, "BLOCK_BYTES", 7)
    monkeypatch.setattr("tinynn.tables.files.text.HEAD_CHARACTERS", 0)
    assert read(text) == whole


@pytest.mark.parametrize(
    ("saving", "said"),
    [
        ("title", "Shop sales"),
        ("R row names", "row names"),
        ("totals", "Total"),
        ("blanks as NA", "'NA' in column 'kind'"),
    ],
)
def test_what_is_left_out_is_said(saving, said):
    assert said in read_with_notes(SAVINGS[saving])[1]
