"""Workbooks: the sheet that is read, and what its cells keep."""

import datetime as dt
import tracemalloc

import pytest
from openpyxl.worksheet.table import Table
from workbooks import edit_part, read_file, save_sheets

import tinynn as tn

SHEET_XML = "xl/worksheets/sheet1.xml"
ROWS = [["dose", "effect"], *([n / 4, n % 7] for n in range(12))]
TABLE = {"dose": [n / 4 for n in range(12)], "effect": [n % 7 for n in range(12)]}
OTHER = [["a", "b"], *([n, -n] for n in range(20))]
DAYS = [dt.datetime(2023, 1, 1) + dt.timedelta(days) for days in range(60)]


@pytest.fixture
def book(tmp_path):
    def book(rows=None, change=None, **sheets):
        return save_sheets(tmp_path / "t.xlsx", sheets or {"Data": rows}, change)

    return book


def with_format(cells, number_format):
    def change(book):
        for (cell,) in book.active[cells]:
            cell.number_format = number_format

    return change


def merging(*ranges):
    return lambda book: [book.active.merge_cells(each) for each in ranges]


def hiding(name):
    return lambda book: setattr(book[name], "sheet_state", "hidden")


@pytest.mark.parametrize(
    "cover",
    [
        [],
        [["Quarterly survey"], ["See the next sheet."]],
        [[f"This is line {n} of the notes."] for n in range(30)],
        [["Author", "Ann Lee"], ["Date", dt.date(2024, 1, 31)], ["Version", 2], ["Rows", 120]],
        [["Survey"], [], ["Year", 2024], ["Rows", 120], ["Version", 2]],
        [["Setting", "Value"], ["Gain", 4], ["Rate", 100], ["Runs", 3]],
        [["Contents"], ["No", "Sheet"], [1, "Data"], [2, "More"]],
        [["Column", "Meaning"], *([f"q{n}", f"Answer to question {n}"] for n in range(15))],
    ],
)
def test_the_first_sheet_with_a_table_is_read_and_the_others_are_named(book, cover):
    table, [note] = read_file(book(About=cover, Data=ROWS, More=OTHER))
    assert table == TABLE
    assert "Read the sheet 'Data', and not 'About', 'More'" in note


@pytest.mark.parametrize(
    "rows",
    [ROWS[:3], [[row[0]] for row in ROWS], [["a", "b"], *[["red", "big"], ["blue", "tiny"]] * 6]],
)
def test_a_short_or_narrow_or_wordy_table_is_a_table(book, rows):
    assert list(read_file(book(First=rows, More=OTHER))[0]) == rows[0]


def test_a_hidden_sheet_is_read_only_on_request(book):
    path = book(Old=OTHER, Data=ROWS, change=hiding("Old"))
    assert read_file(path)[0] == TABLE
    assert list(read_file(path, sheet="Old")[0]) == ["a", "b"]
    with pytest.raises(ValueError, match=r"visible sheets are empty.*sheet='Old'"):
        read_file(book(Old=OTHER, Data=[], change=hiding("Old")))


@pytest.mark.parametrize("sheet", ["Data", " data", 1])
def test_a_sheet_is_chosen_by_name_or_position(book, sheet):
    assert read_file(book(More=OTHER, Data=ROWS), sheet=sheet) == (TABLE, [])


@pytest.mark.parametrize("sheet", ["Dat", "1", 2, -1])
def test_a_missing_sheet_is_refused_with_those_there_are(book, sheet):
    with pytest.raises(ValueError, match=f"no sheet {sheet!r}. It has 'More', 'Data'"):
        read_file(book(More=OTHER, Data=ROWS), sheet=sheet)


def test_sheet_needs_a_workbook_and_a_name_or_position(book, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match="sheet='Data' is for a workbook"):
        tn.read_csv(tmp_path / "t.csv", sheet="Data")
    with pytest.raises(ValueError, match="sheet must be a name or a position"):
        tn.read_csv(book(ROWS), sheet=True)


