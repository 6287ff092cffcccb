import csv
import gzip
import io
import locale
import math
import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
import warnings
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tinynn as tn
from tinynn._native import csv as native
from tinynn.limits import MAX_COLUMNS, MAX_ROW_BYTES
from tinynn.tables.files import reader, scanning, source
from tinynn.tables.files.options import Expected, Options

HEADER = ["name", "kind", "day", "price", "count"]
ROWS = [
    ["Berg, Anna", "red", "2024-01-15", "1234.5", "3"],
    ['Bob "B" Cole', "blue", "2024-02-03", "-20.25", "12"],
    ["Cy Dunn", "red", "2024-03-25", "", "7"],
    ["Zoë Ek", "", "2023-12-01", "0.125", "45000"],
    ["Ed Fox", "blue", "", "99", "1"],
]
CLEAN = {
    "name": [row[0] for row in ROWS],
    "kind": ["red", "blue", "red", None, "blue"],
    "day": [f"{row[2]}T00:00:00" if row[2] else None for row in ROWS],
    "price": [1234.5, -20.25, None, 0.125, 99.0],
    "count": [3.0, 12.0, 7.0, 45000.0, 1.0],
}


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def plain(column):
    if column.dtype.kind == "M":
        return [None if text == "NaT" else text for text in column.astype(str).tolist()]
    return [None if value != value else value for value in column.tolist()]


def read_with_notes(text, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = tn.read_csv(
            io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options
        )
    notes = " ".join(str(warning.message) for warning in caught)
    return {name: plain(column) for name, column in table.items()}, notes


def read(text, **options):
    return read_with_notes(text, **options)[0]


def column(*cells, separator=",", **options):
    rows = [["x", "n"], *([cell, "7"] for cell in cells)]
    return read(written(rows, delimiter=separator), **options)["x"]


def refusal(text, **options):
    with pytest.raises(ValueError) as error:
        read(text, **options)
    return str(error.value)


def changed(change, rows=ROWS):
    return [[change(cell) for cell in row] for row in rows]


def aligned(pad, gap="  "):
    rows = [HEADER, *ROWS]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return "".join(gap.join(map(pad, row, widths)) + "\n" for row in rows)


def with_commas(cell):
    return cell.replace(".", ",")


TEXT = written([HEADER, *ROWS])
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
def test_the_size_of_blocks_and_the_threads_change_nothing(saving, monkeypatch):
    text = SAVINGS[saving]
    if not saving.startswith(("R row names", "pandas index", "totals", "no last line end")):
        text += "".join(text.splitlines(keepends=True)[-2:]) * 40
    whole = read(text)
    monkeypatch.setattr(source, "BLOCK_BYTES", 7)
    monkeypatch.setattr(scanning, "_THREADED_BYTES", 0)
    monkeypatch.setattr(scanning, "default_threads", lambda: 3)
    assert read(text) == whole


class TestThreads:
    @pytest.fixture(autouse=True)
    def small_pieces(self, monkeypatch):
        monkeypatch.setattr(source, "BLOCK_BYTES", 2**16)
        monkeypatch.setattr(scanning, "_THREADED_BYTES", 0)
        monkeypatch.setattr(scanning, "_SHARED_CELLS", 1)
        monkeypatch.setattr(scanning, "default_threads", lambda: 3)

    def test_rows_keep_their_order(self):
        rows = [[n, f"w{n % 7}", n / 4] for n in range(20_000)]
        table = read(written([list("abc"), *rows]))
        assert list(zip(*table.values(), strict=True)) == list(map(tuple, rows))

    @pytest.mark.parametrize(("fault", "said"), [(b"1,2,3", "3 cells"), (b"\xe9,2", "not utf-8")])
    def test_the_first_fault_names_its_line(self, fault, said):
        rows = b"1.5,2\n" * 40_000 + fault + b"\n"
        assert re.search(f"line 40002: .*{said}", refusal(b"a,b\n" + rows * 2))

    @pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
    def test_a_failure_or_ctrl_c_stops_them_all(self, error, monkeypatch):
        pieces, before = [], threading.active_count()

        def append(_, piece):
            pieces.append(piece)
            if len(pieces) == 10:
                if error is MemoryError:
                    raise error
                signal.raise_signal(signal.SIGINT)
            time.sleep(0.002)

        monkeypatch.setattr(native.Columns, "append", append)
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # it may be ignored
        try:
            with pytest.raises(error):
                read(b"a\n" + b"1.5\n" * 64 * 2000)
        finally:
            signal.signal(signal.SIGINT, handler)
        assert len(pieces) < 2000 and threading.active_count() == before


@pytest.mark.skipif(sys.version_info[:2] == (3, 12), reason="it starts no threads at that point")
def test_a_thread_that_outlives_the_main_one_can_read_a_large_file():
    code = """if True:
        import io, threading, tinynn as tn
        def late():
            threading.main_thread().join()
            print(len(tn.read_csv(io.BytesIO(b"a,b\\n" + b"1.5,2\\n" * 400_000))["a"]))
        threading.Thread(target=late).start()"""
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"400000"]


