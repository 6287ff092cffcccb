"""Redraws this folder's pictures: of the lessons, the pages' own code and the playground."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import matplotlib
from PIL import Image, ImageSequence
from playwright.sync_api import sync_playwright

import tinynn as tn
from tinynn.lessons import TITLES
from tinynn.lessons.course import lesson

IMAGES = Path(__file__).resolve().parent

matplotlib.use("agg")
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for name in TITLES:
        lesson(name, folder)
    for page in ("tutorial.md", "helpers.md"):
        text = (IMAGES.parent / page).read_text(encoding="utf-8")
        exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    for path in Path(folder).glob("*.png"):
        with Image.open(path) as image:  # a palette makes the files smaller
            image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
                IMAGES / path.name, optimize=True
            )
    for name in ("gates-learning.gif", "xor-learning.gif"):
        with Image.open(name) as gif:  # with one palette, a frame stores only what changed
            frames = [(f.convert("RGB"), f.info["duration"]) for f in ImageSequence.Iterator(gif)]
        palette = frames[-1][0].quantize(48, Image.Quantize.MAXCOVERAGE)
        first, *rest = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f, _ in frames)
        durations = [duration for _, duration in frames]
        first.save(IMAGES / name, save_all=True, append_images=rest, duration=durations, loop=0)
    os.chdir(IMAGES)

    tn.playground().save(path := Path(folder, "playground.html"))
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 810})
        page.goto(f"{path.as_uri()}#xor")
        page.locator("#hint", has_text="XOR").wait_for()
        for _ in range(60):
            page.keyboard.press("s")
        page.locator("#steps", has_text="60").wait_for()
        page.screenshot(path=IMAGES / "playground.png")