@pytest.mark.parametrize(
    ("number_format", "shown"),
    [("0%", 7), ("0.00%;[Red]-0.00%", 7), ('0.00"%"', 0.07), (r"0.00\%", 0.07), ("0.0_%", 0.07)],
)
def test_a_percentage_is_the_number_that_the_sheet_shows(book, number_format, shown):
    path = book([["share", "n"], [0.07, 1], [0.07, 2]], with_format("A2:A3", number_format))
    assert read_file(path, decimal=",")[0]["share"] == [shown, shown]


def test_a_plain_number_among_percentages_is_named(book):
    path = book(ROWS, with_format("A2:A12", "0%"))
    with pytest.raises(ValueError, match=r"line 13, column 'dose': '2.75' is not a number in %"):
        read_file(path)


def test_times_and_durations_are_read_under_any_format(book):
    rows = [["t", "n"], [0.25, 1], [0.5, 2], [1.5, 3]]
    for number_format in ("[h]:mm", "h:mm"):
        path = book(rows, with_format("A2:A4", number_format))
        assert read_file(path)[0]["t"] == [21_600, 43_200, 129_600]


def test_merged_cells_fill_their_rows_and_columns_but_a_title_stays_a_title(book):
    rows = [["Field trial"], ["site", "am", "pm"]]
    rows += [[{0: "north", 6: "south"}.get(n), n, None if n == 3 else -n] for n in range(12)]
    table, [note] = read_file(book(rows, merging("A1:C1", "A3:A8", "A9:A14", "B6:C6")))
    assert table["site"] == ["north"] * 6 + ["south"] * 6
    assert table["pm"][2:5] == [-2, 3, -4]
    assert "'Field trial'" in note


def test_cells_that_are_merged_only_to_be_larger_add_no_rows_or_columns(book):
    rows = [["a", None, "b"], [1, None, 2], [], [3, None, 4], [], [5, None, 6]]
    path = book(rows, merging("A1:B1", "A2:B3", "A4:B5", "C2:C3", "C4:C5"))
    assert read_file(path)[0] == {"a": [1, 3, 5], "b": [2, 4, 6]}


FORMULAS = [["mass", "twice", "y"], *([n, f"=A{n + 2}*2", n % 3] for n in range(12))]


@pytest.mark.parametrize("stored", ["", "0"])
def test_a_formula_that_was_never_calculated_is_named(book, stored):
    path = book(FORMULAS)
    edit_part(path, SHEET_XML, r"</f><v ?/>|</f><v></v>", f"</f><v>{stored}</v>")
    with pytest.raises(ValueError, match=r"line 2, column 'twice'.*B2 was never.*drop=\['twice'\]"):
        read_file(path)
    assert list(read_file(path, drop="twice")[0]) == ["mass", "y"]


def test_calculated_formulas_give_their_values_even_zeros_and_empty_texts(book):
    path = book(FORMULAS)
    edit_part(path, SHEET_XML, r"</f><v ?/>|</f><v></v>", "</f><v>0</v>")
    edit_part(path, "xl/workbook.xml", ' fullCalcOnLoad="1"', "")
    edit_part(path, SHEET_XML, r'<c r="B2">(<f>.*?</f>)<v>0</v>', r'<c r="B2" t="str">\1<v></v>')
    assert read_file(path)[0]["twice"] == [None] + [0] * 11


def test_an_error_among_zeros_and_ones_is_named(book):
    path = book([["flag", "y"], *(["#DIV/0!" if n % 3 == 1 else n % 2, n] for n in range(30))])
    with pytest.raises(
        ValueError, match=r"line 3, column 'flag': '#DIV/0!'.*spreadsheet's formula"
    ):
        read_file(path)
    assert read_file(path, blanks="#DIV/0!")[0]["flag"][:3] == [0, None, 0]


def test_an_error_among_words_gets_a_note(book):
    path = book([["kind", "y"], *([["red", "blue", "#REF!"][n % 3], n] for n in range(30))])
    assert "error '#REF!' in column 'kind'" in read_file(path)[1][0]


def test_dates_that_were_half_converted_are_refused(book):
    def opened_month_first(day):
        return f"{day:%d/%m/%Y}" if day.day > 12 else dt.datetime(day.year, day.day, day.month)

    with pytest.raises(ValueError, match=r"line 14, column 'day'.*25 other cells are stored as"):
        read_file(book([["day", "n"], *([opened_month_first(day), 1] for day in DAYS)]))


