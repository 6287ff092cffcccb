"""Close fits of smooth functions against scikit-learn and SciPy, and Jacobians against PyTorch.

Run it as `python benchmarks/surrogates.py [--rows N] [--seed N] [--only fits|jacobians]`.
An error is the root mean square on 4,000 new rows, over the target's standard deviation.
All run on one core, and a fit's time is its CPU time.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path

from timing import best_times, duration, print_table, use_cores

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
use_cores(1)

import numpy as np
from numpy import cos, exp, log, pi, sin, sqrt
from scipy.interpolate import RBFInterpolator
from scipy.special import ndtr
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

import tinynn as tn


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


def friedman(a, b, c, d, e):
    return 10 * sin(pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def circuit(base_1, base_2, feedback, collector_1, collector_2, gain):
    """The midpoint voltage of a push-pull amplifier, from its resistances and current gain."""
    load = gain * (collector_2 + 9)
    base = 12 * base_2 / (base_1 + base_2) + 0.74
    return (base * load + 11.35 * feedback + 0.74 * feedback * load / collector_1) / (
        load + feedback
    )


FUNCTIONS = {
    "wave": (lambda x, y: sin(2 * x) * cos(y), [(-1, 1)] * 2),
    "six-hump camel": (camel, [(-2, 2), (-1, 1)]),
    "Franke": (franke, [(0, 1)] * 2),
    "ideal gas": (lambda n, t, v: 8.314 * n * t / v, [(1, 2), (250, 400), (1, 3)]),
    "damped oscillator": (oscillator, [(0, 3), (0.1, 1), (1, 2)]),
    "call option": (call_option, [(80, 120), (0.5, 2), (0, 0.08), (0.15, 0.5)]),
    "Friedman": (friedman, [(0, 1)] * 5),
    "circuit": (circuit, [(50, 150), (25, 70), (0.5, 3), (1.2, 2.5), (0.25, 1.2), (50, 300)]),
}
RBF_SETTINGS = [{"kernel": "quintic"}, *({"kernel": "gaussian", "epsilon": e} for e in (0.3, 1))]


class Problem:
    def __init__(self, name, rows, seed):
        function, bounds = FUNCTIONS[name]
        X = np.random.default_rng(seed).uniform(*np.transpose(bounds), (rows + 4000, len(bounds)))
        y = function(*X.T)
        self.label, self.rows, self.seed = f"{name} ({len(bounds)})", rows, seed
        self.raw = X, y
        self.scaled = [(part - part[:rows].mean(0)) / part[:rows].std(0) for part in self.raw]

    def measure(self, fit, scaled=True):
        """The error and the seconds of `fit(X, y)`, which returns a function that predicts."""
        X, y = self.scaled if scaled else self.raw
        start = time.process_time()
        predict = fit(X[: self.rows], y[: self.rows])
        seconds = time.process_time() - start
        errors = predict(X[self.rows :]).ravel() - y[self.rows :]
        return sqrt(np.mean(errors**2)) / y.std(), seconds

    def regressor(self, **options):
        model = tn.Regressor(solver="lm", random_state=self.seed, progress=False, **options)
        measured = self.measure(lambda X, y: model.fit(X, y).predict, scaled=False)
        return measured, model.networks_[0].sizes[1:-1]

    def network(self, hidden):
        def fit(X, y):
            network = tn.Network([X.shape[1], *hidden, 1], output="identity", seed=self.seed)
            network.fit(X, y, optimizer="lm", progress=False)
            return network.forward

        return self.measure(fit)

    def scikit_learn(self, hidden):
        model = MLPRegressor(
            hidden_layer_sizes=hidden,
            activation="tanh",
            solver="lbfgs",
            tol=0,
            alpha=0,
            max_iter=5000,
            random_state=self.seed,
        )
        return self.measure(lambda X, y: model.fit(X, y).predict)

    def rbf(self):
        """The best of three kernels, chosen on the test rows; the time is that one's alone."""
        return min(
            self.measure(lambda X, y, settings=settings: RBFInterpolator(X, y, **settings))
            for settings in RBF_SETTINGS
        )


