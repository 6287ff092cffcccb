"""A Regressor's error on the last periods of a panel, over that of each series' last value.

python benchmarks/panels.py FILE,TARGET,TIME,PERIODS,KEY[,KEY...] ...

The model is told neither the time nor the keys. It is fitted with three seeds, and once more to
the table shuffled and with its columns renamed.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import tinynn as tn

SEEDS = (0, 1, 2)


def measure(X, y, later, lasts, seed):
    """Return the RMSE over the last value's, and the coverage of 90% intervals."""
    model = tn.Regressor(random_state=seed).fit(X[~later], y[~later])
    tested = later & lasts.notna()
    low, high = model.predict_interval(X[tested])
    errors = model.predict(X[tested]) - y[tested]
    ratio = np.sqrt(np.mean(errors**2) / np.mean((lasts - y)[tested] ** 2))
    return ratio, np.mean((low <= y[tested]) & (y[tested] <= high))


def run(file, target, time, periods, *keys):
    table = pd.read_csv(file).dropna(subset=target)
    later = table[time] >= np.unique(table[time])[-int(periods)]
    last = table[~later].sort_values(time).groupby(list(keys))[target].last().rename("last value")
    lasts = table.join(last, on=list(keys))["last value"]
    X, y = table.drop(columns=target), table[target]
    ratios, coverages = np.transpose([measure(X, y, later, lasts, seed) for seed in SEEDS])
    order = np.random.default_rng(0).permutation(X.index)
    renamed = X.set_axis([f"column {place}" for place in range(X.shape[1])], axis=1)
    shuffled, _ = measure(*(each.loc[order] for each in (renamed, y, later, lasts)), seed=0)
    return ratios.mean(), shuffled, coverages.mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore", tn.TrainingWarning)
    print(f"{'':24}  error  shuffled  coverage")
    found = []
    for argument in sys.argv[1:]:
        found.append(run(*argument.split(",")))
        name = Path(argument.split(",")[0]).name
        print(f"{name:24}", *(f"{value:8.2f}" for value in found[-1]), flush=True)
    errors, shuffled, coverages = np.transpose(found)
    means = [np.exp(np.log(errors).mean()), np.exp(np.log(shuffled).mean()), coverages.mean()]
    print(f"{'mean':24}", *(f"{value:8.2f}" for value in means))
