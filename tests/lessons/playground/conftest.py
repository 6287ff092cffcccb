"""The playground, open in headless Chromium."""

import copy
import json
from urllib.parse import quote

import numpy as np
import pytest
from chromium import open_chromium

import tinynn as tn
from tinynn.lessons.playground.presets import presets

SETTLED = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    while (!document.getElementById("steps").textContent) await frame();
    do await frame(); while (document.getElementById("run").textContent === "Pause");
    await frame();
}"""
# Keeps all that is written on a canvas, which the page's own text does not show.
RECORD_DRAWN_TEXT = """
    window.drawn = new Set();
    const fillText = CanvasRenderingContext2D.prototype.fillText;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
        drawn.add(text);
        fillText.call(this, text, ...rest);
    };
"""


class Visitor:
    """Uses the page as a person would. Each reading waits until the page has come to rest."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.evaluate(SETTLED)

    def text(self, selector):
        self.settle()
        return " ".join(self.page.inner_text(selector).split())

    def drawn_text(self):
        self.settle()
        return self.page.evaluate("[...drawn]")

    def parameters(self):
        self.settle()
        fields = self.page.locator("#sliders [type=number]")
        return np.float32(fields.evaluate_all("fields => fields.map(field => +field.title)"))

    def click(self, selector, times=1, **options):
        for _ in range(times):
            self.page.click(selector, **options)

    def enter(self, selector, value):
        self.page.fill(selector, str(value))
        self.page.press(selector, "Enter")

    def copied(self, button):
        self.settle()
        self.page.click(button)
        text = self.page.input_value("#copy-text")
        self.page.keyboard.press("Escape")
        return text

    def paste(self, text):
        """Fills in the dialog, and gives what it says is wrong."""
        self.page.click("#paste")
        # All at once, as a paste is. Playwright's fill takes seconds over many lines.
        self.page.locator("#csv").evaluate("(field, text) => field.value = text", text)
        self.page.dispatch_event("#csv", "input")
        return self.page.locator("#csv-problems li").all_text_contents()


@pytest.fixture(scope="module")
def browser():
    with open_chromium() as context:
        yield context


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    tn.playground().save(path := tmp_path_factory.mktemp("playground") / "playground.html")
    return path.as_uri()


@pytest.fixture
def visit(browser, address):
    """Opens a lesson, with any changes to its state, or a whole address.

    The page must raise no error, and ask for nothing but its own file.
    """
    pages, faults = [], []

    def visit(lesson="identity", steps=0, setup=(), settings=(), url=None, size=(1280, 720)):
        state = copy.deepcopy(presets()[lesson]["state"]) | {"lesson": lesson, "steps": steps}
        state["setup"].update(setup)
        state["stages"][0]["settings"].update(settings)
        url = url or f"{address}#{quote(json.dumps(state))}"
        pages.append(page := browser.new_page())
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.add_init_script(RECORD_DRAWN_TEXT)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda asked: asked.url.startswith("file:") or faults.append(asked.url))
        page.goto(url)
        return Visitor(page)

    yield visit
    for page in pages:
        page.close()
    assert faults == []
