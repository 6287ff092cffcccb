"""The score that a Regressor reports on a log, beside its score on the rows that came next.

python benchmarks/logs.py [FILE ...]

Each log trains on its first three quarters. A file has its date first and its target last. With no
file, the logs are generated: eight of each kind, with 900 to 6,000 rows.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import tinynn as tn

KINDS = ["plain", "cycles", "trend", "levelling off", "step", "slow noise", "bend", "random walk"]


def generated(kind, seed):
    generator = np.random.default_rng(seed)
    rows, step = [(900, "D"), (1500, "D"), (3000, "h"), (6000, "6h")][seed % 4]
    when, share = pd.date_range("2015-03-01", periods=rows, freq=step), np.arange(rows) / rows
    shocks, a, b, noise = generator.normal(size=(4, rows))
    a = lfilter([0.44], [1, -0.9], a)
    year = np.sin(2 * np.pi * np.asarray(when.day_of_year) / 365.25 + seed)
    cycles = year + 0.8 * (when.day_of_week > 4) + np.sin(2 * np.pi * np.asarray(when.hour) / 24)
    effect = {
        "plain": 0,
        "cycles": cycles,
        "trend": 4 * share + cycles,
        "levelling off": 4 - 4 * np.exp(-5 * share),
        "step": 2.5 * (share > generator.uniform(0.2, 0.65)) + cycles,
        "slow noise": lfilter([0.2], [1, -0.98], shocks),
        "bend": 8 * (share - 0.3) ** 2 + cycles,
        "random walk": 3 * shocks.cumsum() / np.sqrt(rows),
    }[kind]
    return pd.DataFrame({"when": when, "a": a, "b": b, "y": a + a * b / 2 + 0.4 * noise + effect})


def scores(log):
    """Reported, on later rows, and on later rows without the date."""
    X, y, cut = log.iloc[:, :-1], log.iloc[:, -1], len(log) * 3 // 4
    model = tn.Regressor().fit(X[:cut], y[:cut])
    undated = np.nan
    if X.shape[1] > 1:
        undated = tn.Regressor(drop=[0]).fit(X[:cut], y[:cut]).score(X[cut:], y[cut:])
    return model.validation_score_, model.score(X[cut:], y[cut:]), undated


if __name__ == "__main__":
    warnings.simplefilter("ignore", tn.TrainingWarning)
    logs = {Path(file).name: [pd.read_csv(file, parse_dates=[0])] for file in sys.argv[1:]}
    logs = logs or {kind: [generated(kind, seed) for seed in range(8)] for kind in KINDS}
    print(f"{'median R²':16}reported   later  no date  over by 0.15")
    for name, each in logs.items():
        found = np.array(list(map(scores, each)))
        over = np.count_nonzero(found[:, 0] > found[:, 1] + 0.15)
        print(
            f"{name:16}",
            *(f"{x:7.2f}" for x in np.median(found, axis=0)),
            f"  {over} of {len(each)}",
        )
