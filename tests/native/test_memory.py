"""Running out of memory, and holding on to a model's memory. scripts/sanitize.py runs the second
kind under AddressSanitizer, which sees any use of freed memory."""

import copy
import gc
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tinynn as tn
from tinynn.network import Ensemble

# Tries a call with more and more room beyond what the process already has, until it succeeds.
SQUEEZE = """
import io, resource, sys
import numpy as np
import tinynn as tn

random = np.random.default_rng(0)
X = random.random((64, 600), np.float32)
y = X[:, 0].copy()
wide, neuron = tn.Network([600, 900, 1]), tn.Neuron.random(600)
tall = tn.Network([1, 20_000, 1])
text = "\\n".join(["a,b", *(f"{row},name {row}" for row in range(50_000))]).encode()
tn.read_csv(io.BytesIO(text[:13]))
call = eval("lambda: " + sys.argv[1])

before = wide.parameters.copy()
unlimited = resource.getrlimit(resource.RLIMIT_AS)
for megabytes in range(0, 400, 2):
    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * 2**20, unlimited[1]))
    try:
        result = call()
        break
    except MemoryError:
        pass
    finally:
        resource.setrlimit(resource.RLIMIT_AS, unlimited)
    assert (wide.parameters == before).all(), "a refused call changed the model"
assert megabytes > 0, "the call never ran out of memory"
wide = tn.Network(wide.sizes)
assert np.array_equal(result, call()), "scarce memory changed the result"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
@pytest.mark.skipif("asan" in os.getenv("LD_PRELOAD", ""), reason="the sanitizer maps its own")
@pytest.mark.parametrize(
    "call",
    [
        "tn.Network([600, 2000, 1]).parameters",
        "tall.forward(X.reshape(-1, 1)[:300], threads=2)",
        "tall.jacobian(X[:, :1])",
        "wide.gradient(X, y)",
        "wide.fit(X, y, epochs=4, threads=2, warn=False).loss",
        "neuron.gradient_descent(X, y, iterations=3000, rate=1e-12).iterations",
        "tn.read_csv(io.BytesIO(text))['b']",
    ],
)
def test_running_out_of_memory_is_a_memory_error(call):
    folder = Path(tn.__file__).parents[1]
    command = [sys.executable, "-c", SQUEEZE, call]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr


X = np.linspace(-1, 1, 12).reshape(4, 3)
MODELS = {"neuron": lambda: tn.Neuron.random(3), "network": lambda: tn.Network([3, 5, 1])}
each_model = pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)


def overwrite_freed_memory():
    gc.collect()
    for make in [*MODELS.values()] * 20:
        make().parameters[:] = 99


@each_model
def test_views_outlive_their_model(make):
    model = make()
    views = [model.parameters, model.weights[:1][0]]
    expected = copy.deepcopy(views)
    del model
    overwrite_freed_memory()
    assert all(map(np.array_equal, views, expected))


@each_model
@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_outlives_its_original(make, duplicate):
    twin = duplicate(make())
    overwrite_freed_memory()
    assert np.array_equal(twin.forward(X), make().forward(X))


@each_model
def test_assigned_parameters_are_copied_in(make):
    model = make()
    model.parameters = make().parameters
    overwrite_freed_memory()
    assert np.array_equal(model.forward(X), make().forward(X))


@each_model
def test_parameters_cannot_be_resized(make):
    model = make()
    with pytest.raises(ValueError, match="resize"):
        model.parameters.resize(10_000, refcheck=False)
    with pytest.raises(ValueError, match="shape"):
        model.parameters = np.zeros(10_000)
    assert np.array_equal(model.forward(X), make().forward(X))


def test_an_ensemble_outlives_its_networks():
    ensemble = Ensemble([MODELS["network"]()])
    overwrite_freed_memory()
    assert np.array_equal(ensemble.forward(X), MODELS["network"]().forward(X))
