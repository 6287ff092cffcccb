"""The scores that `train` and `evaluate` report, and the rows that they speak for."""

import json

import numpy as np
import pandas as pd
import pytest
from made_up_panels import panel
from sklearn import metrics

import tinynn as tn
from tinynn.cli.fitting import Trainer

QUICK = ["--networks", "2", "--steps", "200", "--layers", "8"]


def table(rows=400, seed=0):
    generator = np.random.default_rng(seed)
    strong, weak, idle, noise = generator.normal(size=(4, rows)).round(4)
    frame = pd.DataFrame({"weak": weak, "idle": idle, "strong": strong})
    return frame.assign(y=2 * strong + weak + 0.3 * noise)


def saved(frame, name="rows.csv"):
    frame.to_csv(name, index=False)
    return name


@pytest.fixture
def train(run):
    return lambda frame, *flags: json.loads(
        run("train", saved(frame), "-o", "m.tnn", "--json", *QUICK, *flags)[0]
    )


@pytest.fixture
def evaluate(run):
    return lambda frame, *flags: json.loads(
        run("evaluate", "m.tnn", saved(frame, "new.csv"), "--json", *flags)[0]
    )


def test_the_score_is_the_estimators_own(train):
    # With fewer steps, how near it comes to the noise depends on the CPU's rounding.
    facts, model = train(table(), "--steps", "800"), tn.load("m.tnn")
    assert facts["score"] == pytest.approx(model.validation_score_)
    assert facts["spread"] == pytest.approx(model.validation_spread_)
    assert facts["speaks_for"] in model.summary()
    assert facts["mean_absolute_errors"] == pytest.approx([0.25], abs=0.05)


