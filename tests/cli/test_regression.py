from pathlib import Path

import numpy as np
import pytest

import tinynn as tn
from tinynn.cli.main import main


@pytest.fixture
def visits(run):
    generator = np.random.default_rng(0)
    x = generator.uniform(size=500)
    rows = np.c_[x, generator.poisson(np.exp(4 * x))]
    np.savetxt("visits.csv", rows, "%.6g", ",", header="x,visits", comments="")
    return run("train", "visits.csv", "-o", "m.tnn")[0]


def test_train_says_which_loss_it_chose_and_takes_another(visits, run, refusal):
    assert "Loss poisson" in visits
    assert "Loss mae" in run("train", "visits.csv", "-o", "m.tnn", "--loss", "mae")[0]
    assert "needs targets above 0" in refusal("train", "visits.csv", "-o", "m.tnn", "--loss", "log")


@pytest.mark.parametrize(("flags", "coverage"), [([], 0.9), (["0.5"], 0.5)])
def test_predict_writes_pythons_intervals(visits, run, flags, coverage):
    header, *lines = run("predict", "m.tnn", "visits.csv", "--interval", *flags)[0].splitlines()
    model, X = tn.load("m.tnn"), tn.read_csv("visits.csv")
    expected = np.column_stack([model.predict(X), *model.predict_interval(X, coverage)])
    assert header == "visits,visits low,visits high"
    np.testing.assert_allclose(np.loadtxt(lines, delimiter=","), expected, rtol=1e-5)


def test_a_coverage_in_percent_is_refused_before_any_output(visits, capsys):
    assert main(["predict", "m.tnn", "visits.csv", "--interval", "90"]) != 0
    out, error = capsys.readouterr()
    assert (out, "such as 0.9" in error) == ("", True)


def test_export_adds_intervals_on_request(visits, run):
    run("export", "m.tnn", "-o", "m.h", "--interval", "0.8")
    assert "#define model_COVERAGE 0.8" in Path("m.h").read_text()
