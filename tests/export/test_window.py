"""NAME_push against Python, on this machine and on simulated chips."""

import ctypes
import re

import numpy as np
import pytest
from compilers import COMPILERS, compile_c
from made_up_streams import QUICK, WINDOW, fitted, recordings

import tinynn as tn

WRAPPER = """
#include "m.h"
#include "other.h"
#ifdef __cplusplus
extern "C" {
#endif
int real_size(void) { return (int)sizeof(m_real); }
int window_size(void) { return (int)sizeof(m_window); }
int self_test(void) { return m_self_test() + other_self_test(); }
/* Gives each whole window's features and outputs, and returns their number. */
int run(const m_real *samples, int count, m_real *features, m_real *out)
{
    m_window w = {0};
    int windows = 0;
    for (int i = 0; i < count; i++) {
        if (!m_push(&w, samples + i * m_CHANNELS)) continue;
        memcpy(features + windows * m_INPUTS, w.x, sizeof w.x);
        m_predict(w.x, out + windows++ * m_OUTPUTS);
    }
    return windows;
}
#ifdef __cplusplus
}
#endif
"""


class Chip:
    """A model's header, compiled for this machine beside a second one."""

    def __init__(self, folder, model, real="auto", compiler="gcc"):
        for name in ("m", "other"):
            tn.export_c(model, folder / f"{name}.h", name, real=real, self_test=True)
        (folder / "run.c").write_text(WRAPPER)
        done = compile_c(folder, "-shared -fPIC run.c -o run.so -lm", compiler)
        assert done.returncode == 0, done.stderr
        self.library = ctypes.CDLL(str(folder / "run.so"))
        self.header = (folder / "m.h").read_text("utf-8")
        self.real = np.dtype(f"{'i' if real == 'int' else 'f'}{self.library.real_size()}")

    def macro(self, name):
        return float(re.search(rf"#define m_{name} (\S+)", self.header)[1])

    def run(self, *channels):
        samples = np.ascontiguousarray(np.column_stack(channels), self.real)
        features, out = (
            np.zeros((len(samples), int(self.macro(name))), self.real)
            for name in ("INPUTS", "OUTPUTS")
        )
        count = self.library.run(samples.ctypes, len(samples), features.ctypes, out.ctypes)
        return features[:count], out[:count]


def features_of(model, X):
    return model.snapshot().cells(X)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_float_header_gives_pythons_features_and_probabilities(tmp_path, compiler):
    model, (X, _) = fitted(), recordings(seed=1)
    chip = Chip(tmp_path, model, compiler=compiler)
    features, out = chip.run(*X.values())
    assert np.array_equal(features, features_of(model, X))
    np.testing.assert_allclose(out, model.predict_proba(X), atol=1e-5)
    assert chip.library.self_test() == 0


@pytest.mark.parametrize("real", ["int", "float", "double"])
def test_an_int8_header_is_exact_for_any_readings_and_states_its_ram(tmp_path, real):
    model, (X, _) = fitted(precision="int8"), recordings(seed=1)
    X["shake"][:200] = np.resize([2**31 - 128, -(2**31) + 128, 0, 2**20], 200)
    chip = Chip(tmp_path, model, real)
    features, out = chip.run(*X.values())
    assert np.array_equal(features, features_of(model, X).astype(chip.real))
    scale = chip.macro("SCALE_PROBABILITY") if real == "int" else 1
    assert np.array_equal(out / scale, model.predict_proba(X))
    assert chip.library.self_test() == 0
    assert f"RAM: at most {chip.library.window_size()} bytes" in chip.header


@pytest.mark.parametrize("real", ["int", "float"])
def test_decimals_and_wide_swings_are_read_as_python_reads_them(tmp_path, real):
    X, y = recordings()
    X = {"volts": X["shake"] / 1000, "counts": 8_000_000 + X["hiss"] * 999}
    model = tn.Regressor(window=WINDOW, precision="int8", **QUICK).fit(X, (y == "hum") * 2.5)
    chip = Chip(tmp_path, model, real)
    volts = np.rint(X["volts"] * chip.macro("SCALE_CHANNEL_VOLTS")) if real == "int" else X["volts"]
    features, out = chip.run(volts, X["counts"])
    assert np.array_equal(features, features_of(model, X))
    scale = chip.macro("SCALE_OUT_Y") if real == "int" else 1
    np.testing.assert_allclose(out[:, 0] / scale, model.predict(X), atol=1e-6)


def test_a_blank_starts_the_window_again(tmp_path):
    X, _ = recordings(count=1)
    later = {name: values[11:] for name, values in X.items()}
    X["hiss"][10] = np.nan
    features, _ = Chip(tmp_path, fitted()).run(*X.values())
    assert np.array_equal(features, features_of(fitted(), later))


def test_a_budget_leaves_out_the_features_and_channels_that_do_not_pay(tmp_path):
    X, y = recordings()
    X = {"hiss": X["hiss"], "shake": X["shake"]}
    model = tn.Classifier(window=WINDOW, max_bytes=150, precision="int8", **QUICK).fit(X, y)
    chip = Chip(tmp_path, model, "int")
    assert int(re.search(r"Constants: (\d+)", chip.header)[1]) <= 150
    assert '"hiss": ignored' in chip.header
    assert chip.library.window_size() <= 100
    assert np.array_equal(chip.run(*X.values())[0], features_of(model, X))
    assert model.score(*recordings(seed=1)) > 0.9


def test_onnx_and_the_jacobian_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"window cannot be exported to ONNX.*C header"):
        tn.export_onnx(fitted(), tmp_path / "m.onnx")
    with pytest.raises(ValueError, match="no Jacobian"):
        tn.export_c(fitted(), tmp_path / "m.h", jacobian=True)
    assert not list(tmp_path.iterdir())
