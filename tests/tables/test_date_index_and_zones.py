"""A date index is a column, and a model keeps its time zone."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tinynn as tn
from tinynn.cli.main import main

WHEN = pd.date_range("2023-02-20", periods=700, freq="h", tz="America/New_York")  # into summer time
X = np.random.default_rng(0).normal(size=700)
Y = np.cos(2 * np.pi * np.asarray(WHEN.hour) / 24) + 0.1 * X
QUICK = {"n_networks": 1, "steps": 100, "split": "random"}
FORMS = {
    "pandas": lambda when: pd.DataFrame({"when": when, "x": X}),
    "index": lambda when: pd.DataFrame({"x": X}, index=when.rename("when")),
    "polars": lambda when: pl.from_pandas(FORMS["pandas"](when)),
    "arrow": lambda when: pa.Table.from_pandas(FORMS["index"](when)),
    "objects": lambda when: {"when": list(when.to_pydatetime()), "x": X},
    "text": lambda when: {"when": [each.isoformat() for each in when], "x": X},
}


@cache
def model_of(form):
    weights = np.arange(700) > 0  # so that the table loses a row, and must not lose its zone
    return tn.Regressor(**QUICK).fit(FORMS[form](WHEN), Y, weights)


@pytest.mark.parametrize("given", FORMS)
@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
def test_the_same_instants_in_another_zone_give_the_same_predictions(given, zone):
    model = model_of("pandas")
    expected = model.predict(FORMS["pandas"](WHEN.tz_localize(None)))
    np.testing.assert_array_equal(model.predict(FORMS[given](WHEN.tz_convert(zone))), expected)


@pytest.mark.parametrize("trained", FORMS)
def test_a_zone_is_learned_from_any_container_and_saved(trained, tmp_path):
    tn.save(model_of(trained), tmp_path / "model.tnn")
    model = tn.load(tmp_path / "model.tnn")
    assert model.score(FORMS[trained](WHEN), Y) > 0.98
    # Text gives only offsets, so UTC is an hour out on the far side of a change of clocks.
    assert model.score(FORMS["pandas"](WHEN.tz_convert("UTC")), Y) > (
        0.95 if trained == "text" else 0.98
    )


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_files_keep_their_zones_and_their_date_index(ending, tmp_path, capsys):
    for name, when in (("local", WHEN), ("utc", WHEN.tz_convert("UTC"))):
        frame = FORMS["index"](when).assign(y=Y)
        getattr(frame, f"to_{ending}")(tmp_path / f"{name}.{ending}")
    local, utc, saved = (str(tmp_path / name) for name in (f"local.{ending}", f"utc.{ending}", "m"))
    main(["train", local, "-o", saved, "--networks", "1", "--steps", "200", "--time", "WHEN"])
    assert "later rows" in capsys.readouterr().out
    assert tn.load(saved).score(tn.read_csv(utc), Y) > 0.9
    main(["predict", saved, utc, "-o", str(tmp_path / "out.csv")])
    assert np.corrcoef(pd.read_csv(tmp_path / "out.csv").iloc[:, -1], Y)[0, 1] > 0.95


def test_an_unnamed_date_index_is_the_column_that_reset_index_makes():
    frame = pd.DataFrame({"x": X}, index=WHEN.tz_localize(None))
    model = tn.Regressor(n_networks=1, steps=100).fit(frame, Y)
    assert "later rows" in model.summary() and list(model.feature_names_in_) == ["x", "index"]
    np.testing.assert_array_equal(model.predict(frame), model.predict(frame.reset_index()))


def test_every_level_of_an_index_with_dates_is_a_column():
    months = pd.period_range("2020-01", periods=50, freq="M")
    index = pd.MultiIndex.from_product([list("abcdefghijklmn"), months], names=["shop", "month"])
    model = tn.Regressor(**QUICK, drop=[-1]).fit(pd.DataFrame({"x": X, "z": X}, index=index), X)
    assert [column.kind for column in model.columns_] == ["number", "unused", "category", "date"]


def test_a_model_fitted_without_an_index_ignores_one():
    model = tn.Regressor(**QUICK).fit(X[:, None], X)
    indexed = pd.DataFrame(X, index=WHEN)
    np.testing.assert_array_equal(model.predict(indexed), model.predict(X[:, None]))