def test_a_few_dates_typed_as_text_among_real_ones_are_read(book):
    cells = [*DAYS[:20], "21/01/2023", "2023-01-22"]
    table, _ = read_file(book([["day", "n"], *([cell, 1] for cell in cells)]))
    assert table["day"] == [day.isoformat() for day in DAYS[:22]]


@pytest.mark.parametrize("every", [2, 5, 50])
def test_dates_mixed_with_serial_numbers_are_refused(book, every):
    cells = [day if n % every else 45_000 + n for n, day in enumerate(DAYS, start=1)]
    with pytest.raises(ValueError, match="mixes dates with a spreadsheet's serial numbers"):
        read_file(book([["day", "n"], *([cell, 1] for cell in cells)]))


@pytest.mark.parametrize(
    "cells",
    [
        ["Ann Lee", "Bo Ek", "Cy Fox"],
        ["1;2;3", "4;5;6", "7;8;9"],
        ["a,b", 'say "hi', "two\nlines"],
        ["T:1 H:2", "T:3 H:4", "T:5 H:6"],
    ],
)
def test_a_cell_is_never_split(book, cells):
    table, _ = read_file(book([["full name"], *([cell] for cell in cells * 3)]))
    assert table == {"full name": cells * 3}


def test_names_and_numbers_are_as_stored(book):
    rows = [["# of rooms", "% sold", "rate"], *([n, "1,5", 1.125] for n in range(9))]
    table, notes = read_file(book(rows), decimal=",")
    assert (list(table), notes) == (rows[0], [])
    assert (table["% sold"], table["rate"]) == ([1.5] * 9, [1.125] * 9)
    assert list(read_file(book([["# 1", "b"], [1, 2], [3, 4]]))[0]) == ["# 1", "b"]


def test_a_lone_column_of_time_stamps_keeps_its_rows(book):
    stamps = [DAYS[0] + dt.timedelta(hours=hours) for hours in range(24)]
    path = book([["when"], *([stamp] for stamp in stamps)], with_format("B30:B30", "0.0"))
    assert read_file(path)[0] == {"when": [stamp.isoformat() for stamp in stamps]}