@pytest.mark.parametrize(("folds", "held"), [(1, 80), (4, 400)])
@pytest.mark.parametrize("kind", ["random", "groups", "time"])
def test_fresh_fits_keep_the_scored_rows_out(train, monkeypatch, kind, folds, held):
    frame, fits, fit = table().assign(batch=np.arange(400) // 10), [], Trainer._train
    monkeypatch.setattr(Trainer, "_train", lambda *given: fits.append(given[2]) or fit(*given))
    facts = train(frame, "--group", "batch", "--split", kind, "--folds", folds)
    assert facts["folds"] == len(fits) - 1 == folds and facts["score"] > 0.9
    if kind == "time":
        assert all(rows.tolist() == list(range(len(rows))) for rows in fits[1:])
        assert facts["held_out_rows"] == 400 - len(fits[1])
    else:
        assert facts["held_out_rows"] == held == sum(400 - len(rows) for rows in fits[1:])
    if kind == "groups":
        assert all(set(np.bincount(rows // 10)) <= {0, 10} for rows in fits[1:])


def test_a_row_of_totals_is_neither_learned_from_nor_scored(run):
    frame = table().abs()
    frame.insert(0, "name", [f"row {at}" for at in range(len(frame))])
    file = saved(pd.concat([frame, frame.iloc[:, 1:].sum().to_frame().T]))
    trained = json.loads(run("train", file, "-o", "m.tnn", "--json", *QUICK)[0])
    scored = json.loads(run("evaluate", "m.tnn", file, "--json")[0])
    assert trained["rows"] == scored["rows"] == 400
    assert "Skipped line 402, which holds totals." in scored["notes"]


def test_a_table_too_small_for_the_estimators_score_is_cross_validated(train):
    facts = train(table(20))
    assert (facts["folds"], facts["held_out_rows"]) == (5, 20)


def test_a_group_and_a_weight_are_not_inputs_or_the_target(train):
    frame = table().assign(subject=np.arange(400) % 8, share=np.arange(400) % 5)
    frame.loc[frame["share"] == 0, "y"] = 50
    facts = train(frame, "--group", "Subject", "--weight", "share")
    assert facts["targets"] == ["y"] and facts["score"] > 0.9
    assert [c["kind"] for c in facts["columns"] if c["name"] in ("subject", "share")] == [
        "unused"
    ] * 2
    assert "new groups" in facts["speaks_for"] and tn.load("m.tnn").n_rows_ == 320


def test_a_dated_file_is_judged_on_its_latest_rows_unless_told(train):
    frame = table()
    frame.insert(0, "day", pd.date_range("2020", periods=400))
    assert "latest 100" in train(frame)["speaks_for"]
    assert "at random" in train(frame, "--split", "random")["speaks_for"]


def test_a_test_file_scores_the_saved_model_and_does_not_change_it(train):
    new = table(seed=1).assign(y=lambda frame: frame["y"] + 1)
    train(table())
    untested = tn.load("m.tnn").predict(new)
    facts = train(table(), "--test", saved(new, "test.csv"))
    np.testing.assert_array_equal(tn.load("m.tnn").predict(new), untested)
    assert facts["score"] == pytest.approx(metrics.r2_score(new["y"], untested))
    assert "test.csv" in facts["speaks_for"]


@pytest.mark.parametrize("flags", [[], ["--balanced"]])
def test_a_useful_model_of_a_rare_class_gets_one_verdict(run, flags):
    frame = table(3000)
    frame["y"] = np.where(frame["y"] + 4 * table(3000, 1)["idle"] > 7.5, "yes", "no")
    command = ["train", saved(frame), "-o", "m.tnn", *flags]
    out, err = run(*command)
    assert "no better" not in out + err
    assert all(name in out for name in ("log loss", "balanced accuracy", "AUC"))
    facts = json.loads(run(*command, "--json")[0])
    assert facts["beats_constant"] and facts["auc"] > 0.7
    assert facts["score"] == pytest.approx(np.trace(facts["confusion"]) / 3000)
    assert facts["baseline"] == pytest.approx(np.mean(frame["y"] == "no"))


def test_evaluate_scores_a_file_and_ranks_its_columns(train, evaluate, run):
    train(table())
    new = table(seed=1).assign(share=np.arange(400) % 3)
    predicted = tn.load("m.tnn").predict(new)
    for flags, weights in (([], None), (["--weight", "share"], new["share"])):
        facts = evaluate(new[::-1], *flags)
        assert facts["score"] == pytest.approx(
            metrics.r2_score(new["y"], predicted, sample_weight=weights)
        )
        assert list(facts["importances"]) == ["strong", "weak", "idle"]
        assert list(facts["importances"].values()) == pytest.approx([1.41, 0.39, 0], abs=0.2)
    assert run("evaluate", "m.tnn", "new.csv")[0].split()[-6::2] == ["strong", "weak", "idle"]


def test_evaluate_counts_a_class_that_the_model_never_saw_as_missed(train, evaluate):
    frame = table().assign(y=lambda frame: np.where(frame["y"] > 0, "up", "down"))
    train(frame)
    right = tn.load("m.tnn").predict(frame) == frame["y"]
    frame.loc[:39, "y"] = "sideways"
    facts = evaluate(frame)
    assert facts["classes"] == ["down", "up", "sideways"]
    assert facts["score"] == pytest.approx(right[40:].sum() / 400)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--split", "groups"], "--group"),
        (["--group", "nobody"], "nobody"),
        (["--weight", "weak"], "must be 0 or more"),
        (["--test", "missing.csv"], "missing.csv"),
        (["--test", "rows.csv", "--folds", "3"], "Choose one"),
    ],
)
def test_a_score_that_cannot_be_had_is_refused(refusal, flags, message):
    assert message in refusal("train", saved(table()), "-o", "m.tnn", *flags)


def test_evaluate_needs_an_estimator_and_its_target(train, refusal):
    train(table())
    assert "'y'" in refusal("evaluate", "m.tnn", saved(table().drop(columns="y")))
    tn.save(tn.Network([3, 1]), "net.tnn")
    assert "holds a Network" in refusal("evaluate", "net.tnn", "rows.csv")


def test_a_panel_scored_by_folds_is_still_set_beside_its_last_values(run):
    X, y, _ = panel()
    out, _ = run("train", saved(X.assign(y=y)), "-o", "m.tnn", "--folds", 1, *QUICK)[:2]
    assert "own latest rows" in out and "each series' last value" in out