def test_columns_grow_past_the_length_that_the_first_rows_suggest(monkeypatch):
    monkeypatch.setattr(native, "_SLAB_CELLS", 9000)
    rows = [[n, f"w{n % 7}", n / 4, n % 3, "x" * 900 * (n < 20)] for n in range(4000)]
    table = read(written([list("abcde"), *rows]))
    assert list(table.values()) == [
        [cell if cell != "" else None for cell in c] for c in zip(*rows, strict=True)
    ]


def test_columns_have_the_documented_types_and_a_clean_file_warns_of_nothing(tmp_path):
    (tmp_path / "t.csv").write_text(TEXT, "utf-8")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        table = tn.read_csv(tmp_path / "t.csv")
    assert [str(a.dtype) for a in table.values()] == ["object"] * 2 + ["datetime64[s]"] + [
        "float64"
    ] * 2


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


def test_text_files_compressed_files_and_pipes_are_read(tmp_path):
    with gzip.open(tmp_path / "t.gz", "wt", encoding="utf-8") as file:
        file.write(TEXT)
    reading, writing = os.pipe()
    os.write(writing, TEXT.encode())
    os.close(writing)
    for file in (io.StringIO(TEXT), gzip.open(tmp_path / "t.gz"), open(reading, "rb")):  # noqa: SIM115
        with file:
            assert plain(tn.read_csv(file)["price"]) == CLEAN["price"]


def test_a_column_of_blanks_can_be_both_copied_and_read_as_numbers():
    with source.open_source(io.BytesIO(b"a,b\nNA,1\n?,2\n"), Options()) as opened:
        [sheet] = reader.read_chunks(opened, Expected({"a": "number"}), ["a"])
    copy = sheet.copies["a"]
    assert [copy.labels[code] for code in copy.codes] == ["NA", "?"]
    assert plain(sheet.columns["a"]) == [None, None]


