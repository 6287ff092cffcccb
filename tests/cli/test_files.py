"""The kinds of file that the commands take, and what a model remembers of its own."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tinynn as tn
from tinynn.cli.main import build_parser, main
from tinynn.cli.training_data import ScoringData

x = np.random.default_rng(0).permutation(90)
FRAME = pd.DataFrame(
    {
        "mass": x + 0.125,
        "kind": np.array(["red", None, "02"])[x % 3],
        "when": np.datetime64("2024-01-01T09:30") + x * np.timedelta64(1, "D"),
        "on": x % 2 == 0,
        "y": 2.5 * x,
    },
    index=x,
)
SAVE = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": pd.DataFrame.to_parquet,
}


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments, status=0):
        quick = [
            "-o",
            "m.tnn",
            "--json",
            "--networks",
            "1",
            "--steps",
            "300",
            "--layers",
            "8",
            "--folds",
            "0",
        ]
        found = main([command, *(quick if command == "train" else ["m.tnn"]), *arguments])
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else json.loads(out) if command == "train" else out.split()[1:]

    return run


def write(header, rows, name="t.csv"):
    Path(name).write_text("\n".join([header, *rows]) + "\n", "utf-8")
    return name


@pytest.mark.parametrize("suffix", SAVE)
def test_each_kind_of_file_alone_or_in_parts_gives_the_same_model(run, suffix):
    SAVE["csv"](FRAME, "clean.csv")
    run("train", "clean.csv")
    expected = run("predict", "clean.csv")
    SAVE[suffix](FRAME, f"all.{suffix}")
    SAVE[suffix](FRAME[:50], f"a.{suffix}")
    SAVE["csv"](FRAME[50:].iloc[:, ::-1], "b.csv")
    for files in ([f"all.{suffix}"], [f"a.{suffix}", "b.csv"]):
        assert run("train", *files)["rows"] == 90
        assert run("predict", *files) == expected


def test_files_settle_each_other_and_a_mistake_names_its_own(run):
    days = [write("t,n", [f"{day}/02/2024,1"], f"{day}.csv") for day in (1, 13)]
    assert str(tn.read_csv(days)["t"][0]) == "2024-02-01T00:00:00"
    good = write("t,n", [f"{n},{n}" for n in x])
    assert "b.csv, line 3" in run("train", good, write("n,t", ["1,1", "2,2o"], "b.csv"), status=1)
    assert "b.csv: it has the columns" in run(
        "train", good, write("t,m", ["1,1"], "b.csv"), status=1
    )


@pytest.mark.parametrize("suffix", ["gz", "xlsx", "parquet"])
@pytest.mark.parametrize("data", [b"a,b\n1,2\n", gzip.compress(b"a,b\n1,2\n" * 99)[:-12]])
def test_a_damaged_file_is_named(run, suffix, data):
    Path(f"t.{suffix}").write_bytes(data)
    assert f"t.{suffix}: it cannot be" in run("train", f"t.{suffix}", status=1)


@pytest.mark.parametrize(
    ("form", "flags", "written", "meant"),
    [
        ("{}", ["--blanks=-999"], "-999", "NA"),
        ("{}00", ["--decimal", ","], "5.000", "5000"),
        ("01/{m}/2024", ["--date-order", "mdy"], "01/05/2024", "2024-01-05"),
        ("{} kg", [], "2", "2 kg"),
    ],
)
def test_predict_needs_none_of_the_flags_of_train(run, form, flags, written, meant):
    rows = [f"{form.format(n, m=n // 8 + 1)},{3 * n}" for n in x]
    run("train", write("c,y", rows), *flags)
    first, second = (run("predict", write("c,z", [f"{cell},0"])) for cell in (written, meant))
    assert first == second
    assert tn.load("m.tnn").predict({"c": written}).item() == pytest.approx(float(first[0]), 1e-6)


def test_a_comma_between_semicolons_is_not_taken_for_thousands_on_the_models_word(run):
    run("train", write("c,y", [f"{n}.5,{n / 3}" for n in x]))
    assert "'22,531' could be" in run("predict", write("c;z", ["22,531;1"]), status=1)


def test_another_unit_is_refused(run):
    run("train", write("c,y", [f"{n} kg,{n / 3}" for n in x]))
    assert "'2 lb' is not a number in kg" in run("predict", write("c", ["2 lb"]), status=1)


def test_a_model_fitted_to_booleans_reads_them_from_a_file(run):
    tn.save(tn.Classifier(n_networks=1).fit(FRAME[["on"]], x % 2), "m.tnn")
    assert run("predict", write("on,x", ["True,0", "False,0"])) == ["0", "1"]


def test_a_code_for_a_blank_in_the_target_is_named_until_it_is_settled(run):
    file = write("c,y", [f"{n},{n / 3 if n % 30 else -999}" for n in x])
    assert "--blanks=-999" in run("train", file, status=1)
    assert run("train", file, "--blanks=-999")["rows_without_target"] == 3
    assert "--blanks=-999" in run("train", file, "--target", "c")["notes"][0]


@pytest.mark.parametrize("labels", [["AA", "Aa", "aa"], ["Polish", "polish", "wax"]])
def test_classes_that_differ_in_case_stay_apart(run, labels):
    run("train", write("c,y", [f"{n},{labels[n // 30]}" for n in x]))
    assert tn.load("m.tnn").classes_.tolist() == labels


def test_a_labelled_file_is_read_as_the_model_expects(run):
    run("train", write("c;y", [f"{n},5;{n // 30}" for n in x]), "--blanks=-9")
    file = write("w;y;c", ["1;2.0;5.000", "2;-9;1", "3;7;1"])
    arguments = build_parser().parse_args(["predict", "m.tnn", file])
    rows = ScoringData(arguments, [file], tn.load("m.tnn").snapshot(), "W")
    assert (rows.sheet.columns["c"].tolist(), rows.y.tolist()) == ([5000, 1], [2, "7"])
    assert (rows.sheet.extras["W"].tolist(), rows.rows_without_target) == ([1, 3], 1)
