"""Regressor(solver="lm") against a Gaussian process, and as a function inside SciPy's solvers.

Run it as `python benchmarks/surrogates.py [--rows N ...] [--seeds N] [--functions NAME ...]`.
An error is the root mean square against the exact function on 4,000 new rows, over its standard
deviation. All run on one core, and a fit's time is its CPU time.
"""

import argparse
import sys
import time
import warnings
from itertools import product
from pathlib import Path

from support.timing import best_times, duration, print_table, use_cores

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
use_cores(1)

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from scipy.integrate import solve_ivp
from scipy.special import ndtr
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

import tinynn as tn


def branin(x, y):
    return (y - 5.1 * x**2 / (4 * pi**2) + 5 * x / pi - 6) ** 2 + 10 * (1 - 1 / (8 * pi)) * cos(x)


def ishigami(x, y, z):
    return sin(x) + 7 * sin(y) ** 2 + 0.1 * z**4 * sin(x)


def borehole(radius, reach, upper_flow, upper_head, lower_flow, lower_head, length, conductivity):
    ratio = log(reach / radius)
    drag = 2 * length * upper_flow / (ratio * radius**2 * conductivity) + upper_flow / lower_flow
    return 2 * pi * upper_flow * (upper_head - lower_head) / (ratio * (1 + drag))


def friedman(a, b, c, d, e, *unused):
    return 10 * sin(pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def franke(x, y):
    x, y = 9 * x, 9 * y
    return (
        0.75 * exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def camel(x, y):
    return (4 - 2.1 * x**2 + x**4 / 3) * x**2 + x * y + (4 * y**2 - 4) * y**2


def oscillator(t, friction, frequency):
    return exp(-friction * t) * cos(frequency * t)


def call_option(price, years, rate, volatility):
    """Black and Scholes's value of the right to buy at 100."""
    spread = volatility * sqrt(years)
    d = (log(price / 100) + rate * years) / spread + spread / 2
    return price * ndtr(d) - 100 * exp(-rate * years) * ndtr(d - spread)


def circuit(base_1, base_2, feedback, collector_1, collector_2, gain):
    """The midpoint voltage of a push-pull amplifier, from its resistances and current gain."""
    load = gain * (collector_2 + 9)
    base = 12 * base_2 / (base_1 + base_2) + 0.74
    return (base * load + 11.35 * feedback + 0.74 * feedback * load / collector_1) / (
        load + feedback
    )


_WELL = [(0.05, 0.15), (100, 50_000), (63_070, 115_600), (990, 1110), (63.1, 116), (700, 820)]
FUNCTIONS = {
    "Branin": (branin, [(-5, 10), (0, 15)]),
    "Ishigami": (ishigami, [(-pi, pi)] * 3),
    "borehole": (borehole, [*_WELL, (1120, 1680), (9855, 12_045)]),
    "Friedman": (friedman, [(0, 1)] * 10),
    # The defaults were chosen on the four above, and only checked on these.
    "Franke": (franke, [(0, 1)] * 2),
    "camel": (camel, [(-2, 2), (-1, 1)]),
    "oscillator": (oscillator, [(0, 3), (0.1, 1), (1, 2)]),
    "option": (call_option, [(80, 120), (0.5, 2), (0, 0.08), (0.15, 0.5)]),
    "circuit": (circuit, [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]),
}


def measure(fit, name, rows, noise, seed):
    """The error and the seconds of `fit(X, y, seed)`, which returns a function that predicts."""
    function, bounds = FUNCTIONS[name]
    generator = np.random.default_rng(seed)
    X = generator.uniform(*np.transpose(bounds), (4000 + rows, len(bounds)))
    y = function(*X.T)
    noisy = y[4000:] + generator.normal(0, noise * y.std(), rows)
    start = time.process_time()
    predict = fit(X[4000:], noisy, seed)
    seconds = time.process_time() - start
    return sqrt(np.mean((predict(X[:4000]) - y[:4000]) ** 2)) / y.std(), seconds


def regressor(**options):
    return lambda X, y, seed: tn.Regressor(random_state=seed, **options).fit(X, y).predict


def gaussian_process(X, y, seed):
    """RBF or Matérn 5/2, whichever is likelier, with a length for each input and white noise.

    Each kernel is tuned from three starts on up to 200 rows, and from the best of them on all.
    """
    center, scale = X.mean(axis=0), X.std(axis=0)
    X, lengths, fits = (X - center) / scale, (np.full(X.shape[1], 2.0), (1e-2, 1e4)), []
    for shape in (RBF(*lengths), Matern(*lengths, nu=2.5)):
        kernel = ConstantKernel(1, (1e-2, 1e6)) * shape + WhiteKernel(1e-2, (1e-12, 1))
        model = GaussianProcessRegressor(
            kernel, alpha=1e-12, normalize_y=True, n_restarts_optimizer=2, random_state=seed
        ).fit(X[:200], y[:200])
        kernel = model.kernel_
        while len(model.L_) < len(X):
            try:
                model.set_params(kernel=kernel, n_restarts_optimizer=0).fit(X, y)
            except np.linalg.LinAlgError:  # more rows need more noise to stay positive definite
                kernel.k2.noise_level *= 4
        fits.append(model)
    best = max(fits, key=lambda model: model.log_marginal_likelihood_value_)
    return lambda X: best.predict((X - center) / scale)


def fit_row(name, rows, noise, seeds):
    """Geometric means over the seeds."""
    ours, theirs, adam = (
        exp(log([measure(fit, name, rows, noise, seed) for seed in range(seeds)]).mean(axis=0))
        for fit in (regressor(solver="lm"), gaussian_process, regressor())
    )
    cells = [f"{error:.1e} in {duration(seconds)}" for error, seconds in (ours, theirs, adam)]
    return name, rows, f"{noise:.0%}", *cells, f"{ours[0] / theirs[0]:.2f}"


def use_rows():
    """A surrogate of Van der Pol's oscillator, as the right side of its differential equation."""

    def exact(X):
        return np.column_stack([X[:, 1], (1 - X[:, 0] ** 2) * X[:, 1] - X[:, 0]])

    X = np.random.default_rng(0).uniform(-3, 3, (10_000, 2))
    model, row = tn.Regressor(solver="lm").fit(X[:1000], exact(X[:1000])), X[:1]
    process = gaussian_process(X[:1000], exact(X[:1000]), 0)
    for rows in (row, X):
        calls = {"predict": model.predict, "jacobian": model.jacobian, "Gaussian process": process}
        times = best_times({name: lambda f=f, x=rows: f(x) for name, f in calls.items()})
        for name, seconds in times.items():
            yield f"{name}, for each of {len(rows):,} rows", duration(seconds / len(rows))
    for method in ("RK45", "DOP853", "Radau", "BDF", "LSODA"):
        ours, true = (
            solve_ivp(
                lambda _, x, f=f: f(x[None])[0], (0, 20), [2, 0], method, rtol=1e-10, atol=1e-12
            ).nfev
            for f in (model.predict, exact)
        )
        yield f"{method}'s evaluations over the true function's", f"{ours / true:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[50, 200, 1000])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--functions", nargs="*", choices=FUNCTIONS, default=list(FUNCTIONS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    cases = product(arguments.functions, arguments.rows, (0, 0.05), [arguments.seeds])
    header = ["Function", "Rows", "Noise", '"lm"', "Gaussian process", '"adam"', '"lm" / process']
    print_table(header, (fit_row(*case) for case in cases))
    print_table(["In use", "Result"], use_rows())


if __name__ == "__main__":
    main()
