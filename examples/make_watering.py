"""Writes watering.txt: a made-up serial log of three sensors' counts, and what a plant needed."""

from pathlib import Path

import numpy as np

generator = np.random.default_rng(0)
soil, light, heat = generator.integers([250, 20, 380], [900, 1000, 640], (500, 3)).T
thirst = soil + 0.15 * light + 0.5 * (heat - 500) + generator.normal(0, 15, 500)
need = np.where(thirst > 720, "water", np.where((light > 700) & (heat > 520), "shade", "nothing"))
lines = [",".join(map(str, row)) for row in zip(soil, light, heat, need, strict=True)]
text = "\n".join(["Plant logger ready", "soil,light,heat,need", *lines, ""])
Path(__file__).with_name("watering.txt").write_text(text)