class TestHeader:
    @pytest.mark.parametrize("separator", ",;\t")
    def test_without_one_the_columns_are_numbered(self, separator):
        table = read(written(ROWS, delimiter=separator))
        assert table == {str(n): values for n, values in enumerate(CLEAN.values(), 1)}

    @pytest.mark.parametrize(
        ("text", "names", "rows"),
        [
            ("M,0.45,15\nF,0.35,7\nI,0.5,9\n", ["1", "2", "3"], 3),
            ("1,2,3\n4,5,6\n7,8,9\n2,2,2\n", ["1", "2", "3"], 4),
            ("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", ["1", "2", "3"], 4),
            ("red,big\nblue,big\nred,small\n", ["1", "2"], 3),
            ("red\xa0,big\nblue,tiny\nred\xa0,small\nblue,tiny\n", ["1", "2"], 4),
            ("colour,size\nred,big\nred,small\n", ["colour", "size"], 2),
            ("colour size\nred big\nred small\n", ["colour", "size"], 2),
            ("1.5,2\n", ["1", "2"], 1),
            ("t,n\n2024-02-29 15:04:00,7\n", ["t", "n"], 1),
            ("a,b\n", ["a", "b"], 0),
            ("a,b\n1,\n", ["a", "b"], 1),
            ("1,,,\n2,3,4,5\n6,7,8,9\n", ["1", "2", "3", "4"], 3),
            ("NA,?,3\n2,3,4\n6,7,8\n", ["1", "2", "3"], 3),
            ("Results\n1,2.5,3\n4,5.5,6\n", ["1", "2", "3"], 2),
            ("Report, 2024\n" + "6;33,6;0,627\n" * 9, ["1", "2", "3"], 9),
            ("kind,Body Mass (g),,\n13 Sep 2021,no,,\n", ["kind", "Body Mass (g)"], 1),
            ('"size" "when"\n"a, b" "15"\n"a, b" "10"\n', ["size", "when"], 2),
            ("Feb 11, 2022  -883.8\nJul 20, 2021  -39.07\n", ["1", "2"], 2),
            ("?\t?\n86.7\tF\n?\tF\n149.0\tF\n", ["1", "2"], 4),
            ("Results\n359.75 no\n793.1 no\n", ["1", "2"], 2),
            ("mass\n12 kg\n13 kg\n", ["mass"], 2),
            ("Results of trials\n1.5 2 3\n4 5 6\n", ["1", "2", "3"], 2),
            ("Id from to\n1 2 3\n4 5 6\n", ["Id", "from", "to"], 2),
            ("Sales, north\nx,y\n1,2\n3,5\n", ["x", "y"], 2),
            ("  -1.5  dark blue\n-10.25  dark blue\n   3.0        red\n", ["1", "2"], 3),
            ("a  b\n-- --\nx  p\ny  p\n", ["a", "b"], 2),
            ("a,b\n--,--\n", ["a", "b"], 0),
            ("1,5;2,5\n3,5;4,5\n", ["1", "2"], 2),
            ("1,5  2,5\n3,5  4,5\n", ["1", "2"], 2),
            ("x\n1,5\n2,25\n", ["x"], 2),
            ("start date\n31 Jan 2024\n1 Feb 2024\n", ["start date"], 2),
            ("city\nNew York\nLos Angeles\nOslo\n", ["city"], 3),
            ('x\n1\n""\n\n3\n', ["x"], 3),
            ("# x y\n1e0 2e0\n3e0 5e0\n", ["x", "y"], 2),
            ("#,name\n1,a\n2,b\n", ["#", "name"], 2),
            ("town,2019,2020\n" + "a,1.5,2.5\nb,3.5,1.5\n" * 5, ["town", "2019", "2020"], 10),
            ("0,1,2\n" + "0.5,0.25,0.75\n" * 10, ["0", "1", "2"], 10),
            ("400,410,420,y\n" + "0.5,0.25,0.75,3\n" * 3, ["400", "410", "420", "y"], 3),
            ("a,A,a.2,,b\n1,2,3,4,5\n", ["a", "A.3", "a.2", "4", "b"], 1),
            ('"two\nlines",b\n1,2\n', ["two lines", "b"], 1),
            (",a\n0.5,1\n0.7,2\n", ["1", "a"], 2),
            ("id,Delta 15 N\n", ["id", "Delta 15 N"], 0),
            ("Time speed mass\n1 2 3\n4 5 6\n", ["Time", "speed", "mass"], 2),
            ("Name Results\na 2\nb 5\n", ["Name", "Results"], 2),
            (
                "Dataset Model Accuracy\niris a 0.9\nwine b 0.8\n",
                ["Dataset", "Model", "Accuracy"],
                2,
            ),
            ("Score Database\n1 ab\n4 cd\n", ["Score", "Database"], 2),
            ("Data valor\n2024-01-31 2\n2024-02-01 5\n", ["Data", "valor"], 2),
            ("Id, Report, Score\n1,a,2\n4,b,5\n", ["Id", "Report", "Score"], 2),
            ("Time  data\n1.25\n2.25  3.25\n4.25  5.25\n", ["Time", "data"], 3),
            ("Time x1 x2\n\n1 2 3\n4 5 6\n", ["Time", "x1", "x2"], 2),
            ("x y\n\n1 2\n4 5\n", ["x", "y"], 2),
            ("Test results, age\n1,2\n4,5\n", ["Test results", "age"], 2),
            ("S8,ab\nS9,cd\nS10,ef\nS11,gh\n", ["1", "2"], 4),
            ("AB-1234,ab\nCD-5678,cd\nEF-9012,ef\n", ["1", "2"], 3),
            ("Al,al@a.org\nBo,bo@b.org\nCy,cy@c.org\n", ["1", "2"], 3),
            ("Q1,note\nA1,ab\nB2,cd\nA3,ef\n", ["Q1", "note"], 3),
            ("player1,player2\nplayer7,player9\nplayer5,player8\n", ["player1", "player2"], 2),
            ("word,tag\n" + "cat,noun\n" * 70 + "word,noun\n", ["word", "tag"], 71),
        ],
    )
    def test_it_is_told_from_data(self, text, names, rows):
        table = read(text)
        assert (list(table), len(table[names[0]])) == (names, rows)

    def test_a_first_row_that_could_be_either_is_refused_until_told(self):
        text = "1.5,abc,3\n" + "2.5,7,4\n" * 9
        assert re.search("line 1: .*header=True or header=False", refusal(text))
        assert list(read(text, header=True)) == ["1.5", "abc", "3"]
        assert "line 1, column '2': 'abc'" in refusal(text, header=False)

    def test_a_row_of_units_is_refused_until_skipped(self):
        text = "mass,length\nkg,m\n1,2\n3,4\n5,6\n"
        assert "skip_lines=[2]" in refusal(text)
        assert read(text, skip_lines=[2]) == {"mass": [1, 3, 5], "length": [2, 4, 6]}

    def test_units_are_not_taken_for_the_names_under_a_title(self):
        assert "skip_lines=[2]" in refusal("mass length\nkg m\n1 2\n3 4\n5 6\n")

    def test_two_rows_of_names_above_text_alone_are_refused_until_told(self):
        text = "Shop sales\ncolour size\n" + "red big\nblue small\n" * 4
        assert re.search(r"line 1: .*header=True or skip_lines=\[1\]", refusal(text))
        assert list(read(text, skip_lines=[1])) == ["colour", "size"]
        assert list(read(text, header=True)) == ["Shop", "sales"]

    @pytest.mark.parametrize(
        "title",
        [
            "Pump test data",
            "# Pump test data",
            "Monthly Sales Report",
            "Sales Report 2024",
            "Source: field notes",
            "Measured last week.",
            "Second pump trial\n",
        ],
    )
    @pytest.mark.parametrize("gap", [" ", "    "])
    def test_a_title_with_a_word_for_each_column_is_refused_until_told(self, title, gap):
        text = f"{title}\n" + "1.5 2 3\n4.5 5 6\n".replace(" ", gap) * 3
        assert re.search(r"line 1: .*header=True or skip_lines=\[1\]", refusal(text))
        assert list(read(text, skip_lines=[1])) == ["1", "2", "3"]
        assert list(read(text, header=True)) == title.removeprefix("# ").split()

    def test_so_is_a_title_with_a_comma_for_each_separator(self):
        assert "skip_lines=[1]" in refusal("Test results, 2024\n1.5,2\n4.5,5\n")

    def test_names_that_come_again_far_down_a_table_of_text_are_refused_until_told(self):
        text = "pink,big\n" + "red,small\nblue,tiny\n" * 50 + "pink,small\nred,big\n"
        assert re.search("line 1: .*'pink' comes again.*header=False", refusal(text))
        assert read(text, header=False)["1"][0] == "pink"
        assert list(read(text, header=True)) == ["pink", "big"]

    @pytest.mark.parametrize("title", ["", "Our own staff list\n\n"])
    @pytest.mark.parametrize("mark", [", ", ",", "; "])
    def test_aligned_words_may_hold_a_separator_in_every_row(self, title, mark):
        names = [f"Berg{mark}Anna", f"Ek{mark}Zoe", f"Fox{mark}Ed"]
        text = title + "".join(
            f"{a:12}{b}\n" for a, b in zip(["name", *names], "xppq", strict=True)
        )
        assert read(text) == {"name": names, "x": ["p", "p", "q"]}

    def test_words_lined_up_after_their_commas_are_still_parted_by_them(self):
        assert read("Staff\nAnna,  red\nZoe,   red\nEd,    red\n")["1"] == ["Anna", "Zoe", "Ed"]

    def test_a_header_is_no_title_when_unquoted_decimal_commas_widen_the_rows(self):
        text = "mass,length\n1,5,2,5\n3,5,4,5\n"
        assert "line 2: this row has 4 cells under 2 names" in refusal(text)
        assert len(read(text, skip_lines=[1])) == 4

    def test_a_category_called_total_is_not_a_row_of_totals(self):
        assert read("kind,n\ntotal,1\npart,2\npart,3\ntotal,4\n")["n"] == [1, 2, 3, 4]


