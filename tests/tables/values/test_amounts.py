import locale
import math
import random
import re
from decimal import Decimal

import pytest
from csv_cases import column, read, read_with_notes, refusal


def test_each_is_the_nearest_double():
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


def test_a_column_may_change_its_notation_at_any_row():
    for first in range(8):
        texts = ["1.5e3"] * first + ["2.25", "", "NA", "-7", "1e-2"] * 30
        assert column(*texts) == [float(t) if t.strip("NA") else None for t in texts]


def test_the_loss_of_leading_zeros_is_said():
    text = "zip,n\n10115,1\n01067,2\n"
    assert "'01067' in column 'zip' as 1067 (categorical=['zip']" in read_with_notes(text)[1]
    assert not read_with_notes(text, categorical="zip")[1]


def test_one_version_that_becomes_another_is_said():
    text = "v,n\n" + "3.1,1\n3.9,2\n" * 300 + "3.10,3\n" + "3.2,1\n" * 7
    assert "'3.1' and '3.10' in column 'v' as one number" in read_with_notes(text)[1]


@pytest.mark.parametrize(("usual", "rare"), [("3.1", "3.10"), ("7", "007")])
def test_so_is_one_rare_spelling_in_a_long_file(usual, rare):
    rows = f"{usual},2.5,09:30\n{usual}2,0.5,09:45\n" * 10_000
    table, notes = read_with_notes(f"v,n,t\n{rows}{rare},1,09:30\n{rows}")
    assert f"'{usual}' and '{rare}' in column 'v' as one number" in notes
    assert set(table["t"]) == {34_200, 35_100}


@pytest.mark.parametrize("separator", [",", ";", "\t", "  "])
@pytest.mark.parametrize("words", ["plain", '"with, a mark; 2.50"'])
def test_so_is_one_among_many_different_decimals(separator, words):
    rows = [[words, f"{n / 7:.2f}", str(n / 100), str(10 * n)] for n in range(30_000)]
    rows[17_777][2] = "3.10"
    text = "\n".join(map(separator.join, [["w", "fixed", "v", "n"], *rows]))
    table, notes = read_with_notes(text.replace(".", ",") if separator == ";" else text)
    assert notes.count("as one number") == 1 and "in column 'v' as one number" in notes
    assert table["v"][17_776:17_779] == [177.76, 3.1, 177.78]


def test_a_late_fraction_or_blank_among_whole_numbers_is_kept():
    cells = list(map(str, range(60_000)))
    cells[31_313], cells[47_474] = "2.5", "NA"
    table, _ = read_with_notes("a,b\n" + "".join(f"{cell},1\n" for cell in cells))
    assert (table["a"][31_313], table["a"][47_474], table["a"][-1]) == (2.5, None, 59_999)


@pytest.mark.parametrize("distinct", [3, 800])
def test_one_late_cell_can_show_that_points_group_thousands(distinct):
    cells = [f"{1 + n % distinct}.{101 + 2 * (n % distinct % 400)}" for n in range(3000)]
    cells[2333] = "1.234.567"
    table, _ = read_with_notes("a\tb\n" + "".join(f"{cell}\t1\n" for cell in cells))
    assert (table["a"][0], table["a"][2333]) == (1101, 1_234_567)


@pytest.mark.parametrize("line", ["{0},{1},{2},{3}", "{1},{2},{3}", "{1} {2} {3}"])
def test_totals_with_a_blank_for_a_label_are_skipped(line):
    rows = [(n, f"k{n % 3}", n / 2, n % 7) for n in range(20)]
    rows.append((20, "NA", 95, sum(row[3] for row in rows)))
    text = "\n".join(line.format(*row) for row in [("", "kind", "a", "b"), *rows])
    table, notes = read_with_notes(text)
    assert len(table["a"]) == 20 and "line 22, which holds totals" in notes


def test_the_locale_changes_nothing():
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
        (["$ 3.50", "$ -", "$ (2.00)"], [3.5, 0, -2]),
        (["$1", "123456789012", "12345678"], [1, 123456789012, 12345678]),
        (["1", "..", ":"], [1, None, None]),
    ],
)
def test_they_are_read_however_dressed(cells, values):
    assert column(*cells) == values


def test_a_mark_that_could_part_thousands_is_settled_by_the_file_or_refused():
    assert read("a;b\n1.234;0,5\n")["a"] == [1234]
    assert read("a;b\n1.234;0.5\n")["a"] == [1.234]
    assert read("a;b\n1,234;5\n")["a"] == [1.234]
    assert read("a;b\n1.234;5\n", decimal=",")["a"] == [1234]
    assert re.search("line 3, column 'a': '1.234'.*decimal=','", refusal("a;b\n1;2\n1.234;5\n"))
    assert "'1,234' could be 1.234 or 1234" in refusal('a,b\n"1,234",5\n')
    assert "'1,234' could be" in refusal("a;b\n1,234;0.5\n")


def test_two_decimal_marks_in_one_column_are_refused():
    assert re.search("line 3.*comma.*line 2.*point", refusal("a;b\n1.5;1\n2,5;1\n"))
    assert "contradicts decimal='.'" in refusal("a;b\n2,5;1\n", decimal=".")


@pytest.mark.parametrize("typo", ["1O.5", "12..5", "about 3", "#DIV/0!", "1_000", "12 kg", "-"])
@pytest.mark.parametrize("row", [0, 5, 399])
def test_a_typo_names_its_cell(typo, row):
    cells = [str(n / 4) for n in range(400)]
    cells[row] = typo
    with pytest.raises(ValueError, match=f"line {row + 2}, column 'x': '{re.escape(typo)}'"):
        column(*cells)


def test_each_way_out_of_a_typo_works():
    text = "x,y\n" + "".join(f"{n if n % 3 else 'unknown'},{n}\n" for n in range(1, 90))
    assert "blanks=['unknown']" in refusal(text)
    assert read(text, blanks="unknown")["x"][:3] == [1, 2, None]
    assert read(text, categorical=" X")["x"][:3] == ["1", "2", "unknown"]
    assert list(read(text, drop=["x"])) == ["y"]


def test_a_number_can_stand_for_a_blank():
    assert column("1", "-999", "-999.0", blanks=[-999]) == [1, None, None]


@pytest.mark.parametrize("limit", ["<0.5", "< 0.5", "ND<0.5", "ND (<0.5)", "≤0.5", ">0.5", "<=0.5"])
def test_a_detection_limit_is_its_number_with_a_note(limit):
    cells = [limit if n % 3 == 0 else str(n + 0.25) for n in range(30)]
    table, notes = read_with_notes("a,b\n" + "".join(f"{cell},{cell}\n" for cell in cells))
    assert table["a"][:4] == table["b"][:4] == [0.5, 1.25, 2.25, 0.5]
    assert len(table["a"]) == 30
    assert notes.count("at their limits") == 1


def test_a_limit_may_have_a_unit_and_a_decimal_comma():
    assert column("<0,5 mg/L", "1,25 mg/L", separator=";") == [0.5, 1.25]


@pytest.mark.parametrize(
    "labels", [["<=50", ">50"], ["<=50K", ">50K"], ["1", "2", ">2"], ["<30", ">30", "NO"]]
)
def test_ranges_are_labels(labels):
    assert column(*labels * 9) == labels * 9


def test_a_formulas_error_among_few_numbers_is_no_category():
    assert "'#DIV/0!' is not a number" in refusal("a,b\n" + "0,1\n1,2\n#DIV/0!,3\n" * 9)
