"""The playground's frame rate at its heaviest lesson: 500 points, 8 hidden neurons, top speed.

It needs Playwright, and Chromium on the PATH.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import tinynn as tn

FRAME_TIMES = """async () => {
    const times = [];
    while (times.length <= 300) times.push(await new Promise(requestAnimationFrame));
    return times;
}"""

with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
    tn.playground().save(path := Path(folder, "playground.html"))
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    for method in ("forward", "backprop"):
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{path.as_uri()}#free play")
        page.locator("#hint", has_text="spirals").wait_for()
        page.check(f"input[value={method}]")
        page.select_option("#speed", label="Fastest")
        page.click("#run")
        gaps = np.diff(page.evaluate(FRAME_TIMES))
        seconds, steps = gaps.sum() / 1000, int(page.inner_text("#steps").replace(",", ""))
        print(
            f"{method}: {len(gaps) / seconds:.0f} frames/s, the longest {gaps.max():.0f} ms; "
            f"{steps / seconds:,.0f} steps/s"
        )
        page.close()