def at_defaults(problem):
    ours, hidden = problem.regressor()
    return ours, problem.rbf(), problem.scikit_learn(hidden)


def one_layer(problem):
    ours, hidden = problem.regressor(hidden_layer_sizes=(32,))
    return ours, problem.network(hidden), problem.scikit_learn(hidden)


def fit_table(title, second, contest, problems):
    def cells(label, measured, gain, cost):
        pairs = [f"{error:.1e} in {duration(seconds)}" for error, seconds in measured]
        return label, *pairs, f"{gain:,.0f}x", f"{cost:.2f}x"

    def rows():
        results, ratios = [], []
        for problem in problems:
            results.append(contest(problem))
            (error, seconds), _, (their_error, their_seconds) = results[-1]
            ratios.append((their_error / error, seconds / their_seconds))
            yield cells(problem.label, results[-1], *ratios[-1])
        yield cells("**median**", np.median(results, axis=0), *np.median(ratios, axis=0))

    header = ["Function (inputs)", title, second, "MLPRegressor, same size"]
    print_table([*header, "Its error / Regressor's", "Regressor's time / its"], rows())


def catching_up(problem):
    """The first of a few values of `steps` with which the Regressor is as close as the RBF."""
    goal, their_seconds = problem.rbf()
    for steps in (10, 15, 20, 30, 50, 100):
        (error, seconds), _ = problem.regressor(steps=steps)
        if error <= goal:
            return problem.label, steps, duration(seconds), duration(their_seconds)
    return problem.label, "over 100", "", duration(their_seconds)


def jacobian_row(sizes):
    import torch

    torch.set_num_threads(1)
    network, layers = tn.Network(sizes, output="identity"), []
    for weights, biases in zip(network.weights, network.biases, strict=True):
        layer = torch.nn.Linear(*weights.shape[::-1]).requires_grad_(False)
        layer.weight[:], layer.bias[:] = torch.tensor(weights), torch.tensor(biases)
        layers += [layer, torch.nn.Tanh()]
    model = torch.nn.Sequential(*layers[:-1])
    x = np.random.default_rng(0).normal(size=sizes[0]).astype(np.float32)
    tensor, seeds = torch.tensor(x, requires_grad=True), list(torch.eye(sizes[-1]))

    def autograd():  # one backward pass for each output beats torch.func.jacrev at these sizes
        outputs = model(tensor)
        return [torch.autograd.grad(outputs, tensor, seed, retain_graph=True)[0] for seed in seeds]

    np.testing.assert_allclose(network.jacobian(x), torch.stack(autograd()), atol=1e-5)
    ours, theirs = best_times({"tinynn": lambda: network.jacobian(x), "torch": autograd}).values()
    return "-".join(map(str, sizes)), duration(ours), duration(theirs), f"{theirs / ours:.0f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["fits", "jacobians"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    if arguments.only != "jacobians":
        problems = [Problem(name, arguments.rows, arguments.seed) for name in FUNCTIONS]
        fit_table('Regressor(solver="lm")', "RBFInterpolator", at_defaults, problems)
        fit_table("Regressor, 32 units", 'Network.fit(optimizer="lm")', one_layer, problems)
        header = ["Function (inputs)", "steps to reach the RBF's error", "Regressor", "RBF"]
        print_table(header, map(catching_up, problems))
    if arguments.only != "fits":
        shapes = [(2, 16, 16, 1), (4, 32, 1), (6, 64, 64, 1), (6, 32, 32, 3)]
        header = ["Network", "jacobian of one row", "PyTorch autograd", "Speed-up"]
        print_table(header, map(jacobian_row, shapes))


if __name__ == "__main__":
    main()