def test_empty_cells_cost_nothing_however_far_out(book):
    def change(book):
        for address in ("XFD1", "A20000", "XFD1048576"):
            book.active[address].number_format = "0.0"
        book.active.merge_cells("D30:E31")

    path = book(ROWS, change)
    edit_part(path, SHEET_XML, "D30:E31", "D30:XFC1048575")
    tracemalloc.start()
    table, _ = read_file(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert table == TABLE
    assert peak < 20e6


def test_cells_that_are_scattered_all_over_a_sheet_are_refused(book):
    path = book([], lambda book: [book.active.cell(n, n, 1) for n in range(1, 4000)])
    with pytest.raises(ValueError, match="make no table"):
        read_file(path)


def test_a_row_that_sums_its_columns_by_formula_is_skipped_whatever_its_label(book):
    rows = [*ROWS[:7], ["=SUM(A2:A7)", "=SUBTOTAL(9,B2:B7)"], *ROWS[7:]]
    table, [note] = read_file(book(rows))
    assert table == TABLE
    assert "line 8, which holds totals" in note


def test_notes_below_the_table_are_refused_with_their_lines(book):
    rows = [["name", "age"], *([f"N{n}", 20 + n] for n in range(40))]
    path = book([*rows, ["END OF REPORT"] * 2, ["PRINTED TODAY"] * 2])
    with pytest.raises(ValueError, match=r"line 42.*pass skip_lines=\[42, 43\]"):
        read_file(path)
    assert len(read_file(path, skip_lines=[42, 43])[0]["age"]) == 40


def test_many_notes_below_a_short_table_do_not_make_its_numbers_text(book):
    notes = [[f"See note {letter}"] * 2 for letter in "abcde"]
    with pytest.raises(ValueError, match=r"skip_lines=\[14, 15, 16, 17, 18\]"):
        read_file(book([["name", "n"], *([f"N{n}", n] for n in range(12)), *notes]))


def test_a_table_may_start_in_another_column_than_its_sheet(book):
    rows = [["Report"], [], *ROWS[:5], ["Second batch"], *ROWS[5:], [], ["Source: our lab"]]
    assert read_file(book([[None, None, *row] for row in rows]))[0] == TABLE


def test_a_finding_in_many_columns_gives_one_note(book):
    rows = [[f"c{n}" for n in range(314)], *([f"{row} kg"] * 314 for row in range(5))]
    [note] = read_file(book(rows))[1]
    assert "column 'c0' without its unit" in note
    assert note.endswith("and 305 more.")


def test_a_short_list_is_read_if_no_sheet_has_more_of_a_table(book):
    prose = [[f"This is line {n} of the notes."] for n in range(30)]
    sizes = [["site", "size"], ["north", 1], ["south", 2]]
    assert list(read_file(book(Notes=prose, Data=sizes))[0]) == ["site", "size"]


def test_percentages_that_half_lost_their_format_are_refused(book):
    rows = [["share", "y"], *([n / 50, n] for n in range(1, 41))]
    with pytest.raises(ValueError, match=r"line 22, column 'share': '0.42'.*Format them all"):
        read_file(book(rows, with_format("A2:A21", "0%")))


def test_a_plain_0_among_percentages_is_0(book):
    path = book([["share", "n"], [0.07, 1], [0.5, 2], [0, 3]], with_format("A2:A3", "0%"))
    assert read_file(path)[0]["share"] == [7, 50, 0]


def test_a_heading_that_is_merged_across_the_table_is_skipped(book):
    rows = [["site", "dose", "effect"], ["North"]]
    rows += [["aa", *row] for row in ROWS[1:7]] + [["South"]] + [["bb", *row] for row in ROWS[7:]]
    table, [note] = read_file(book(rows, merging("A2:C2", "A9:C9")))
    assert table == {"site": ["aa"] * 6 + ["bb"] * 6, **TABLE}
    assert "(2, 9), such as 'North'" in note


def test_a_second_table_below_is_refused_with_the_lines_to_skip(book):
    path = book([*ROWS, [], *OTHER[:5]])
    with pytest.raises(ValueError, match=r"line 15: 'a, b' .* skip_lines=range\(15, 20\)"):
        read_file(path)
    assert read_file(path, skip_lines=range(15, 20)) == (TABLE, [])


def calculated(path):
    """Give every formula the result 5, as if a spreadsheet had saved the file."""
    edit_part(path, SHEET_XML, r"</f><v\s*/>|</f><v></v>", "</f><v>5</v>")
    return path


@pytest.mark.parametrize("function", ["AVERAGE", "MEDIAN", "_xlfn.STDEV.S"])
def test_a_formula_that_sums_up_its_column_marks_a_total(book, function):
    table, [note] = read_file(calculated(book([*ROWS, [9, f"={function}(B2:B13)"]])))
    assert table == TABLE
    assert "14" in note


def test_a_formula_over_earlier_rows_in_most_rows_is_data(book):
    rows = [*ROWS[:4], *([n, f"=SUM(B{n - 3}:B{n - 1})"] for n in range(5, 20))]
    table, notes = read_file(calculated(book(rows)))
    assert (len(table["effect"]), notes) == (18, [])


def test_the_total_row_of_a_formatted_table_is_skipped(book):
    def as_table(book):
        book.active.add_table(Table(displayName="Doses", ref="A1:B14", totalsRowCount=1))

    rows = [*ROWS, ["=SUBTOTAL(101,Doses[dose])", "=SUBTOTAL(104,Doses[effect])"]]
    table, [note] = read_file(calculated(book(rows, as_table)))
    assert table == TABLE
    assert "14" in note


def test_an_escaped_line_break_is_a_line_break(book):
    rows = [["full_x000D_\nname", "n"], ["Ann_x000D_\nLee", 1], ["Bo_x000D_", 2]]
    assert read_file(book(rows))[0]["full name"] == ["Ann\nLee", "Bo"]


def test_an_older_format_is_refused_with_the_way_to_convert_it(tmp_path):
    (tmp_path / "t.xls").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(500))
    with pytest.raises(ValueError, match=r"Save it as \.xlsx"):
        tn.read_csv(tmp_path / "t.xls")
