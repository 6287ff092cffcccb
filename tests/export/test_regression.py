"""Links, floors and intervals, in C and in ONNX."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest

import tinynn as tn

generator = np.random.default_rng(0)
X, NEW = generator.uniform(size=(600, 2)), generator.uniform(-0.5, 1.5, (200, 2))
NOISY = np.sin(5 * X[:, 0]) + 0.2 * X[:, 1] * generator.normal(size=600)
MIXED = np.c_[np.exp(5 * NOISY), NOISY.clip(0), NOISY]
COUNTS = generator.poisson(np.exp(2 * NOISY))
CASES = {
    "mixed": (MIXED, {}),
    "counts": (COUNTS, {}),
    "lm": (MIXED[:, 0], {"solver": "lm", "hidden_layer_sizes": (4,)}),
    "categories": (MIXED, {"categorical": [0]}),
    "budget": (MIXED, {"max_bytes": 700, "hidden_layer_sizes": (8,)}),
}
WRAPPER = """#include "model.h"
void run(const float *x, float *out)
{
    model_predict(x, out);
    model_predict_interval(x, out + model_OUTPUTS, out + 2 * model_OUTPUTS);
}
"""


@pytest.fixture(scope="module", params=CASES)
def model(request):
    y, settings = CASES[request.param]
    return tn.Regressor(**settings).fit(in_categories(X, settings), y)


def in_categories(rows, settings):
    return np.floor(rows * 6) if settings.get("categorical") else rows


def assert_close(given, expected):
    np.testing.assert_allclose(given, expected.reshape(given.shape), rtol=2e-4, atol=2e-5)


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_c_gives_pythons_predictions_and_intervals(model, tmp_path):
    tn.export_c(model, tmp_path / "model.h", interval=0.8, real="float")
    (tmp_path / "run.c").write_text(WRAPPER)
    flags = "-std=c99 -Wall -Wextra -pedantic -Werror -Wshadow -Wconversion -Wdouble-promotion"
    subprocess.run(f"gcc {flags} -shared -fPIC run.c -o run.so".split(), cwd=tmp_path, check=True)
    rows = in_categories(NEW, model.get_params()).astype(np.float32)
    rows[0, 0] = np.nan
    expected = np.stack([model.predict(rows), *model.predict_interval(rows, 0.8)], axis=1)
    given, library = np.empty(expected.shape, np.float32), ctypes.CDLL(str(tmp_path / "run.so"))
    for row, out in zip(rows, given, strict=True):
        library.run(row.ctypes, out.ctypes)
    assert_close(given, expected)


def test_onnx_gives_pythons_predictions(model, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    tn.export_onnx(model, tmp_path / "model.onnx", real="float")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert_close(session.run(None, {"X": NEW.astype(np.float32)})[0], model.predict(NEW))


def test_a_plain_header_has_no_intervals(model, tmp_path):
    tn.export_c(model, tmp_path / "model.h")
    assert "spread" not in (tmp_path / "model.h").read_text()


def test_an_int8_model_keeps_its_floor_and_has_intervals_only_in_python(tmp_path):
    model = tn.Regressor((8,), n_networks=1, precision="int8").fit(X, COUNTS)
    low, high = model.predict_interval(X)
    assert min(low.min(), model.predict(NEW).min()) >= 0
    assert ((low <= COUNTS) & (high >= COUNTS)).mean() > 0.8
    with pytest.raises(ValueError, match='only for a Regressor with precision="float32"'):
        tn.export_c(model, tmp_path / "model.h", interval=0.9)
