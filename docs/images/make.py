"""Redraws this folder's pictures: the lessons', and those that the pages' own code saves."""

import os
import re
import tempfile
from pathlib import Path

import matplotlib
from PIL import Image, ImageSequence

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
