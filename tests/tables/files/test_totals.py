"""Rows of subtotals inside a table, in text and in a sheet."""

import io

import numpy as np
import pytest
from csv_cases import read, read_with_notes, written
from workbooks import read_file, save_sheets

from tinynn.tables.files import reader, source
from tinynn.tables.values.reading import Reading, ReadOptions

HEADER = ["region", "staff", "sales"]


def groups(label, size=9, combine=np.sum):
    """Return the rows of data, and the rows with a subtotal after each region."""
    generator = np.random.default_rng(0)
    data, rows = [], []
    for region in ("North", "South", "Far East"):
        numbers = generator.uniform(5, 60, (size, 2)).round(2)
        group = [[region, *pair] for pair in numbers.tolist()]
        data += group
        rows += [*group, [label.format(region), *combine(numbers, axis=0).round(2).tolist()]]
    return data, rows


def as_columns(rows):
    return dict(zip(HEADER, map(list, zip(*rows, strict=True)), strict=True))


@pytest.mark.parametrize(
    ("label", "combine"),
    [
        ("{} Total", np.sum),
        ("Total for {}", np.sum),
        ("Subtotal", np.sum),
        ("TOTAL:", np.sum),
        ("Summe {}", np.sum),
        ("{} Average", np.mean),
    ],
)
def test_they_are_skipped_with_one_note(tmp_path, label, combine):
    data, rows = groups(label, combine=combine)
    grand = ["Grand Total", *np.sum([row[1:] for row in data], axis=0).round(2).tolist()]
    rows = [HEADER, *rows, grand]
    table, notes = read_with_notes(written(rows))
    assert table == as_columns(data)
    assert "4 lines that are not data (11, 21, 31, 32)" in notes
    assert read(written(rows, delimiter=";").replace(".", ",")) == table
    assert read_file(save_sheets(tmp_path / "t.xlsx", {"Data": rows}))[0] == table


def test_they_need_no_label_if_every_number_adds_up():
    data, rows = groups("")
    table, notes = read_with_notes(written([HEADER, *rows]))
    assert table == as_columns(data)
    assert "Skipped lines 11, 21, 31, which hold totals." in notes


@pytest.mark.parametrize("size", [1, 30_000])
def test_a_group_may_have_any_size(size):
    data, rows = groups("{} Total", size)
    assert read(written([HEADER, *rows])) == as_columns(data)


@pytest.mark.parametrize("label", ["Total", "subtotal", "Total Recall", "mean"])
def test_a_row_with_such_a_label_that_does_not_add_up_is_data(label):
    _, rows = groups(label, combine=np.max)
    assert read(written([HEADER, *rows])) == as_columns(rows)


def test_a_subtotal_that_does_not_add_up_gets_a_note():
    _, rows = groups("{} Total", combine=np.max)
    assert "Kept line 11, 'North Total" in read_with_notes(written([HEADER, *rows]))[1]


def test_a_row_of_small_counts_with_a_blank_label_is_data():
    rows = [["" if n % 7 == 6 else "North", int(n % 6 == 0), 0] for n in range(40)]
    assert len(read(written([HEADER, *rows]))["staff"]) == 40


def predicted_lines(rows):
    expected = reader.Expected({"staff": Reading(), "sales": Reading()})
    with source.open_source(io.StringIO(written([HEADER, *rows])), ReadOptions()) as opened:
        return sum(len(chunk) for chunk in reader.read_chunks(opened, expected))


def test_they_are_skipped_for_a_model_that_does_not_read_their_label():
    data, rows = groups("{} Total")
    assert predicted_lines(rows) == len(data)


def test_a_last_total_with_no_label_is_skipped_for_a_model_after_many_chunks(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 2**10)
    monkeypatch.setattr("tinynn.tables.files.text.HEAD_CHARACTERS", 0)
    data, _ = groups("", size=2000)
    totals = np.sum([row[1:] for row in data], axis=0).round(2).tolist()
    assert predicted_lines([*data, ["", *totals]]) == len(data)
    assert predicted_lines([*data, ["", totals[0], 7]]) == len(data) + 1


@pytest.mark.parametrize("label", ["{},All", "{},", "Total {},", "{} Total,"])
@pytest.mark.parametrize("above", [False, True])
def test_groups_that_add_up_show_their_totals_under_any_label(label, above):
    lines = ["region,shop,staff,sales"]
    for size, region in enumerate(["North", "South", "East"], start=6):
        shops = [f"{region},s{n},{n + 2},{n / 4}" for n in range(size)]
        staff = sum(n + 2 for n in range(size))
        total = f"{label.format(region)},{staff},{sum(range(size)) / 4}"
        lines += [total, *shops] if above else [*shops, total]
    table, notes = read_with_notes("\n".join(lines))
    assert table["staff"] == [n + 2 for size in (6, 7, 8) for n in range(size)]
    assert ("2, 9, 17" if above else "8, 16, 25") in notes
    assert "Kept" not in notes


def test_a_number_that_is_the_sum_of_some_below_it_is_data():
    counts = [15, 1, 2, 3, 4, 5, 9, 1, 2, 3, 4, 7, 2]
    table, notes = read_with_notes("kind,count\n" + "".join(f"a,{n}\n" for n in counts))
    assert (table["count"], notes) == (counts, "")
