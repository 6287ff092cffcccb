"""Points that are clicked or pasted, and the address that keeps them."""

import json
from urllib.parse import quote, unquote

import pytest
from numpy.testing import assert_allclose, assert_array_equal

MARKUP = "</script><img src=x onerror=console.log(1)>"


def state_of(visitor):
    return json.loads(unquote(visitor.copied("#copy-link").partition("#")[2]))


def table_of(visitor):
    return state_of(visitor)["setup"]["data"]


def test_clicks_add_and_erase_points_of_either_class(visit):
    visitor = visit("gates", setup={"data": "plane"})
    assert "no points yet" in visitor.text("#notice")
    visitor.click("#data-plot", position={"x": 320, "y": 30})
    visitor.click("input[value=low]")
    visitor.click("#data-plot", position={"x": 80, "y": 200})
    high, low = table_of(visitor)["rows"]
    assert min(high) > 0.5 and high[2] == 1 and max(low[:2]) < -0.3 and low[2] == 0
    visitor.click("input[value=erase]")
    visitor.click("#data-plot", position={"x": 200, "y": 120})  # near neither
    visitor.click("#data-plot", position={"x": 322, "y": 33})
    assert table_of(visitor)["rows"] == [low]


@pytest.mark.parametrize(
    ("text", "names", "rows", "classes"),
    [
        ("1,2\n3,4.5\n\n-5e1,.6\n", ["column 1", "column 2"], [[1, 2], [3, 4.5], [-50, 0.6]], None),
        ("a\tb\tc\n1\t2\tyes\n3\t4\tno", ["a", "b", "c"], [[1, 2, 1], [3, 4, 0]], ["no", "yes"]),
        ("\ufeffx; y\r\n1; 7\r\n2; -1\r\n", ["x", "y"], [[1, 1], [2, 0]], ["-1", "7"]),
        ("x;y\n1,5;2\n1,250;-0,5\n3;7", ["x", "y"], [[1.5, 2], [1.25, -0.5], [3, 7]], None),
        (
            'who,"size, ""m""",y\n"Lee,\nA",1,2\nB,"2",3\nC,3,5',
            ['size, "m"', "y"],
            [[1, 2], [2, 3], [3, 5]],
            None,
        ),
    ],
)
def test_pasted_text_becomes_a_table(visit, text, names, rows, classes):
    visitor = visit()
    assert visitor.paste(text) == []
    visitor.click("#use-csv")
    assert table_of(visitor) == {"names": names, "rows": rows, "classes": classes}


def test_bad_rows_are_named_by_line_and_the_good_ones_can_be_used(visit):
    visitor = visit()
    problems = visitor.paste("x,y\n1,2\n\nabc,3\n4,\n5,6,7\n1e99,1\n2,5\n3,9")
    assert problems == [
        "Line 4: “x” is “abc”, not a number such as 1234.5.",
        "Line 5: “y” is blank.",
        "Line 6: it has 3 cells, but the first line has 2.",
        "Line 7: “x” is beyond 1e+15.",
    ]
    assert visitor.text("#use-csv") == "Use 3 good rows"
    visitor.click("#use-csv")
    assert table_of(visitor)["rows"] == [[1, 2], [2, 5], [3, 9]]


def test_text_that_cannot_be_used_says_why_and_changes_nothing(visit):
    visitor = visit("gates")
    for text, words in {
        "1\n2\n3": "two columns",
        "x,y\n1,a\n2,b\n3,c": "3 different words",
        "x;y\n1,500;2\n2,500;3": "not a number such as 1234.5",  # thousands, or decimals?
        "x;y\n1,5;2.500\n2,5;3.500": "not a number such as 1234.5",
        "1,2\n" * 2001: "takes 2,000 rows",
        'x,y\n"1,2\n': "Line",
    }.items():
        assert words in " ".join(visitor.paste(text))
        assert visitor.page.is_disabled("#use-csv")
        visitor.page.keyboard.press("Escape")
    assert table_of(visitor) == "or"


def test_pasted_prices_are_learned_and_names_stay_text_in_the_page_the_link_and_python(visit):
    visitor = visit()
    rows = [f"{area},{3000 * area + 20_000}" for area in (50, 70, 90, 120, 150)]
    visitor.paste("\n".join([f'{MARKUP},"#%\nraise SystemExit"', *rows]))
    visitor.click("#use-csv")
    state = state_of(visitor) | {"steps": 100}
    link = visitor.copied("#copy-link").partition("#")[0] + "#" + quote(json.dumps(state))
    visitor = visit(url=link)
    assert any(text.startswith("</script><img") for text in visitor.drawn_text())
    assert "add hidden ones" in visitor.text("#hint")
    assert visitor.page.locator("img").count() == 0
    assert_allclose(visitor.parameters(), [1, 0], atol=1e-3)
    exec(visitor.copied("#copy-python"), names := {})
    assert_allclose(names["model"].parameters, visitor.parameters(), atol=1e-5)


def test_class_names_stay_text(visit):
    visitor = visit()
    visitor.paste(f"a,b,c\n1,2,{MARKUP}\n2,1,b")
    visitor.click("#use-csv")
    assert visitor.text("#tool-low") == f"Add {MARKUP}"


def test_the_address_follows_the_page_and_brings_everything_back(visit):
    visitor = visit("xor", 20)
    visitor.click("#data-plot", position={"x": 200, "y": 120})
    visitor.click("#step", times=2)
    visitor.enter("#rate", 0.25)
    visitor.enter("#parameter-4", 1.5)
    visitor.click("#step")
    link = visitor.copied("#copy-link")
    visitor.page.wait_for_url(lambda url: url == link)
    other = visit(url=link)
    assert_array_equal(other.parameters(), visitor.parameters())
    assert other.text("main") == visitor.text("main")
    assert other.page.input_value("#rate") == "0.25"


def test_a_lessons_name_is_a_link_and_a_damaged_link_says_so(visit, address):
    visitor = visit(url=f"{address}#xor")
    state = state_of(visitor)
    assert state["lesson"] == "xor"
    cut_short = quote(json.dumps(state))[:-20]
    changes = [{"steps": 10**9}, {"stages": []}, {"setup": state["setup"] | {"hidden": 99}}]
    for damaged in [cut_short, "%", *(quote(json.dumps(state | change)) for change in changes)]:
        visitor.page.goto(f"{address}#{damaged}")
        assert "link is damaged" in visitor.text("#notice")
        visitor.click("#step")
        assert (visitor.text("#notice"), visitor.text("#steps")) == ("", "1")
