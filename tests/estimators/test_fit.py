"""A fit is six stages in order, and a column's values decide what it is."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tinynn as tn
from tinynn.estimators import fit

STAGES = ["type", "split", "encode", "select", "compress", "evaluate"]


@pytest.mark.parametrize("folder", [*STAGES, "data", "model", "tasks"])
def test_no_folder_imports_from_a_stage_other_than_itself(folder):
    sources = list((Path(fit.__file__).parent / folder).glob("*.py"))
    text = "".join(source.read_text("utf-8") for source in sources)
    imported = set(re.findall(r"^\s*from \.\.(\w+)", text, re.MULTILINE))
    assert imported and not imported.intersection(STAGES)


def mixed_table(rows=240):
    generator = np.random.default_rng(0)
    columns = [
        pd.date_range("2020", periods=rows),
        generator.normal(size=rows),
        generator.integers(30, size=rows),
        generator.choice(list("abc"), rows),
    ]
    y = np.arange(rows) / 50 + columns[1] + (columns[3] == "a") + 0.2 * generator.normal(size=rows)
    return columns, y


def test_renaming_the_columns_changes_no_prediction():
    columns, y = mixed_table()
    predictions = []
    for names in (
        ["date", "x", "count", "kind"],
        ["birth_date", "id", "zip_code", "user_id"],
        ["index", "timestamp", "year", "$"],
    ):
        X = pd.DataFrame(dict(zip(names, columns, strict=True)))
        predictions.append(tn.Regressor(effort=0.3).fit(X, y).predict(X))
    np.testing.assert_array_equal(predictions[1:], [predictions[0]] * 2)


@pytest.mark.parametrize("name", ["row_position", "$"])
def test_a_count_is_not_taken_for_an_id_by_part_of_its_name(name):
    generator = np.random.default_rng(0)
    X = {name: generator.permutation(200), "x": generator.normal(size=200)}
    assert tn.Regressor().fit(X, X[name] / 20 + X["x"]).validation_score_ > 0.99


def test_a_narrow_peak_is_not_overshot_by_the_log_loss():
    x = np.linspace(-1, 1, 35)[:, None]
    fine = np.linspace(-1, 1, 500)[:, None]

    def peak(x):
        return 1e-3 + np.exp(-((x[:, 0] / 0.2) ** 2))

    model = tn.Regressor(solver="lm").fit(x, peak(x))
    assert np.abs(model.predict(fine) - peak(fine)).max() < 0.03


def test_poisson_loss_resolves_large_counts_that_hardly_vary():
    generator = np.random.default_rng(0)
    X = generator.uniform(-1, 1, (800, 2))
    y = 1e6 + 30 * np.sin(3 * X[:, 0]) * X[:, 1]
    assert tn.Regressor(loss="poisson").fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.98


@pytest.mark.filterwarnings("ignore:The model is no better")
def test_int8_is_capped_as_the_float_model_is():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(400, 3))
    y = np.exp(2 * X[:, 0] + 2 * generator.normal(size=400))
    model = tn.Regressor(precision="int8", n_networks=1, loss="log").fit(X, y)
    assert model.predict(4 * X).max() < 2 * y.max()


def test_a_surrogates_error_is_called_rough_and_its_worst_row_is_named():
    X = np.random.default_rng(0).uniform(size=(100, 2))
    summary = tn.Regressor(solver="lm", steps=20).fit(X, np.sin(3 * X.sum(axis=1))).summary()
    assert re.search(r"rough.*worst held-out row is row \d+", summary)


@pytest.mark.filterwarnings("ignore:The model is no better")
def test_one_validation_row_is_named_as_the_cause_of_no_intervals():
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = tn.Regressor(n_networks=1).fit(X, X[:, 0], validation=(X[:1], X[:1, 0]))
    with pytest.raises(ValueError, match=r"only one. Give it more validation rows"):
        model.predict_interval(X)


def test_a_surrogates_budget_counts_its_constants_in_double(tmp_path):
    X = np.random.default_rng(0).uniform(size=(150, 2))
    model = tn.Regressor(solver="lm", steps=20, max_bytes=300).fit(X, np.sin(3 * X.sum(axis=1)))
    tn.export_c(model, tmp_path / "model.h")
    assert int(re.search(r"(\d+) bytes", (tmp_path / "model.h").read_text())[1]) <= 300
