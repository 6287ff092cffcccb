"""The lesson on XOR: a hidden layer, wired by hand and then learned."""

from functools import partial
from typing import Any

from .. import datasets, plot
from ..network import Network
from ..neuron import Neuron
from ..reporting import answers
from .page import Animation, Page, Picture, rows, say


def xor() -> Page:
    X, y = datasets.gate("xor")
    yield say("""
        One neuron cannot do XOR, but XOR is "OR, and not AND", and one neuron can do each of
        those. So let two neurons read the inputs, and a third read those two. The first two are
        a hidden layer. Large weights make their sigmoids nearly steps (these come from Joel
        Grus's Data Science from Scratch):""")
    both, either = Neuron([20, 20], bias=-30), Neuron([20, 20], bias=-10)
    output = Neuron([-60, 60], bias=-30)
    wiring = [("AND", "x1, x2", both), ("OR", "x1, x2", either), ("output", "AND, OR", output)]
    yield rows(
        ["neuron", "reads", "weights", "bias"],
        [
            [name, reads, ", ".join(f"{w:g}" for w in neuron.weights), f"{neuron.bias:g}"]
            for name, reads, neuron in wiring
        ],
        left=2,
    )
    wired = Network.from_neurons([[both, either], [output]])
    yield say("We can read what every neuron says to every row:")
    hidden, last = wired.layer_outputs(X)
    yield rows(
        ["x1", "x2", "AND", "OR", "output", "target"],
        [[*map(int, X[i]), *hidden[i], *last[i], int(y[i])] for i in range(len(X))],
    )
    yield say("""
        Read the AND and OR columns as new coordinates. Both rows that should give 1 have moved to
        the same place, and now one straight line does part them from the rest. That is what a
        hidden layer is for: it redraws the problem until the last neuron can solve it.""")

    network = Network([2, 4, 1])
    count = len(network.parameters)
    yield say(f"""
        Nobody has to think of the wiring. Take four hidden tanh neurons with random weights,
        {count} parameters in all, and train as in the first lesson: nudge each, then step
        downhill.""")
    history = network.gradient_descent(X, y, 2000, rate=1.0, method="forward")
    yield rows(["iteration", "MSE"], [(i, history.loss[i]) for i in (0, 10, 30, 100, 300, 2000)])
    yield say("Its answers, after the last iteration:")
    yield answers(network, X, y)
    yield say(f"""
        Each of those iterations ran the network {count + 1} times over the rows: once as it stood,
        and once for each nudge. The next lesson finds the same slopes with far less work.""")

    by_hand: dict[str, Any] = {
        "Wired by hand": partial(plot.network, wired),
        "Its boundary": partial(plot.boundary, wired, X, y),
        "What the output neuron sees": partial(
            plot.boundary, output, hidden, y, names=("AND neuron", "OR neuron")
        ),
    }
    yield Picture("xor-wired", by_hand)
    learned: dict[str, Any] = {
        "Learned from random weights": partial(plot.network, network),
        "Its boundary": partial(plot.boundary, network, X, y),
    }
    yield Picture("xor-learned", learned)
    yield Animation("xor-learning", partial(plot.animation, network, X, y, history))
