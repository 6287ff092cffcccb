"""The middle lessons: one neuron with two inputs, learning and deciding."""

from functools import partial
from typing import Any

import numpy as np

from .. import datasets, plot
from ..neuron import Neuron
from .page import Animation, Page, Picture, rows, say


def gates() -> Page:
    header = ["gate", "rate", "iterations", "MSE before", "MSE after", "w1", "w2"]
    yield say("""
        A logic gate has two inputs, each 0 or 1, so four rows say all there is to say about it.
        We begin with two weights and nothing else: `output = w1 * x1 + w2 * x2`.""")
    _, first = _learn("and", "identity", "weights", 1e-3, 1)
    linear, second = _learn("or", "identity", "weights", 1e-3, 1000)
    yield rows(header, [first, second], left=1)
    yield say(f"""
        The loss falls, but a plain sum makes a poor gate: to say 1 for each input alone, it would
        have to say 2 for both. This OR settles for {linear.forward([0, 1]):.2f},
        {linear.forward([1, 0]):.2f} and {linear.forward([1, 1]):.2f}. So we pass the sum through
        the sigmoid, which squeezes any number to between 0 and 1:""")
    unbiased, line = _learn("or", "sigmoid", "weights", 1e-3, 100_000)
    yield rows(header, [line], left=1)
    yield say(f"""
        Better, but the row `(0, 0)` gives {unbiased.forward([0, 0]):g} whatever the weights are,
        since its sum is always 0. A bias, added to every sum, sets it free. And a sigmoid's slopes
        are gentle, so it can take a far larger rate:""")
    runs = [("or", 1e-3), ("or", 0.5), ("and", 0.5), ("xor", 0.5)]
    results = [_learn(gate, "sigmoid", "all", rate, 100_000) for gate, rate in runs]
    yield rows(header, [line for _, line in results], left=1)
    learned = {gate: neuron for (gate, _), (neuron, _) in zip(runs, results, strict=True)}
    yield say(f"""
        OR and AND end with similar weights, and differ in the bias: {learned["or"].bias:.2f} lets
        one input tip the sum above 0, while {learned["and"].bias:.2f} needs both. The three
        neurons answer:""")
    X, _ = datasets.gate("or")
    body = [[*map(int, row), *(neuron.forward(row) for neuron in learned.values())] for row in X]
    yield rows(["x1", "x2", *map(str.upper, learned)], body)
    yield say("""
        XOR, which is 1 when the inputs differ, got nowhere. A neuron says yes on one side of a
        straight line, and no line has `(0, 1)` and `(1, 0)` on one side with `(0, 0)` and `(1, 1)`
        on the other. The least bad answer is 0.5 everywhere, for an MSE of 0.25. More training
        cannot help; the xor lesson shows what does.""")
    panels: dict[str, Any] = {
        title: partial(plot.boundary, learned[gate], *datasets.gate(gate))
        for gate, title in (("or", "OR"), ("and", "AND"), ("xor", "XOR: 0.5 everywhere"))
    }
    yield Picture("gates", panels)

    X, y = datasets.gate("or")
    linear = Neuron([-0.6, 1.2], activation="identity")
    descent = linear.gradient_descent(X, y, 40, rate=0.3, train="weights")
    panels = {"OR with two weights: the way down": partial(plot.surface, linear, X, y, descent)}
    X, y = datasets.gate("and")
    neuron = Neuron.random(2)
    history = neuron.gradient_descent(X, y, 2000, rate=1.0)
    panels["A neuron that has learned AND"] = partial(plot.neuron, neuron, [1, 1])
    yield Picture("gates-descent", panels)
    yield Animation("gates-learning", partial(plot.animation, neuron, X, y, history))


def _learn(
    gate: str, activation: str, train: str, rate: float, iterations: int
) -> tuple[Neuron, list[Any]]:
    """A neuron trained on a gate, and its line in the table."""
    neuron = Neuron.random(2, activation=activation)
    loss = neuron.gradient_descent(*datasets.gate(gate), iterations, rate, train=train).loss
    return neuron, [gate.upper(), f"{rate:g}", iterations, loss[0], loss[-1], *neuron.weights]


