import pytest
from csv_cases import column, read, read_with_notes, written
from hypothesis import given
from hypothesis import strategies as st


def test_labels_and_codes_that_look_like_numbers_keep_their_spelling():
    for cells in (["1", "2", "03", "4+"] * 5, ["3A", "4A", "5G"], ["1.2.10", "1.3.11"]):
        assert column(*cells) == cells


def test_words_that_come_late_make_the_whole_column_text():
    cells = [f"{n:04}" for n in range(200)] + [f"A/{n}" for n in range(100)]
    assert column(*cells) == cells


def test_none_stays_a_word_and_na_does_among_codes():
    assert column("None", "Brick", "null") == ["None", "Brick", "null"]
    assert column("EU", "NA", "AS", "") == ["EU", "NA", "AS", None]
    assert column("Na", "K", "Ca") == ["Na", "K", "Ca"]
    assert column("M", "F", "NA") == ["M", "F", None]
    assert column("Europe", "NA", not_blanks="NA") == ["Europe", "NA"]
    assert column("EU", "NA", blanks="NA") == ["EU", None]


def test_a_category_takes_its_commonest_spelling():
    table, notes = read_with_notes("x,n\nDark red,1\n dark  RED ,2\nDark red,3\n")
    assert table["x"] == ["Dark red"] * 3
    assert "Merged" in notes
    assert column("ok", "ok.", "\uff4f\uff4b", "ok", "bad") == ["ok"] * 4 + ["bad"]


def test_accents_stored_apart_and_spaces_around_are_merged_without_a_note():
    table, notes = read_with_notes("x,n\nZoë,1\nZoe\u0308,2\nZoë\xa0,3\n")
    assert (table["x"], notes) == (["Zoë"] * 3, "")


def test_many_distinct_texts_are_all_kept():
    cells = [f"id {n * 7919 % 40_000}x" for n in range(50_000)]
    assert column(*cells, "NA") == [*cells, None]


def test_a_repeated_word_after_many_distinct_amounts_is_still_a_typo():
    with pytest.raises(ValueError, match="'unknown' is not a number"):
        column(*(f"${n}" for n in range(200_000)), *["unknown"] * 120_000)


@given(
    st.lists(st.text('ab,;" \t\né', max_size=40), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_comes_back(cells, separator):
    cells = [f"w{n}{cell}w" for n, cell in enumerate(cells)]
    text = written([["x", "n"], *([cell, "7"] for cell in cells)], delimiter=separator)
    assert read(text, separator=separator)["x"] == cells


def test_quotes_that_wrap_nothing_are_kept():
    assert read('x\tn\n"Big" Al\t1\n5" pipe\t2\n')["x"] == ['"Big" Al', '5" pipe']