class TestNumbers:
    def test_each_is_the_nearest_double(self):
        chance = random.Random(0)
        values = [chance.gauss(0, 1) * 10.0 ** chance.randint(-70, 70) for _ in range(3000)]
        texts = [form % value for value in values for form in ("%r", "%.18e", "%.30e")]
        texts += [f"{chance.gauss(0, 100):.{chance.randrange(22)}f}" for _ in range(5000)]
        ties = [(Decimal(value) + Decimal(math.nextafter(value, 0))) / 2 for value in values]
        texts += [f"{tie:.18e}" for tie in ties]
        texts += [f"{2**bits + step}" for bits in range(50, 70) for step in range(-3, 4)]
        texts += [
            "5e-324",
            "2e-324",
            "1.7976931348623157e308",
            "1e999",
            "-0.0",
            "+.5",
            "5.",
            "0e99",
        ]
        assert list(map(repr, column(*texts))) == [repr(float(text)) for text in texts]

    def test_a_column_may_change_its_notation_at_any_row(self):
        for first in range(8):
            texts = ["1.5e3"] * first + ["2.25", "", "NA", "-7", "1e-2"] * 30
            assert column(*texts) == [float(t) if t.strip("NA") else None for t in texts]

    def test_the_loss_of_leading_zeros_is_said(self):
        text = "zip,n\n10115,1\n01067,2\n"
        assert "'01067' in column 'zip' as 1067 (categorical=['zip']" in read_with_notes(text)[1]
        assert not read_with_notes(text, categorical="zip")[1]

    def test_the_locale_changes_nothing(self):
        before = locale.setlocale(locale.LC_NUMERIC)
        try:
            locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
        except locale.Error:
            pytest.skip("no locale with a decimal comma")
        try:
            assert column("0." + "1" * 30) == [0.1111111111111111]
        finally:
            locale.setlocale(locale.LC_NUMERIC, before)

    @pytest.mark.parametrize(
        ("cells", "values"),
        [
            (["1,234.5", "2,000", "3"], [1234.5, 2000, 3]),
            (["1.234,5", "2.000", "3"], [1234.5, 2000, 3]),
            (["1,234,567", "2,000"], [1234567, 2000]),
            (["1\u202f234,5", "1 000 000"], [1234.5, 1e6]),
            (["1'234.5", "12,34,567"], [1234.5, 1234567]),
            (["$1,200.50", "-$3", "$(4.5)", "5"], [1200.5, -3, -4.5, 5]),
            (["3,5 €", "1.000 €"], [3.5, 1000]),
            (["12.5%", "3 %"], [12.5, 3]),
            (["3 kg", "4.5kg"], [3, 4.5]),
            (["(20)", "\u22123", "4-", "\uff11\uff12"], [-20, -3, -4, 12]),
            (["1", "inf", "-Infinity"], [1, math.inf, -math.inf]),
            (["1", "NULL", "None", ".", "nan"], [1, None, None, None, None]),
            (["1,5", "2,125", "9.1e-05"], [1.5, 2.125, 9.1e-05]),
            (["1.234", "5"], [1.234, 5]),
        ],
    )
    def test_they_are_read_however_dressed(self, cells, values):
        assert column(*cells) == values

    def test_a_mark_that_could_part_thousands_is_settled_by_the_file_or_refused(self):
        assert read("a;b\n1.234;0,5\n")["a"] == [1234]
        assert read("a;b\n1.234;0.5\n")["a"] == [1.234]
        assert read("a;b\n1,234;5\n")["a"] == [1.234]
        assert read("a;b\n1.234;5\n", decimal=",")["a"] == [1234]
        assert re.search("line 3, column 'a': '1.234'.*decimal=','", refusal("a;b\n1;2\n1.234;5\n"))
        assert "'1,234' could be 1.234 or 1234" in refusal('a,b\n"1,234",5\n')
        assert "'1,234' could be" in refusal("a;b\n1,234;0.5\n")

    def test_two_decimal_marks_in_one_column_are_refused(self):
        assert re.search("line 3.*comma.*line 2.*point", refusal("a;b\n1.5;1\n2,5;1\n"))
        assert "contradicts decimal='.'" in refusal("a;b\n2,5;1\n", decimal=".")

    @pytest.mark.parametrize("typo", ["1O.5", "12..5", "about 3", "#DIV/0!", "1_000", "12 kg", "-"])
    @pytest.mark.parametrize("row", [0, 5, 399])
    def test_a_typo_names_its_cell(self, typo, row):
        cells = [str(n / 4) for n in range(400)]
        cells[row] = typo
        with pytest.raises(ValueError, match=f"line {row + 2}, column 'x': '{re.escape(typo)}'"):
            column(*cells)

    def test_each_way_out_of_a_typo_works(self):
        text = "x,y\n" + "".join(f"{n if n % 3 else 'unknown'},{n}\n" for n in range(1, 90))
        assert "blanks=['unknown']" in refusal(text)
        assert read(text, blanks="unknown")["x"][:3] == [1, 2, None]
        assert read(text, categorical=" X")["x"][:3] == ["1", "2", "unknown"]
        assert list(read(text, drop=["x"])) == ["y"]

    def test_a_number_can_stand_for_a_blank(self):
        assert column("1", "-999", "-999.0", blanks=[-999]) == [1, None, None]


