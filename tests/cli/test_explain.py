"""`tinynn explain`, and the flags of `predict` that explain or decide."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tinynn as tn

QUICK = ("--layers", "8", "--networks", "1", "--steps", "300")


def loans():
    chance = np.random.default_rng(0)
    debt, job = chance.uniform(0, 9, 300).round(2), chance.choice(["=fixed", "none"], 300)
    risk = debt + 3 * (job == "none") + chance.normal(0, 2, 300)
    return pd.DataFrame({"debt": debt, "job": job, "idle": chance.random(300), "risk": risk})


@pytest.fixture
def train(run):
    """Trains m.tnn on loans.csv, to predict the risk or so many classes of it."""

    def train(classes=0):
        frame = loans()
        if classes == 2:
            frame["risk"] = np.where(frame["risk"] > 9, "bad", "good")
        elif classes:
            frame["risk"] = pd.qcut(frame["risk"], 3, labels=["low", "mid", "top"])
        frame.to_csv("loans.csv", index=False)
        run("train", "loans.csv", "-o", "m.tnn", *QUICK)
        return tn.load("m.tnn"), frame

    return train


def test_explain_writes_a_page_that_names_rows_by_their_line(run, train):
    model, frame = train()
    frame.loc[0, "risk"] = np.nan
    frame.loc[7, "risk"] = 99
    frame.to_csv("new.csv", index=False)
    out, _ = run("explain", "m.tnn", Path("new.csv").resolve(), "-o", "report.html")
    assert "Dropped 1 more row with no target" in out and out.endswith("Wrote report.html.\n")
    page = Path("report.html").read_text("utf-8")
    assert '<tbody><tr><td class="t"><bdi>9</bdi>' in page
    assert ">new.csv<" in page and str(Path.cwd()) not in page

    facts = json.loads(run("evaluate", "m.tnn", "new.csv", "--json")[0])
    expected = tn.explain(model, frame[1:], frame["risk"][1:]).importances
    assert facts["importances"] == pytest.approx(expected)


def test_explain_takes_a_file_with_no_target_but_not_one_with_a_bad_target(run, refusal, train):
    _, frame = train()
    frame.drop(columns="risk").to_csv("new.csv", index=False)
    assert "no 'risk' to score on" in run("explain", "m.tnn", "new.csv", "-o", "r.html")[0]
    assert "not scored here" in Path("r.html").read_text("utf-8")
    frame.assign(risk=["oops", *frame["risk"][1:]]).to_csv("new.csv", index=False)
    assert "oops" in refusal("explain", "m.tnn", "new.csv", "-o", "r.html")
    frame.drop(columns=["risk", "debt"]).to_csv("new.csv", index=False)
    assert "no column 'debt'" in refusal("explain", "m.tnn", "new.csv", "-o", "r.html")


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_reasons_are_each_rows_largest_contributions(run, train, classes):
    model, frame = train(classes)
    frame[:40].to_csv("new.csv", index=False)
    flags = ("--reasons", 2, "--background", "loans.csv", *["--positive", "bad"] * (classes == 2))
    out, err = run("predict", "m.tnn", "new.csv", *flags)
    written = pd.read_csv(io.StringIO(out), dtype={"value 1": str})
    assert list(written)[1:4] == ["reason 1", "value 1", "contribution 1"]
    assert written.shape == (40, 7) and "over 300 rows" in err

    parts = tn.explain(model, frame).contributions(frame[:40])
    values = np.stack(list(parts.values()), axis=1) * (-1 if classes == 2 else 1)
    if classes == 3:
        values = values[np.arange(40), :, model.predict_proba(frame[:40]).argmax(axis=1)]
    largest = np.abs(values).argmax(axis=1)
    assert written["reason 1"].tolist() == [list(parts)[place] for place in largest]
    np.testing.assert_allclose(written["contribution 1"], values[np.arange(40), largest], rtol=1e-3)
    assert (written["contribution 1"].abs() >= written["contribution 2"].abs()).all()
    by_debt = written["reason 1"] == "debt"
    assert (
        written["value 1"][by_debt].astype(float).tolist() == frame["debt"][:40][by_debt].tolist()
    )
    assert set(written["value 1"][~by_debt]) <= {"'=fixed", "none"}


def test_the_file_is_its_own_background_unless_it_is_one_row_or_a_pipe(
    run, refusal, train, monkeypatch
):
    _, frame = train()
    own = run("predict", "m.tnn", "loans.csv", "--reasons", 9)
    assert own[0].splitlines()[0].endswith(",contribution 3")
    frame[:5].to_csv("new.csv", index=False)
    assert "few to compare with" in run("predict", "m.tnn", "new.csv", "--reasons", 1)[1]
    frame[:1].to_csv("new.csv", index=False)
    assert "only 1. Pass --background" in refusal("predict", "m.tnn", "new.csv", "--reasons", 1)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("loans.csv").read_bytes())))
    assert "read only once" in refusal("predict", "m.tnn", "-", "--reasons", 1)
    assert run("predict", "m.tnn", "-", "--reasons", 9, "--background", "loans.csv") == own


def test_an_empty_file_gets_typed_columns_for_its_reasons(run, train):
    _, frame = train()
    frame[:0].to_csv("new.csv", index=False)
    run(
        "predict",
        "m.tnn",
        "new.csv",
        "--reasons",
        1,
        "--background",
        "loans.csv",
        "-o",
        "o.parquet",
    )
    is_number = [dtype.kind == "f" for dtype in pd.read_parquet("o.parquet").dtypes]
    assert is_number == [True, False, False, True]


@pytest.mark.parametrize(("flags", "positive"), [((), "good"), (("--positive", "bad"), "bad")])
def test_a_threshold_sets_the_cut_for_one_of_two_classes(run, train, flags, positive):
    train(2)
    out, err = run("predict", "m.tnn", "loans.csv", "--probabilities", "--threshold", 0.2, *flags)
    written = pd.read_csv(io.StringIO(out))
    expected = written[f"P({positive})"] >= 0.2
    assert ((written["risk"] == positive) == expected).all()
    assert expected.sum() > (written[f"P({positive})"] >= 0.5).sum()
    assert f"Answered '{positive}' {expected.sum()} times" in err


def test_flags_that_do_not_suit_the_model_are_refused(refusal, train):
    predict, explain = ("predict", "m.tnn", "loans.csv"), ("explain", "m.tnn", "loans.csv", "-o")
    train(3)
    assert "two classes, and this one has 3" in refusal(*predict, "--threshold", 0.2)
    train(2)
    assert "from 0 to 1, not 20" in refusal(*predict, "--threshold", 20)
    assert "from 0 to 1, not nan" in refusal(*predict, "--threshold", "nan")
    assert "one of 'bad', 'good'" in refusal(*predict, "--threshold", 0.2, "--positive", "ugly")
    assert "Pass one" in refusal(*predict, "--positive", "bad")
    assert "is for --reasons" in refusal(*predict, "--background", "loans.csv")
    assert "1 or more" in refusal(*predict, "--reasons", 0)
    Path("typical.csv").write_bytes(Path("loans.csv").read_bytes())
    flags = ("--reasons", 1, "--background", "typical.csv")
    assert "would be overwritten" in refusal(*predict, *flags, "-o", "typical.csv")
    assert "ends in .html" in refusal(*explain, "report.pdf")
    tn.save(tn.Neuron.random(3), "m.tnn")
    assert "this is a Neuron" in refusal(*predict, "--reasons", 1)
    assert "not a Neuron" in refusal(*explain, "report.html")


@pytest.mark.filterwarnings("always::tinynn.errors.TrainingWarning")
def test_train_names_a_possible_leak(run):
    loans().assign(y=lambda frame: frame["risk"]).to_csv("loans.csv", index=False)
    _, err = run("train", "loans.csv", "-o", "m.tnn", *QUICK)
    assert err.count("Column 'risk' is a possible leak: it gives 'y' almost alone") == 1
