import re

import numpy as np
import pytest
from csv_cases import column, read, read_with_notes, refusal


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31",
        "2024/1/31",
        "2024.01.31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "31. 1. 2024",
        "31-01-2024",
        "1/31/24",
        "31.01.24",
        "31 Jan 2024",
        "31-JAN-24",
        "31Jan2024",
        "January 31, 2024",
        "Jan. 31st 2024",
        "Wednesday, 31 January 2024",
        "31. Januar 2024",
        "31 de enero de 2024",
        "2024年1月31日",
    ],
)
def test_a_day_is_read_in_any_spelling(text):
    assert column(text, "NA") == ["2024-01-31T00:00:00", None]


@pytest.mark.parametrize(
    "text",
    [
        "2024-02-29T15:04:00",
        "2024-02-29 15:04",
        "2024-02-29T15:04:00Z",
        "2024-02-29T15:04+05:30",
        "2024-02-29 15:04:00 -0500",
        "2/29/2024 3:04 PM",
        "Thu, 29 Feb 2024 15:04:00 GMT",
        "Thu Feb 29 15:04:00 PST 2024",
        "20240229T150400Z",
        "20240229:1504",
        "2024-02-29 1504",
        "2024-02-29_15h04",
        "29 févr. 2024 15:04",
    ],
)
def test_a_moment_keeps_its_clock_as_written(text):
    assert column(text) == ["2024-02-29T15:04:00"]


@pytest.mark.parametrize(
    "text", ["2024-04", "2024 APR", "Apr-24", "2024M04", "2024-Q2", "2024Q2", "Q2 2024"]
)
def test_a_month_or_a_quarter_is_its_first_day(text):
    assert column(text) == ["2024-04-01T00:00:00"]


def test_codes_like_quarters_are_text():
    assert column("1001Q2", "2024Q7") == ["1001Q2", "2024Q7"]


def test_a_duration_may_count_days():
    assert column("0 days 00:01:30", "2 days, 1:00:00") == [90, 176_400]


def test_times_past_the_clock_or_the_calendar_are_no_dates():
    for typo in ("2024-01-03 24:01", "2024-01-03 10:60", "1/3/2024 13:00 PM", "1900-02-29"):
        with pytest.raises(ValueError, match=r"line 4.* is not a date"):
            column("2024-01-01", "2024-01-02", typo, "2024-01-04")


def test_every_day_agrees_with_numpy():
    days = np.arange("1895-01-01", "2105-01-01", dtype="datetime64[D]")
    assert column(*days.astype(str)) == days.astype("datetime64[s]").astype(str).tolist()


def test_an_unclear_order_is_settled_by_the_file_or_refused():
    assert column("01/02/2024", "13/02/2024")[0].startswith("2024-02-01")
    assert column("01/02/2024", "02/13/2024")[0].startswith("2024-01-02")
    assert column("01/02/03", date_order="ymd")[0].startswith("2001-02-03")
    assert read("a,b\n01/02/2024,13/02/2024\n")["a"][0].startswith("2024-02-01")
    message = refusal("a,b\n01/01/2024,1\n01/02/2024,1\n")
    assert re.search("line 3, column 'a'.*date_order='dmy' or date_order='mdy'", message)
    assert "date_order='ymd'" in refusal("a,b\n24-01-15,1\n24-02-28,1\n24-02-01,1\n")


@pytest.mark.parametrize("typo", ["2023-02-29", "2024-13-01", "soon", "45000"])
def test_a_typo_names_its_cell(typo):
    with pytest.raises(ValueError, match=f"line 4, column 'x': '{typo}' is not a date"):
        column("2024-01-01", "2024-01-02", typo, "2024-01-04")


def test_two_digit_years_that_land_in_the_future_get_a_note():
    table, notes = read_with_notes("born,n\n15/03/65,1\n25/01/70,2\n")
    assert [day[:4] for day in table["born"]] == ["2065", "1970"]
    assert "'15/03/65' in column 'born' as a day in 2065" in notes
    assert read_with_notes("born,n\n15/03/2065,1\n25/01/70,2\n25/01/24,2\n")[1] == ""


def test_many_serial_numbers_among_dates_do_not_make_the_column_text():
    cells = [f"2024-01-{n + 1:02}" if n % 2 else str(45_000 + n) for n in range(30)]
    with pytest.raises(ValueError, match=r"line 2.*mixes dates with a spreadsheet's serial"):
        column(*cells)
