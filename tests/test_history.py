import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tinynn as tn
from tinynn._native import arrays

OR, XOR = tn.datasets.gate("or"), tn.datasets.gate("xor")
RUNS = {
    "Neuron": lambda count: tn.Neuron.random(2).gradient_descent(*OR, count, rate=0.1),
    "perceptron": lambda count: tn.Neuron([5, 9], 0, "step").perceptron_rule(*XOR, count, 0.01),
    "Network": lambda count: tn.Network([2, 1]).gradient_descent(*OR, count, rate=0.1),
    "fit": lambda count: tn.Network([2, 1]).fit(*OR, count, 2, validation=OR),
}


@pytest.mark.filterwarnings("ignore::tinynn.errors.TrainingWarning")
@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
@pytest.mark.parametrize("count", [63, 64, 65, 1000])
def test_a_long_run_keeps_evenly_spaced_entries_and_the_last(monkeypatch, run, count):
    whole = run(count)
    monkeypatch.setattr(arrays, "_TRACE_FLOATS", 64)
    thinned = run(count)
    assert 4 <= len(thinned.loss) <= 32 and thinned.steps == whole.steps
    assert thinned.iterations[[0, -1]].tolist() == [whole.iterations[0], count]
    assert len(set(np.diff(thinned.iterations[:-1]))) == 1
    kept = thinned.iterations - whole.iterations[0]
    for name in ("loss", "parameters", "gradients", "validation_loss"):
        if getattr(whole, name) is not None:
            assert_array_equal(getattr(thinned, name), getattr(whole, name)[kept])


def test_millions_of_iterations_fit_in_16_megabytes():
    history = RUNS["Neuron"](1_500_000)
    assert history.iterations[-1] == 1_500_000
    assert 2**22 < history.parameters.base.nbytes <= 2**24


def test_the_repr_sums_up_the_run():
    history = tn.History([0.5, 0.125], [1, 2000], "epoch")
    assert repr(history) == "<History: 2,000 epochs, loss 0.5 to 0.125, improving>"
