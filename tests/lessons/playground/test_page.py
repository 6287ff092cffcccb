"""The page as a file, a command and a notebook's output; by keyboard, and on any screen."""

import io
import runpy
import webbrowser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tinynn as tn
from tinynn.cli.main import main

ROOT = Path(__file__).parents[3]


def test_the_webassembly_was_built_from_the_present_c():
    script = runpy.run_path(str(ROOT / "scripts/wasm.py"))
    assert script["RESULT"].read_bytes().endswith(script["recipe"]()), "Run python scripts/wasm.py."


def test_the_command_writes_the_page_and_opens_it_only_by_default(tmp_path, monkeypatch, capsys):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)  # it returns None: there is no browser
    monkeypatch.chdir(tmp_path)
    assert main(["playground", "-o", "class.html"]) == 0
    assert opened == [] and Path("class.html").read_text("utf-8") == tn.playground().html
    assert main(["playground"]) == 0
    assert opened == [Path("tinynn-playground.html").resolve().as_uri()]
    assert "Wrote tinynn-playground.html. Open it" in capsys.readouterr().out
    assert main(["playground", "-o", "missing/class.html"]) == 1
    assert "no folder missing" in capsys.readouterr().err


def test_it_runs_as_a_notebooks_output(visit, tmp_path):
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f'<meta charset="utf-8">{tn.playground()._repr_html_()}', "utf-8")
    frame = visit(url=notebook.as_uri()).page.frame_locator("iframe")
    frame.locator("#hint", has_text="Press Step").wait_for()
    frame.locator("#step").click()
    frame.locator("#steps", has_text="1").wait_for()
    assert frame.locator("#parameter-0").input_value() == "0.6682"
    assert frame.locator("#copy-link").is_hidden()


def test_the_keyboard_reaches_every_control_and_each_has_a_name(visit):
    visitor = visit("gates")
    visitor.settle()
    controls = visitor.page.locator("button, select, input, [tabindex]")
    controls.evaluate_all("all => all.forEach(each => each.onfocus = () => each.reached = true)")
    for _ in range(controls.count()):
        visitor.page.keyboard.press("Tab")
    missed = """all => all.filter(each => {
        const named = each.ariaLabel || each.title || each.labels?.length || each.matches("button");
        const arrowsReachIt = each.type === "radio" && !each.checked;
        return each.checkVisibility() && !(named && (each.reached || arrowsReachIt));
    }).map(each => each.outerHTML)"""
    assert controls.evaluate_all(missed) == []


def test_keys_step_move_a_weight_and_add_a_point(visit):
    visitor = visit("gates")
    start = visitor.parameters()
    for key in "sssb":
        visitor.page.keyboard.press(key)
    assert visitor.text("#steps") == "2"
    visitor.page.keyboard.press("r")
    assert visitor.text("#steps") == "0"
    visitor.page.press("#sliders [aria-label=bias]", "ArrowRight")
    assert (visitor.parameters() - start).tolist() == pytest.approx([0, 0, 0.02])
    assert visitor.page.input_value("#chosen") == "2"
    visitor.page.press("#data-plot", "ArrowLeft")
    visitor.page.press("#data-plot", "Enter")
    visitor.click("input[value=backprop]")
    assert "5 rows" in visitor.text("#arithmetic")


def test_a_click_on_the_diagram_chooses_a_parameter(visit):
    visitor = visit("gates")
    visitor.settle()
    box = visitor.page.locator("#diagram").bounding_box()
    for across, down, name in [(0.85, 0.5, "bias"), (0.25, 0.68, "w2")]:
        visitor.click("#diagram", position={"x": across * box["width"], "y": down * box["height"]})
        assert visitor.text("#sliders .chosen") == name


def test_the_plot_shades_each_side_of_the_boundary_as_the_model_says(visit):
    visitor = visit("xor", 1000)
    visitor.settle()
    pixels = np.array(Image.open(io.BytesIO(visitor.page.locator("#data-plot").screenshot())), int)
    height, width = pixels.shape[:2]
    corners = pixels[np.ix_([height // 12, 3 * height // 4], [width // 5, 11 * width // 12])]
    is_orange = corners[..., 0] > corners[..., 2] + 20
    assert is_orange.tolist() == [[True, False], [False, True]]


@pytest.mark.parametrize("size", [(320, 640), (390, 844), (820, 1180), (1024, 768), (1920, 1080)])
def test_nothing_spills_over_and_a_projector_needs_no_scrolling(visit, size):
    visitor = visit("own-data", 100, size=size)
    for lesson in ("own-data", "free play"):
        visitor.settle()
        spilled = visitor.page.locator("html, .card").evaluate_all(
            "all => all.filter(each => each.scrollWidth > each.clientWidth).map(e => e.className)"
        )
        assert spilled == [], lesson
        assert size[0] < 1000 or visitor.page.evaluate("document.body.scrollHeight") == size[1]
        run = visitor.page.locator("#run").bounding_box()
        assert 0 <= run["y"] <= size[1] - run["height"]
        visitor.click('nav [value="free play"]')
