"""Files as loggers, instruments and banks write them."""

import io
import re

import numpy as np
import pytest
from csv_cases import read, read_with_notes, refusal

import tinynn as tn

ROWS = 40
A, B, C = (np.random.default_rng(0).uniform(10, 90, (3, ROWS)).round(2)).tolist()
CLOCKS = [f"10:{minute:02}:07" for minute in range(ROWS)]
TIMES = [36_007.0 + 60 * minute for minute in range(ROWS)]
MOMENTS = [f"2021-03-15T{clock}" for clock in CLOCKS]
WORDS = [["Tesco", "Rent for March", "Cafe Nero", "Salary"][row % 4] for row in range(ROWS)]


def lines(form, between=None):
    """A line for each row, with another `between` every ten."""
    rows = zip(CLOCKS, A, B, C, WORDS, strict=True)
    texts = [form.format(t=t, a=a, b=b, c=c, w=w) + "\n" for t, a, b, c, w in rows]
    extra = [between + "\n" if between and n % 10 == 9 else "" for n in range(ROWS)]
    return "".join(map(str.__add__, texts, extra))


def numbered(*columns):
    return {str(place): column for place, column in enumerate(columns, 1)}


PLAIN = lines("{a},{b},{c}")
ABC = {"a": A, "b": B, "c": C}
BANK = {"Date": MOMENTS, "Text": WORDS, "Amount": A}
SETTINGS = "".join(f"Setting {n},{n * 3}\n" for n in range(70))
FILES = {
    "comments above": ("# key: value\n" * 45 + "a,b,c\n" + PLAIN, ABC),
    "thousands of comments": ("# key: value\n" * 5000 + "a,b,c\n" + PLAIN, ABC),
    "prose above": ("This is line 7 of the notes, which go on.\n" * 300 + "a,b,c\n" + PLAIN, ABC),
    "settings above": (SETTINGS + "a,b,c\n" + PLAIN, ABC),
    "padded settings": (SETTINGS.replace("\n", ",\n") + "a,b,c\n" + PLAIN, ABC),
    "settings as wide": (SETTINGS + "Mode,Fast\na,b\n" + lines("{a},{b}"), {"a": A, "b": B}),
    "settings with signs": ("[Setup]\n" + "Gain=2\nRate: 50 Hz\n" * 40 + "a,b,c\n" + PLAIN, ABC),
    "settings and no header": (SETTINGS + "\n" + PLAIN, numbered(A, B, C)),
    "a small table above": ("Serial,Rate,Channels\n104,50,3\na,b,c\n" + PLAIN, ABC),
    "settings above spaces": (SETTINGS + "a b c\n" + lines("{a} {b} {c}"), ABC),
    "settings above tabs": ("Gain\t2\nMode\tAC\n" * 40 + "a\tb\tc\n" + lines("{a}\t{b}\t{c}"), ABC),
    "comments above aligned": (
        "# station 4, north\n" * 80 + "      a      b      c\n" + lines("{a:7}{b:7}{c:7}"),
        ABC,
    ),
    "arff": (
        "% remark\n" * 70
        + "@relation r\n\n@ATTRIBUTE a numeric\n@attribute 'the text' string\n@data\n"
        + lines("{a},'{w}'")
        + "%\n%\n",
        {"a": A, "the text": WORDS},
    ),
    "header again": ("a,b,c\n" + lines("{a},{b},{c}", "a,b,c"), ABC),
    "header and units again": ("a,b,c\ns,V,mA\n" + lines("{a},{b},{c}", "a,b,c\ns,V,mA"), ABC),
    "restarts": ("Booting\na,b,c\n" + lines("{a},{b},{c}", "\nBooting v1.2\na,b,c"), ABC),
    "status": ("a,b,c\n" + lines("{a},{b},{c}", "RESET"), ABC),
    "padded status": ("a,b,c\n" + lines("{a},{b},{c}", "RESET,,"), ABC),
    "status with a number": ("a,b,c\n" + lines("{a},{b},{c}", "Battery low, 3.1"), ABC),
    "errors in every cell": ("a,b,c\n" + lines("{a},{b},{c}", "ERR,ERR,ERR"), ABC),
    "comments between": ("a,b,c\n" + lines("{a},{b},{c}", "# 1,2,3"), ABC),
    "rules between": ("a,b,c\n" + lines("{a},{b},{c}", "--------"), ABC),
    "status among spaces": ("a b c\n" + lines("{a} {b} {c}", "Sensor read failed"), ABC),
    "status and no header": (lines("{a},{b},{c}", "WiFi lost"), numbered(A, B, C)),
    "legend": ("a,b,c\n" + PLAIN + "\n" + "Legend line number 4\n" * 6, ABC),
    "long legend": ("a,b,c\n" + PLAIN + "\n" + "x = a note, with a comma\n" * 60, ABC),
    "statistics below": ("a,b,c\n" + PLAIN + "\nSamples,40\nEnd of file\n", ABC),
    "units and sampling": ("a,b,c\ns,V,Deg C\n,Smp,Avg\n" + PLAIN, ABC),
    "units in brackets": ("a,b,c\n[s],[sccm],[Torr]\n" + PLAIN, ABC),
    "campbell": (
        '"TOA5","Site","CR1000","1234"\n"TIMESTAMP","a","b","c"\n"TS","Volts","Deg C","%"\n'
        + '"","Min","Avg","Smp"\n'
        + lines('"2021-03-15 {t}",{a},{b},{c}'),
        {"TIMESTAMP": MOMENTS, **ABC},
    ),
    "buoy": ("#a b\n#m/s degC\n" + lines("{a} {b}"), {"#a": A, "b": B}),
    "units beside names": (
        "a (s) b (V) c\n" + lines("{a} {b} {c}"),
        {"a (s)": A, "b (V)": B, "c": C},
    ),
    "glued units": ("a,b,c\n" + lines("{a}V,{b}C,{c}hPa"), ABC),
    "unusual units": ("a,b,c\n" + lines("{a}NTU,{b} µg/m³,{c}A"), ABC),
    "two spaces": (lines("03/15/2021  {t} {a} {b}"), numbered(MOMENTS, A, B)),
    "stamp and spaces": (lines("2021-03-15 {t} {a} {b}"), numbered(MOMENTS, A, B)),
    "stamp under one name": (
        "when a b\n" + lines("2021-03-15 {t} {a} {b}"),
        {"when": MOMENTS, "a": A, "b": B},
    ),
    "stamp under two names": (
        "day clock a\n" + lines("2021-03-15 {t} {a}"),
        {"day": ["2021-03-15T00:00:00"] * ROWS, "clock": TIMES, "a": A},
    ),
    "stamp then commas": (lines("03/15/2021 {t} {a}C, {b}C, {c}C"), numbered(MOMENTS, A, B, C)),
    "stamp in brackets": (lines("[2021-03-15 {t}] {a};{b}"), numbered(MOMENTS, A, B)),
    "stamp then tab": (lines("{t}\t{a},{b},{c}"), numbered(TIMES, A, B, C)),
    "stamp in words": (lines("Mon Mar 15 {t} 2021 {a} {b}"), numbered(MOMENTS, A, B)),
    "stamp and one reading": (lines("2021-03-15 {t}: {a}"), numbered(MOMENTS, A)),
    "stamped status": (
        "t,a,b\n" + lines("2021-03-15 {t},{a},{b}", "2021-03-15 11:00:00,Logger restarted"),
        {"t": MOMENTS, "a": A, "b": B},
    ),
    "serial monitor": (lines("{t}.000 -> {a},{b},{c}"), numbered(TIMES, A, B, C)),
    "serial monitor with a header": (
        "10:00:00.000 -> Starting up\n10:00:00.000 -> a,b,c\n"
        + lines("{t}.000 -> {a},{b},{c}", "10:00:00.000 -> Sensor failed"),
        {"time": TIMES, **ABC},
    ),
    "serial plotter": (lines("a:{a},b:{b},c:{c}"), ABC),
    "pairs and spaces": ("Ready\n" + lines("a:{a} b:{b} c:{c}", "Failed to read!"), ABC),
    "pairs and tabs": (lines("a={a}\tb={b}\tc={c}"), ABC),
    "pairs in prose": (
        lines("Humidity: {a} %  Air temp: {b} *C"),
        {"Humidity": A, "Air temp": B},
    ),
    "stamped pairs": (lines("{t}.000 -> a = {a}V, b = {b}"), {"time": TIMES, "a": A, "b": B}),
    "pairs with a word": (lines("a={a} mode=on"), {"a": A, "mode": ["on"] * ROWS}),
    "pairs with two readings": (lines("T: {a}°C {b}°F  H: {c}%"), {"T": A, "T.2": B, "H": C}),
    "one pair": (lines("Distance: {a} cm"), {"Distance": A}),
    "compact stamps": (
        "t,a\n" + lines("20210315_{t},{a}").replace(":", ""),
        {"t": MOMENTS, "a": A},
    ),
    "stamps of digits": (
        "t,a\n" + lines("20210315{t},{a}").replace(":", ""),
        {"t": MOMENTS, "a": A},
    ),
    "bank": (
        "Account name,Current\nBalance,£1204.50\n\nDate,Text,Amount\n"
        + lines('15/03/2021 {t},{w},"+ £{a}"')
        + "\nArranged overdraft limit,15/03/2021\n",
        BANK,
    ),
    "german bank": (
        '"Konto:";"DE02 1203";\n"Von:";"01.03.2021";\n\n"Date";"Text";"Amount";\n'
        + lines('"15X03X2021 {t}";"{w}";"{a} €";').replace(".", ",").replace("X", "."),
        BANK,
    ),
    "bank with credits": ("Date,Text,Amount\n" + lines("15 Mar 2021 {t},{w},{a} CR"), BANK),
    "german debits": (
        "a;b\n" + lines("{a:.2f} H;{b:.2f} S").replace(".", ","),
        {"a": A, "b": [-b for b in B]},
    ),
    "dashes for units": ("a,b,c\n,-,-\n" + PLAIN + "```\n", ABC),
    "stars around": ("a,b,c\n***,***,***\n" + PLAIN + "***,***,***\n", ABC),
    "a last name with no cells": ("a,b,c,note\n" + PLAIN, {**ABC, "note": [None] * ROWS}),
    "settings around no header": (
        "TITLE,\nFIRSTX,800\nNPOINTS,40\nXYDATA\n" + lines("{a},{b}") + "\nBand,2 nm\nStep,1\n",
        numbered(A, B),
    ),
    "status among text": ("w,a,b\n" + lines("{w},{a},{b}", "RESET"), {"w": WORDS, "a": A, "b": B}),
    "pairs after a comma": (lines("2021-03-15 {t},a={a},b={b}"), {"time": MOMENTS, "a": A, "b": B}),
    "pairs after a count": (lines("{c} a:{a} b:{b}"), {"time": C, "a": A, "b": B}),
    "pairs in braces": (lines('{{"a": {a}, "b": {b}, "c": {c}}}'), ABC),
    "unpadded clock": (lines("2021/3/15 {t},{a}").replace(":0", ":"), numbered(MOMENTS, A)),
    "minutes and seconds": (
        "t,a\n" + lines("_{t}.5,{a}").replace("_10:", ""),
        {"t": [time - 35_999.5 for time in TIMES], "a": A},
    ),
    "words for settings and no header": ("Gain,4\nOperator,JS\n\n" + PLAIN, numbered(A, B, C)),
    "settings as wide and no header": ("Gain,4\nRate,100\n" + lines("{a},{b}"), numbered(A, B)),
    "settings under a header": (
        "Title,CPI\nRelease date,20-03-2024\nImportant notes,\n" + lines("{a},{b}"),
        {"Title": A, "CPI": B},
    ),
    "status in one column": ("a\n" + lines("{a}", "Sensor timeout, retry 2"), {"a": A}),
    "a word in one column": (lines("{a}", "RESET"), numbered(A)),
    "stamped status among pairs": (
        lines("{t}.000 -> a:{a},b:{b}", "10:00:00.000 -> low battery"),
        {"time": TIMES, "a": A, "b": B},
    ),
    "pairs after a level": (lines("2021-03-15 {t},000 INFO a={a}"), {"time": MOMENTS, "a": A}),
    "coloured pairs after a tag": (
        lines("\x1b[0;32mI ({c}) app: a={a} b={b}\x1b[0m"),
        {"time": C, "a": A, "b": B},
    ),
    "a line for each reading": ("Ready\n" + lines("a = {a} *C\nb = {b} %\nc = {c} hPa\n"), ABC),
    "and nothing between rows": (lines("a: {a}\nb: {b}\nc: {c}", "Failed to read"), ABC),
    "and a stamp on each": (lines("{t} -> a={a}\n{t} -> b={b}"), {"time": TIMES, "a": A, "b": B}),
    "errors under the header": ("a,b,c\nERR,ERR,ERR\n" + PLAIN, ABC),
    "a comment under the header": ("a,b,c\n# first,second,third\n" + PLAIN, ABC),
    "tuples": (lines("({a}, {b}, {c})"), numbered(A, B, C)),
    "a count of rows": (" a | b\n---+---\n" + lines("{a} | {b}") + "(40 rows)\n", {"a": A, "b": B}),
    "units of an index": ("a,b\n2020=100,in (%)\n" + lines("{a},{b}"), {"a": A, "b": B}),
    "totals with no label": (
        "w,a,b\n" + lines("{w},{a},{b}") + f",{sum(A):.2f},{sum(B):.2f}\n",
        {"w": WORDS, "a": A, "b": B},
    ),
    "a last row with no label": (
        "w,a,b\n" + lines("{w},{a},{b}") + f",{sum(A):.2f},7\n",
        {"w": [*WORDS, None], "a": [*A, round(sum(A), 2)], "b": [*B, 7]},
    ),
    "text and a source": (
        "Text,a\n" + lines("{w},{a}") + "Total,9\n\nSource: our own survey,\nProvisional\n",
        {"Text": WORDS, "a": A},
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_the_table_is_found(name):
    text, table = FILES[name]
    assert read(text) == table


def test_readings_on_lines_of_their_own_stay_together_across_blocks():
    text = lines("a: {a}\nb: {b}\nc: {c}") * 300
    assert read(text) == {name: values * 300 for name, values in ABC.items()}


def test_and_across_any_number_of_empty_lines():
    text = lines("a: {a}\nb: {b}\nc: {c}")
    gap = "\n" * 900_000
    assert read(text + gap + text + gap) == {name: values * 2 for name, values in ABC.items()}


@pytest.mark.parametrize("typo", ["2x.5", "about 3"])
def test_a_typo_in_a_single_column_is_no_status_line(typo):
    assert "line 42" in refusal(f"a\n{lines('{a}')}{typo}\n{lines('{a}')}")


def test_one_note_counts_the_lines_that_are_skipped():
    text = "Pump 4\na,b,c\ns,V,V\n" + lines("{a},{b},{c}", "RESET") + "\nEnd of the log\n"
    assert read_with_notes(text)[1] == (
        "the file: Skipped 7 lines that are not data (1, 3, 14, 25, 36, 47, ...), such as 'Pump 4'."
    )


@pytest.mark.parametrize(
    "line", ["21.5,3", "21.5", "1,2,3,4", "2x.5,3", "1,2,3,1,2,3", "1,ERR,3", "b,a,c", "x,y,z"]
)
def test_a_line_like_damaged_data_or_other_names_is_refused_by_number(line):
    assert "line 42" in refusal(f"a,b,c\n{PLAIN}{line}\n{PLAIN}")


def test_a_row_of_text_and_words_is_not_taken_for_a_status_line():
    rows = lines("{w},{a},{b}")
    assert "line 42, column 'a'" in refusal(f"w,a,b\n{rows}Rent,unknown,unknown\n{rows}")


def test_a_short_header_gets_one_message():
    message = refusal("Sensor test\nOn\na,b,c\n" + lines("0.5,{a},{b},{c}"))
    assert re.search("line 3: it has 3 names over rows of 4 cells", message)


def test_a_pair_that_is_missing_is_a_blank():
    assert read(lines("a:{a},b:{b}") + "b:5\nb:6,a:7\n") == {"a": [*A, None, 7], "b": [*B, 5, 6]}


def test_a_stamped_log_whose_board_restarts_skips_the_second_header():
    lines = ["soil,light", *(f"{800 + n},{n}" for n in range(20))] * 2
    text = "".join(f"14:00:{at:02}.250 -> {line}\n" for at, line in enumerate(lines))
    with pytest.warns(UserWarning, match="Skipped 1 line"):
        table = tn.read_csv(io.StringIO(text))
    assert table["light"].tolist() == [*range(20)] * 2