class TestText:
    def test_labels_and_codes_that_look_like_numbers_keep_their_spelling(self):
        for cells in (["1", "2", "03", "4+"] * 5, ["3A", "4A", "5G"], ["1.2.10", "1.3.11"]):
            assert column(*cells) == cells

    def test_words_that_come_late_make_the_whole_column_text(self):
        cells = [f"{n:04}" for n in range(200)] + [f"A/{n}" for n in range(100)]
        assert column(*cells) == cells

    def test_none_stays_a_word_and_na_does_among_codes(self):
        assert column("None", "Brick", "null") == ["None", "Brick", "null"]
        assert column("EU", "NA", "AS", "") == ["EU", "NA", "AS", None]
        assert column("Na", "K", "Ca") == ["Na", "K", "Ca"]
        assert column("M", "F", "NA") == ["M", "F", None]
        assert column("Europe", "NA", not_blanks="NA") == ["Europe", "NA"]
        assert column("EU", "NA", blanks="NA") == ["EU", None]

    def test_a_category_takes_its_commonest_spelling(self):
        table, notes = read_with_notes("x,n\nDark red,1\n dark  RED ,2\nDark red,3\n")
        assert table["x"] == ["Dark red"] * 3
        assert "Merged" in notes
        assert column("ok", "ok.", "\uff4f\uff4b", "ok", "bad") == ["ok"] * 4 + ["bad"]

    def test_accents_stored_apart_and_spaces_around_are_merged_without_a_note(self):
        table, notes = read_with_notes("x,n\nZoë,1\nZoe\u0308,2\nZoë\xa0,3\n")
        assert (table["x"], notes) == (["Zoë"] * 3, "")

    def test_many_distinct_texts_are_all_kept(self):
        cells = [f"id {n * 7919 % 40_000}x" for n in range(50_000)]
        assert column(*cells, "NA") == [*cells, None]

    @given(
        st.lists(st.text('ab,;" \t\né', max_size=40), min_size=1, max_size=8),
        st.sampled_from(",;\t"),
    )
    def test_what_the_csv_module_writes_comes_back(self, cells, separator):
        cells = [f"w{n}{cell}w" for n, cell in enumerate(cells)]
        text = written([["x", "n"], *([cell, "7"] for cell in cells)], delimiter=separator)
        assert read(text, separator=separator)["x"] == cells

    def test_quotes_that_wrap_nothing_are_kept(self):
        assert read('x\tn\n"Big" Al\t1\n5" pipe\t2\n')["x"] == ['"Big" Al', '5" pipe']


