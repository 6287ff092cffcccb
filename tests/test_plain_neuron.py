"""csrc/neuron.c: alone, and as the engine of a Neuron. tests/agreement holds its figures."""

import copy
import pickle
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tinynn as tn

ROOT = Path(__file__).parents[1]
OR = tn.datasets.gate("or")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_gates_example_compiles_by_its_own_line_from_three_files(tmp_path):
    for name in ("csrc/neuron.h", "csrc/neuron.c", "examples/gates.c"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    command = re.search(r"cc -Icsrc .*", (ROOT / "examples/gates.c").read_text())[0]
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    losses = dict(re.findall(r"(\w+): MSE \S+ -> (\S+)", done.stdout))
    assert list(losses) == ["OR", "AND", "XOR"]
    assert list(map(float, losses.values())) == pytest.approx([47e-6, 89e-6, 0.25], abs=3e-6)
    table = np.array(re.findall(r"(?m)^ +[01] +[01] +(\S+) +([01])$", done.stdout), float)
    assert table[:, 0] == pytest.approx([*table[:8, 1], 0.5, 0.5, 0.5, 0.5], abs=0.02)


def test_the_two_files_stay_short():
    texts = [(ROOT / "csrc" / name).read_text() for name in ("neuron.h", "neuron.c")]
    assert sum(text.count("\n") for text in texts) <= 150


@pytest.mark.parametrize("engine", ["plain", "vector"])
def test_the_engine_survives_copies_and_files(engine, tmp_path):
    neuron = tn.Neuron.random(2, engine=engine)
    tn.save(neuron, tmp_path / "neuron.tnn")
    twins = [copy.copy(neuron), copy.deepcopy(neuron), pickle.loads(pickle.dumps(neuron))]
    for twin in [*twins, tn.load(tmp_path / "neuron.tnn")]:
        assert (twin.engine, repr(twin)) == (engine, repr(neuron))
    assert ("engine='plain'" in repr(neuron)) == (engine == "plain")


def test_the_default_and_version_1_files_use_vectors():
    assert tn.Neuron([1]).engine == "vector"
    assert tn.load(ROOT / "tests/fixtures/neuron-v1.tnn").engine == "vector"
    with pytest.raises(ValueError, match="engine must be one of"):
        tn.Neuron([1], engine="scalar")


@pytest.mark.parametrize("engine", ["plain", "vector"])
def test_only_the_plain_engine_adds_from_left_to_right_in_one_float(engine):
    x = np.float32([4096] + [1] * 2047)  # in float32, 4096 squared plus 1 is 4096 squared
    wide = tn.Neuron(x, 0, "identity", engine)
    narrow, y = tn.Neuron([1], 0, "identity", engine), np.zeros(2048)
    losses = [narrow.mse(x, y), narrow.gradient_descent(x, y, 0).loss[0]]
    totals = [wide.forward(x), *(2048 * loss for loss in losses)]
    assert [total == 4096**2 for total in totals] == [engine == "plain"] * 3


def test_any_layout_gives_the_same_answers():
    X, y = tn.datasets.moons(50)
    neuron = tn.Neuron.random(2, engine="plain")
    for form in (X.tolist(), np.asfortranarray(X), X.astype(">f8")):
        assert np.array_equal(neuron.forward(form), neuron.forward(X))
        assert neuron.mse(form, y) == neuron.mse(X, y)
    assert neuron.forward(X[0]) == neuron.forward(X)[0]
    assert type(neuron.forward([0, 1])) is float


@pytest.mark.parametrize("engine", ["plain", "vector"])
@pytest.mark.parametrize("activation", ["step", "sigmoid", "relu"])
def test_no_activation_hides_a_bad_value(engine, activation):
    neuron = tn.Neuron([-1e30, 0], 0, activation, engine)
    for call in (neuron.forward, lambda X: neuron.mse(X, [0, 0])):
        with pytest.raises(ValueError, match="infinite value at row 1, column 1"):
            call([[0, 0], [0, np.inf]])
        with pytest.raises(ValueError, match="overflow"):
            call([[0, 0], [1e30, 0]])
    neuron.weights[1] = np.nan
    with pytest.raises(ValueError, match="parameter"):
        neuron.mse([[0, 0]], [0])


@pytest.mark.parametrize("engine", ["plain", "vector"])
@pytest.mark.parametrize("rows", [1, 5000])
def test_an_mse_that_overflows_is_an_error_as_its_gradient_is(engine, rows):
    neuron = tn.Neuron([1e20], 0, "identity", engine)
    for call in (neuron.mse, neuron.gradient):
        with pytest.raises(ValueError, match=r"overflows? float32.*Scale X and y"):
            call(np.ones((rows, 1)), np.zeros(rows))


def test_too_many_rows_for_a_float_sum_are_pointed_out():
    x = np.ones(100_001)
    with pytest.warns(tn.TrainingWarning, match="engine='vector' for 100,001"):
        tn.Neuron([1], engine="plain").mse(x, x)
