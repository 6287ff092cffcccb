"""csrc/layer.c: alone, and held to the reference and the engine."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from plain_c import ROOT, PlainC, by_neuron

import tinynn as tn

pytestmark = [
    pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler"),
    pytest.mark.filterwarnings("ignore::tinynn.errors.TrainingWarning"),  # the data are noise
]
EPS = 2**-5  # a wide nudge leaves more of a float32 loss's digits for the slope
ACTIVATIONS = st.sampled_from(["identity", "sigmoid", "tanh", "relu"])


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return PlainC(tmp_path_factory.mktemp("plain"))


@pytest.mark.parametrize("module", [tn, tn.reference], ids=["engine", "reference"])
@pytest.mark.parametrize("method", ["forward", "backprop"])
@given(st.integers(1, 2), st.integers(0, 8), ACTIVATIONS, ACTIVATIONS, st.integers(0, 2**31))
def test_losses_slopes_and_steps_agree(
    plain, module, method, inputs, hidden, activation, output, seed
):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (random.integers(1, 30), inputs)).astype(np.float32)
    y = random.random(len(X), np.float32)
    network = module.Network([inputs, hidden, 1] if hidden else [inputs, 1], activation, output)
    network.parameters = random.uniform(-1, 1, len(network.parameters)).astype(np.float32)
    plain.load(X, y, hidden, activation, output, by_neuron(network))

    assert plain.loss() == pytest.approx(network.mse(X, y), rel=1e-5, abs=1e-7)
    expected = by_neuron(network, network.gradient(X, y, method, EPS))
    tolerance = 1e-5 if method == "backprop" else 2e-4
    assert_allclose(plain.slopes(method, EPS), expected, tolerance, tolerance)
    plain.descend(5, method, 0.05, EPS)
    network.gradient_descent(X, y, 5, 0.05, method, EPS)
    assert_allclose(plain.parameters, by_neuron(network), atol=tolerance)


def test_the_xor_example_compiles_by_its_own_line_and_both_methods_agree(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "csrc").mkdir()
    for name in ("neuron.h", "neuron.c", "layer.h", "layer.c"):
        shutil.copy(ROOT / "csrc" / name, tmp_path / "csrc")
    command = re.search(r"cc -Icsrc .*", (ROOT / "examples/xor.c").read_text())[0]
    command = command.replace("cc ", "cc -std=c11 -Wall -Wextra -Wpedantic ", 1)
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    slopes = np.array(re.findall(r"(?:weight \d|bias) +(\S+) +(\S+)", done.stdout), float)
    assert slopes.shape == (13, 2) and np.abs(slopes).max() > 0.04
    assert_allclose(slopes[:, 0], slopes[:, 1], atol=3e-4)
    outputs = re.findall(r"(?m)^ +[01] +[01] +(\S+) +[01]$", done.stdout)
    assert_allclose(np.array(outputs, float), [0, 1, 1, 0], atol=0.05)


def test_the_two_files_stay_short():
    texts = [(ROOT / "csrc" / name).read_text() for name in ("layer.h", "layer.c")]
    assert sum(text.count("\n") for text in texts) <= 150
