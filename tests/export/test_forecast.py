"""A panel's levels, slopes and intervals, in C and in ONNX."""

import ctypes
import shutil
import subprocess

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from made_up_panels import FORMS, fitted, panel

import tinynn as tn

WRAPPER = """#include "model.h"
int real_size(void) { return (int)sizeof(model_real) + model_self_test(); }
void run(const model_real *x, model_real *out)
{
    model_predict(x, out);
    model_predict_interval(x, out + 1, out + 2);
    model_jacobian(x, out + 3);
}
"""


def log():
    X = pd.DataFrame({"step": np.arange(300), "x": np.random.default_rng(0).normal(size=300)})
    y = X["x"] + 0.05 * X["step"]
    y += 0.1 * np.random.default_rng(1).normal(size=300)
    return tn.Regressor(time="step", n_networks=1).fit(X[:250], y[:250]), X[200:]


@pytest.fixture(scope="module", params=[*FORMS, "log", "uneven ends"])
def case(request):
    """Return a model, and rows before and after its end, with a new series and a blank time."""
    if request.param == "log":
        return log()
    if request.param == "uneven ends":
        X, y, _ = panel()
        seen = X.index % 40 < 38 - X.index // 40 % 5
        return tn.Regressor(effort=0.2).fit(X[seen], y[seen]), X[-130:]
    model, X, _, _ = fitted(request.param)
    X = X.copy()
    X.iloc[-1, 0] = "zzz" if "store" in X else 99
    time = {"dates": "when", "numbers": "c", "months": "year"}[request.param]
    X[time] = X[time].mask(X.index == len(X) - 2)
    return model, X[-130:]


def numbers(column):
    if column.dtype.kind == "M":
        return (column - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    return column.to_numpy()


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_c_gives_pythons_predictions_intervals_and_jacobian(case, tmp_path):
    model, X = case
    assert "carry on from" in model.summary()
    tn.export_c(model, tmp_path / "model.h", interval=0.9, jacobian=True, self_test=True)
    (tmp_path / "run.c").write_text(WRAPPER)
    flags = "-std=c99 -Wall -Wextra -pedantic -Werror -Wshadow -Wconversion -Wdouble-promotion"
    subprocess.run(f"gcc {flags} -shared -fPIC run.c -o run.so".split(), cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "run.so"))
    real = {4: np.float32, 8: np.float64}[library.real_size()]
    coded = X.copy()
    if "store" in X:  # words count from 0 in alphabetical order
        coded["store"] = np.searchsorted(sorted(f"s{n}" for n in range(12)), X["store"].tolist())
    rows = np.column_stack([numbers(coded[name]) for name in X]).astype(real)
    given = np.empty((len(X), 3 + X.shape[1]), real)
    for row, out in zip(rows, given, strict=True):
        library.run(row.ctypes, out.ctypes)
    expected = np.column_stack([model.predict(X), *model.predict_interval(X)])
    np.testing.assert_allclose(given[:, :3], expected, rtol=2e-5, atol=2e-4)
    slopes = model.jacobian(X)[:, 0]
    assert (np.abs(given[:, 3:] - slopes) <= 1e-3 * np.abs(slopes).max(axis=0)).all()


def test_onnx_gives_pythons_predictions(case, tmp_path):
    model, X = case
    tn.export_onnx(model, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(str(tmp_path / "model.onnx"))
    types = {"tensor(string)": object, "tensor(float)": np.float32, "tensor(double)": np.float64}
    columns = {name: numbers(X[name]) for name in X}
    columns["X"] = np.column_stack(list(columns.values()))
    inputs = {
        each.name: columns[each.name].astype(types[each.type]) for each in session.get_inputs()
    }
    np.testing.assert_allclose(session.run(None, inputs)[0], model.predict(X), rtol=2e-5, atol=2e-4)