def watering() -> Page:
    def gardener() -> Neuron:
        return Neuron([0.38, -0.19], bias=0.01)

    def decision(neuron: Neuron, day: Any) -> str:
        return "water" if neuron.decide(day) else "wait"

    neuron, sigmoid = gardener(), Neuron([1.0]).forward
    yield say("""
        Should we water the garden today? Heat speaks for it and damp air against it, so a neuron
        weighs the two into a score:""")
    yield "  score = 0.38 * temperature - 0.19 * humidity + 0.01"
    yield say(f"""
        A score can be any number. The sigmoid turns it into an output between 0 and 1: a score of 0
        gives {sigmoid([0]):g}, and 8 gives {sigmoid([8]):.6f}. We water at 0.5 or more. Here is a
        day of 28 degrees Celsius, as the humidity (in percent) rises:""")
    days = [[28, humidity] for humidity in (40, 55, 56, 57, 80)]
    yield rows(
        ["temperature", "humidity", "score", "output", "decision"],
        [
            [*day, f"{neuron.weighted_sum(day):.2f}", neuron.forward(day), decision(neuron, day)]
            for day in days
        ],
    )
    yield say("""
        The decision flips where the score crosses 0. The output says how far a day is from that
        edge. It is not a probability that the plants are dry: nothing has checked it against
        how often they are.""")

    X, y = datasets.watering()
    yield say("""
        Those weights were a guess, and examples can improve them. We made up five days, and marked
        those on which we would water. Inputs this large make the loss steep, so the rate has to
        be small:""")
    runs: list[list[Any]] = [["start", "", neuron.mse(X, y), ""]]
    for rate, steps in ((0.01, 1), (0.001, 1), (0.001, 10)):
        trained = gardener()
        history = trained.gradient_descent(X, y, steps, rate)
        change = "up" if history.loss[-1] > history.loss[0] else "down"
        runs.append([f"rate {rate:g}", steps, history.loss[-1], change])
    yield rows(["", "steps", "MSE", ""], runs, left=1)
    yield say("As in the doubling lesson, the large step overshoots. The small ones do this:")
    yield rows(
        ["temperature", "humidity", "wanted", "before", "after 10 steps", "decision"],
        [
            [
                *map(int, day),
                "water" if wanted else "wait",
                neuron.forward(day),
                trained.forward(day),
                decision(trained, day),
            ]
            for day, wanted in zip(X, y, strict=True)
        ],
    )
    yield say(f"""
        The guess had {_right(neuron, X, y)} of the 5 days right. Now
        {_right(trained, X, y)} are.""")
    names = ("temperature (\N{DEGREE SIGN}C)", "humidity (%)")
    panels: dict[str, Any] = {
        "The sigmoid": partial(plot.activations, "sigmoid"),
        "The guess (1 is water)": partial(plot.boundary, neuron, X, y, names=names),
        "After ten steps": partial(plot.boundary, trained, X, y, names=names),
    }
    yield Picture("watering", panels)
    today = partial(plot.neuron, neuron, days[0], names=("temperature", "humidity"))
    yield Picture("watering-neuron", {"One day, from inputs to output": today}, width=6)


def perceptron() -> Page:
    dot = Neuron([0.1, 0.2, 0.3]).weighted_sum([1, 2, 3])
    yield say(f"""
        A neuron multiplies each input by its weight and adds up the results. This is a dot
        product: that of `(1, 2, 3)` and `(0.1, 0.2, 0.3)` is {dot:g}. The first artificial neurons
        then took a hard step: 1 if the sum plus the bias is 0 or more, and otherwise 0. With such
        a perceptron we can choose a gate's weights by thinking:""")
    wired = {
        "not": Neuron([-2], bias=1, activation="step"),
        "and": Neuron([2, 2], bias=-3, activation="step"),
        "or": Neuron([2, 2], bias=-1, activation="step"),
    }
    yield rows(
        ["gate", "weights", "bias", "inputs", "sums", "outputs"],
        [_wiring(gate, neuron) for gate, neuron in wired.items()],
        left=1,
    )
    yield say("""
        Gradient descent could not have found them. A step is flat on both sides, so a nudge
        changes nothing and every slope is 0. The perceptron rule needs no slope. It takes the rows
        in turn: where the output is wrongly 0, it adds the row to the weights and 1 to the bias;
        where it is wrongly 1, it subtracts them. Here it learns AND, starting from zeros. An
        epoch is one pass over the rows:""")
    X, y = datasets.gate("and")
    learner = Neuron([0, 0], activation="step")
    history = learner.perceptron_rule(X, y)
    yield rows(
        ["epoch", "w1", "w2", "bias", "rows wrong"],
        [
            [epoch, *map(int, parameters), round(len(X) * float(share))]
            for epoch, (parameters, share) in enumerate(
                zip(history.parameters, history.loss, strict=True)
            )
        ],
    )
    stuck = Neuron([0, 0], activation="step").perceptron_rule(*datasets.gate("xor"), epochs=1000)
    yield say(f"""
        It stops once every row is right, and it always gets there if a straight line can
        part the 0s from the 1s. On XOR none can: after {stuck.iterations[-1]:,} epochs,
        {round(4 * float(stuck.loss[-1]))} of the 4 rows are still wrong.""")
    panels: dict[str, Any] = {
        "Activations": partial(plot.activations, ["step", "sigmoid"]),
        "AND, by hand": partial(plot.boundary, wired["and"], X, y),
        "AND, by the perceptron rule": partial(plot.boundary, learner, X, y),
    }
    yield Picture("perceptron", panels)


def _wiring(gate: str, neuron: Neuron) -> list[str]:
    X, _ = datasets.gate(gate)
    return [
        gate.upper(),
        ", ".join(f"{weight:g}" for weight in neuron.weights),
        f"{neuron.bias:g}",
        " ".join("".join(f"{value:g}" for value in row).rjust(2) for row in X),
        " ".join(f"{value:2g}" for value in neuron.weighted_sum(X)),
        " ".join(f"{value:g}" for value in neuron.forward(X)),
    ]


def _right(neuron: Neuron, X: Any, y: Any) -> int:
    return int(np.sum(neuron.decide(X) == y))