class TestDates:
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
    def test_a_day_is_read_in_any_spelling(self, text):
        assert column(text, "NA") == ["2024-01-31T00:00:00", None]

    @pytest.mark.parametrize(
        "text",
        [
            "2024-02-29T15:04:00",
            "2024-02-29 15:04",
            "2024-02-29T15:04:00.25Z",
            "2024-02-29T20:34+05:30",
            "2024-02-29 10:04:00 -0500",
            "2/29/2024 3:04 PM",
            "Thu, 29 Feb 2024 15:04:00 GMT",
            "Thu Feb 29 07:04:00 PST 2024",
            "20240229T150400Z",
            "29 févr. 2024 15:04",
        ],
    )
    def test_a_moment_is_read_in_utc(self, text):
        assert column(text) == ["2024-02-29T15:04:00"]

    def test_times_past_the_clock_or_the_calendar_are_no_dates(self):
        for typo in ("2024-01-03 24:01", "2024-01-03 10:60", "1/3/2024 13:00 PM", "1900-02-29"):
            with pytest.raises(ValueError, match=r"line 4.* is not a date"):
                column("2024-01-01", "2024-01-02", typo, "2024-01-04")

    def test_every_day_agrees_with_numpy(self):
        days = np.arange("1895-01-01", "2105-01-01", dtype="datetime64[D]")
        assert column(*days.astype(str)) == days.astype("datetime64[s]").astype(str).tolist()

    def test_an_unclear_order_is_settled_by_the_file_or_refused(self):
        assert column("01/02/2024", "13/02/2024")[0].startswith("2024-02-01")
        assert column("01/02/2024", "02/13/2024")[0].startswith("2024-01-02")
        assert column("01/02/03", date_order="ymd")[0].startswith("2001-02-03")
        assert read("a,b\n01/02/2024,13/02/2024\n")["a"][0].startswith("2024-02-01")
        message = refusal("a,b\n01/01/2024,1\n01/02/2024,1\n")
        assert re.search("line 3, column 'a'.*date_order='dmy' or date_order='mdy'", message)
        assert "date_order='ymd'" in refusal("a,b\n24-01-15,1\n24-02-28,1\n24-02-01,1\n")

    @pytest.mark.parametrize("typo", ["2023-02-29", "2024-13-01", "soon", "45000"])
    def test_a_typo_names_its_cell(self, typo):
        with pytest.raises(ValueError, match=f"line 4, column 'x': '{typo}' is not a date"):
            column("2024-01-01", "2024-01-02", typo, "2024-01-04")


class TestRefusals:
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
    def test_the_message_names_the_cause_and_the_line(self, text, message):
        assert re.search(message, refusal(text))

    @pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
    def test_a_named_encoding_is_used(self, encoding):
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
    def test_a_bad_option_is_named(self, option):
        ((name, value),) = option.items()
        assert re.search(f"{name}|Did you mean 'price'", refusal(TEXT, **{name: value}))

    def test_the_limits_are_enforced(self):
        assert len(read("1," * (MAX_COLUMNS - 1) + "1\n")) == MAX_COLUMNS
        assert "limit of 20,000 columns" in refusal("1," * MAX_COLUMNS + "1\n")
        assert "limit of 16 MB" in refusal(b"x" * (MAX_ROW_BYTES + 1))
        assert "line 3: a quote" in refusal(b'a,b\n1,2\n"' + (b"x" * 999 + b"\n") * 18_000)
