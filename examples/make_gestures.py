"""Writes gestures/punch.csv, flex.csv and shake.csv: made-up logs of an accelerometer on a wrist.

Each has 20 takes of 64 samples. A take starts when the wrist moves, and a blank line follows it.
"""

from pathlib import Path

import numpy as np

TAKES, SAMPLES = 20, 64
AT_REST = np.array([338, 338, 405])  # the counts of an analog accelerometer that lies flat
MOVING = 20  # counts from rest, in all, as in gestures.ino
generator = np.random.default_rng(0)


def motion(gesture):
    """Return (samples, 3) accelerations in g. No two takes have the same pace or strength."""
    time = (np.arange(2 * SAMPLES) / SAMPLES * generator.uniform(0.8, 1.25)).clip(0, 1)
    swell = np.sin(np.pi * time)
    if gesture == "punch":  # out and back
        axes = [2 * np.sin(2 * np.pi * time) * swell, 0.3 * swell, 0 * time]
    elif gesture == "flex":  # the forearm turns upright, so gravity moves to another axis
        axes = [np.sin(1.5 * swell), 0.2 * swell, np.cos(1.5 * swell) - 1]
    else:
        axes = [0.4 * np.sin(25 * time) * swell, 1.5 * np.sin(25 * time) * swell, 0 * time]
    askew = np.eye(3) + generator.normal(0, 0.15, (3, 3))
    return generator.uniform(0.6, 1.4) * np.column_stack(axes) @ askew


for gesture in ("punch", "flex", "shake"):
    lines = ["ax,ay,az"]
    for _ in range(TAKES):
        counts = np.rint(generator.normal(AT_REST + 67 * motion(gesture), 3)).astype(int)
        start = np.argmax(np.abs(counts - AT_REST).sum(axis=1) > MOVING)
        lines += [",".join(map(str, row)) for row in counts[start : start + SAMPLES]]
        lines.append("")
    (Path(__file__).with_name("gestures") / f"{gesture}.csv").write_text("\n".join(lines))
