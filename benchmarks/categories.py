"""Fitting time and peak memory for a million rows, as one column's categories grow in number.

    python benchmarks/categories.py

Each size runs in a process of its own, on one thread. The memory includes the table itself.
"""

import resource
import time
from multiprocessing import get_context

import numpy as np

import tinynn as tn

ROWS, NUMBERS = 1_000_000, 10


def measure(count: int) -> tuple[float, float, float]:
    """CPU seconds, peak megabytes on Linux, and the held-out R²."""
    generator = np.random.default_rng(0)
    table = {f"x{at}": generator.normal(size=ROWS) for at in range(NUMBERS)}
    codes = generator.integers(count, size=ROWS)
    y = table["x0"] + np.sin(table["x1"]) + generator.normal(size=count)[codes]
    y += generator.normal(0, 0.3, ROWS)
    table["product"] = np.array([f"p{code}" for code in range(count)], object)[codes]
    start = time.process_time()
    model = tn.Regressor(n_jobs=1).fit(table, y)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.process_time() - start, megabytes, model.validation_score_ or 0.0


if __name__ == "__main__":
    for categories in (200, 10_000, 100_000):
        with get_context("spawn").Pool(1) as pool:
            seconds, megabytes, score = pool.apply(measure, [categories])
        print(f"{categories:7,} categories: {seconds:.1f} s, {megabytes:.0f} MB, R² {score:.3f}")
