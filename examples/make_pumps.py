"""Writes pumps.csv, a made-up log of pumps and what an inspection found in each."""

import csv
import math
import random
from pathlib import Path

# Each type's usual speed (rpm), and how much it shakes when healthy (mm/s).
PUMPS = {"centrifugal": (2900, 2.0), "gear": (1450, 3.0), "screw": (960, 1.4)}


def inspection(chance: random.Random) -> list[object]:
    pump = chance.choice(list(PUMPS))
    usual_speed, usual_vibration = PUMPS[pump]
    speed = usual_speed * chance.uniform(0.7, 1.15)
    load = chance.uniform(30, 100)
    state = chance.choices(["ok", "worn", "overheating"], [5, 3, 2])[0]
    # No reading means much alone: a healthy pump is hotter under load and shakes more at speed.
    temperature = 25 + 0.45 * load + chance.gauss(0, 3.5) + 13 * (state == "overheating")
    vibration = usual_vibration * (speed / usual_speed) ** 2 * math.exp(chance.gauss(0, 0.13))
    vibration *= 1.65 if state == "worn" else 1
    logged = chance.random() > 0.02
    return [
        pump,
        round(speed),
        round(load) if logged else "",
        f"{temperature:.1f}",
        f"{vibration:.2f}",
        state,
    ]


def main() -> None:
    chance = random.Random(0)
    with Path(__file__).with_name("pumps.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["type", "speed", "load", "temperature", "vibration", "state"])
        writer.writerows(inspection(chance) for _ in range(600))


if __name__ == "__main__":
    main()
