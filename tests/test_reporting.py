import numpy as np
import pytest

import tinynn as tn
from tinynn import datasets, reference

AND_REPORT = """\
Neuron, step
        w1         w2        bias
  2.000000   2.000000   -3.000000

MSE 0.500000

  x1   x2     output   target
   0    0   0.000000        0
   0    1   0.000000        1
   1    0   0.000000        1
   1    1   1.000000        1"""


@pytest.mark.parametrize("module", [tn, reference])
def test_a_report_gives_parameters_error_and_rows(module):
    text = tn.report(module.Neuron([2, 2], -3, "step"), *datasets.gate("or"))
    assert text == repr(text) == AND_REPORT


@pytest.mark.parametrize("module", [tn, reference])
def test_a_small_network_lists_each_neuron(module):
    hidden = [module.Neuron([1, 2], 3, "relu"), module.Neuron([4, 5], 6, "relu")]
    network = module.Network.from_neurons([hidden, [module.Neuron([1, -1], 0, "identity")]])
    lines = [line.split() for line in tn.report(network, [[1, 0]], [[-4]]).splitlines()]
    assert ["neuron", "2", "4.000000", "5.000000", "6.000000"] in lines
    assert ["MSE", "4.000000"] in lines
    assert lines[-1] == ["1", "0", "-6.000000", "-4"]


def test_many_rows_are_cut_in_the_middle_unless_all_are_asked_for():
    X, y = np.arange(1000).reshape(-1, 1), np.zeros(1000)
    lines = tn.report(tn.Neuron([1]), X, y, max_rows=3).splitlines()
    assert [line.split()[0] for line in lines[-4:]] == ["0", "1", "...", "999"]
    assert "997 more rows" in lines[-2]
    assert tn.report(tn.Neuron([1]), X, y, max_rows=0).endswith("1,000 more rows")
    assert len(tn.report(tn.Neuron([1]), X, y, max_rows=None).splitlines()) == len(lines) + 996


def test_a_large_network_gets_a_short_report():
    network = tn.Network([784, 128, 10], output="softmax")
    text = tn.report(network, np.ones((500, 784)), np.arange(500) % 10)
    assert "101,770 parameters" in text and "x784" in text
    assert len(text) < 5000


def test_what_is_not_a_model_is_named():
    with pytest.raises(TypeError, match="not list"):
        tn.report([1, 2], *datasets.gate("or"))
