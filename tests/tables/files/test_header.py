import re

import pytest
from csv_cases import CLEAN, ROWS, read, read_with_notes, refusal, written


@pytest.mark.parametrize("separator", ",;\t")
def test_without_one_the_columns_are_numbered(separator):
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
        ("2024-01-31,$130\n2024-02-01,90\n2024-02-02,8\n2024-02-03,7\n", ["1", "2"], 4),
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
        (",0,1\n0,0.5,2.5\n1,0.75,1.5\n2,0.25,3.5\n", ["0", "1"], 3),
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
def test_it_is_told_from_data(text, names, rows):
    table = read(text)
    assert (list(table), len(table[names[0]])) == (names, rows)


def test_a_first_row_that_could_be_either_is_refused_until_told():
    text = "1.5,abc,3\n" + "2.5,7,4\n" * 9
    assert re.search("line 1: .*header=True or header=False", refusal(text))
    assert list(read(text, header=True)) == ["1.5", "abc", "3"]
    assert "line 1, column '2': 'abc'" in refusal(text, header=False)


@pytest.mark.parametrize("separator", ", ")
def test_a_row_of_units_is_skipped(separator):
    table, notes = read_with_notes("mass,length\nkg,m\n1,2\n3,4\n5,6\n".replace(",", separator))
    assert table == {"mass": [1, 3, 5], "length": [2, 4, 6]}
    assert "Skipped 1 line that is not data (2)" in notes


def test_two_rows_of_names_above_text_alone_are_refused_until_told():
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
def test_a_title_with_a_word_for_each_column_is_refused_until_told(title, gap):
    text = f"{title}\n" + "1.5 2 3\n4.5 5 6\n".replace(" ", gap) * 3
    assert re.search(r"line 1: .*header=True or skip_lines=\[1\]", refusal(text))
    assert list(read(text, skip_lines=[1])) == ["1", "2", "3"]
    assert list(read(text, header=True)) == title.removeprefix("# ").split()


def test_so_is_a_title_with_a_comma_for_each_separator():
    assert "skip_lines=[1]" in refusal("Test results, 2024\n1.5,2\n4.5,5\n")


def test_names_that_come_again_far_down_a_table_of_text_are_refused_until_told():
    text = "pink,big\n" + "red,small\nblue,tiny\n" * 50 + "pink,small\nred,big\n"
    assert re.search("line 1: .*'pink' comes again.*header=False", refusal(text))
    assert read(text, header=False)["1"][0] == "pink"
    assert list(read(text, header=True)) == ["pink", "big"]


@pytest.mark.parametrize("title", ["", "Our own staff list\n\n"])
@pytest.mark.parametrize("mark", [", ", ",", "; "])
def test_aligned_words_may_hold_a_separator_in_every_row(title, mark):
    names = [f"Berg{mark}Anna", f"Ek{mark}Zoe", f"Fox{mark}Ed"]
    text = title + "".join(f"{a:12}{b}\n" for a, b in zip(["name", *names], "xppq", strict=True))
    assert read(text) == {"name": names, "x": ["p", "p", "q"]}


def test_words_lined_up_after_their_commas_are_still_parted_by_them():
    assert read("Staff\nAnna,  red\nZoe,   red\nEd,    red\n")["1"] == ["Anna", "Zoe", "Ed"]


def test_a_header_is_no_title_when_unquoted_decimal_commas_widen_the_rows():
    text = "mass,length\n1,5,2,5\n3,5,4,5\n"
    assert "line 1: it has 2 names over rows of 4 cells" in refusal(text)
    assert len(read(text, skip_lines=[1])) == 4


def test_a_last_row_named_max_is_data():
    assert read("name,n\nAl,1\nBo,2\nMax,4\n")["n"] == [1, 2, 4]


def test_a_category_called_total_is_not_a_row_of_totals():
    assert read("kind,n\ntotal,1\npart,2\npart,3\ntotal,4\n")["n"] == [1, 2, 3, 4]


@pytest.mark.parametrize("index", [range(9), [f"2024-01-{day + 10}" for day in range(9)]])
def test_names_after_an_unnamed_index_are_a_header_above_text_alone(index):
    rows = [[label, ["red", "blue"][n % 2], "SML"[n % 3]] for n, label in enumerate(index)]
    table = read(written([["", "colour", "size"], *rows]))
    assert (list(table)[-2:], len(table["size"])) == (["colour", "size"], 9)


@pytest.mark.parametrize("mark", ";| ")
def test_a_separator_that_the_header_lacks_is_part_of_the_cells(mark):
    rows = [[f"{n % 5}{mark}2{mark}1", f"{n % 7}{mark}6", n % 9] for n in range(50)]
    table = read(written([["top_three", "days", "score"], *rows]))
    assert (list(table), table["days"][1]) == (["top_three", "days", "score"], f"1{mark}6")


@pytest.mark.parametrize("names", [["# of rooms", "price"], ["town", "<18", ">65"]])
def test_names_may_look_like_a_comment_or_a_limit(names):
    first = "Oslo" if names[0] == "town" else 3
    rows = [[first, *range(n, n + len(names) - 1)] for n in range(9)]
    assert list(read(written([names, *rows]))) == names


NUMBERS = "".join(f"{1990 + n / 8},{n % 7}.5,{n % 5},{n}\n" for n in range(30))


@pytest.mark.parametrize(
    ("top", "lines", "first_name"),
    [
        ("Q1,Q2,Q3,Q4\nWhen?,How long?,How well?,Why?\nid_a,id_b,id_c,id_d\n", [2, 3], "Q1"),
        ("year,flow,level,n\nthe year,mean flow,top level,count\n", [2], "year"),
        ("STATION,gaugeA,0.5,120M\nSTATION,gaugeB,0.7,125M\nRain,,,\n", [1, 2], "1"),
    ],
)
def test_several_lines_that_could_be_the_header_are_refused_until_told(top, lines, first_name):
    assert re.search(f"line 1: .*{re.escape(f'skip_lines={lines}')}", refusal(top + NUMBERS))
    table = read(top + NUMBERS, skip_lines=lines)
    assert len(table[first_name]) == 30


@pytest.mark.parametrize(
    ("top", "lines"),
    [("STATION,gaugeB,0.7,125M\nRain,,,\n", [1]), ("Site 4\nLOGGER,12,fast,v2\n", [1, 2])],
)
def test_a_header_with_a_number_among_other_lines_is_refused_until_told(top, lines):
    assert f"header=True or skip_lines={lines}" in refusal(top + NUMBERS)
    assert list(read(top + NUMBERS, skip_lines=lines)) == ["1", "2", "3", "4"]
    assert "1" not in read(top + NUMBERS, header=True)


def test_dates_as_names_are_refused_with_the_option_that_reads_them():
    text = "town,2020-01-01,2020-02-01\n" + "".join(f"t{n},{n}.5,{n}\n" for n in range(30))
    assert "header=True if it names the columns" in refusal(text)
    assert list(read(text, header=True)) == ["town", "2020-01-01", "2020-02-01"]


def test_a_row_of_formats_under_the_header_is_refused_with_its_line():
    text = "agency\tsite\tflow\n5s\t15s\t14s\n" + "".join(f"ABC\t70{n}\t{n}.5\n" for n in range(40))
    assert re.search(r"line 2.*pass skip_lines=\[2\]", refusal(text))
