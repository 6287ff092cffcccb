"""The kinds of file that the commands take, and what a model remembers of its own."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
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
        if status:
            return err
        return out.split()[1:] if command == "predict" else json.loads(out)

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


def test_the_sheet_is_chosen_by_the_flag_or_else_by_the_models_columns(run):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"a": x, "b": x / 3}).to_excel(book, sheet_name="2023", index=False)
        FRAME[:50].to_excel(book, sheet_name="Data", index=False)
    assert run("train", "t.xlsx", "--sheet", "2023")["rows"] == 90
    assert run("train", "t.xlsx", "--sheet", "1")["rows"] == 50
    assert len(run("predict", "t.xlsx")) == 50
    assert "sheet '2023': there are no" in run("predict", "t.xlsx", "--sheet", "0", status=1)


def test_a_parquet_column_that_the_model_does_not_read_may_hold_anything(run):
    FRAME.assign(tags=[[1, 2]] * 90).to_parquet("t.parquet")
    assert "--drop tags" in run("train", "t.parquet", "--target", "y", status=1)
    run("train", "t.parquet", "--target", "y", "--drop", "tags")
    assert len(run("predict", "t.parquet")) == 90


def test_a_nominal_target_is_classes_unless_told(run):
    rows = [f"{n},{[1, 2, 10][n // 30]}" for n in x]
    file = write("@relation r\n@attribute c real\n@attribute y {1,2,10}\n@data", rows, "t.arff")
    assert run("train", file)["task"] == "classification"
    assert run("train", file, "--task", "regression")["task"] == "regression"


@pytest.mark.parametrize("form", ['"${:,}"', "{}:30:00"])
def test_amounts_and_durations_that_become_categories_score_as_in_training(capsys, form):
    effects = np.random.default_rng(0).normal(size=40)
    rows = [f"{form.format(1000 + 50 * (n % 40))},{effects[n % 40]}" for n in range(800)]
    file = write("c,y", np.random.default_rng(1).permutation(rows))
    assert main(["train", file, "-o", "m.tnn", "--networks", "1"]) == 0
    assert "40 categories" in capsys.readouterr().out
    assert main(["evaluate", "m.tnn", file, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["score"] > 0.95


READ_BACK = {
    "csv.gz": pd.read_csv,
    "tsv": lambda path: pd.read_csv(path, sep="\t"),
    "xlsx": pd.read_excel,
    "parquet": pd.read_parquet,
}


@pytest.mark.parametrize("ending", READ_BACK)
def test_predictions_are_written_in_the_format_that_the_name_asks_for(run, ending):
    run("train", write("c,y", [f"{n},{'ab'[n // 45]}" for n in x]))
    flags = ["--probabilities", "--keep", "id"]
    for rows in ([], ["A 1,3", "B,80"]):
        run("predict", write("id,c", rows), "-o", "out.csv", *flags)
        run("predict", "t.csv", "-o", f"out.{ending}", *flags)
        written, plain = READ_BACK[ending](f"out.{ending}"), pd.read_csv("out.csv")
        assert (list(written), len(written)) == (list(plain), len(rows))
    pd.testing.assert_frame_equal(written, plain, check_dtype=False)


def test_text_stays_text_in_a_workbook_of_predictions(run):
    run("train", write("c,y", [f"{n},{['=1+1', '#REF!'][n // 45]}" for n in x]))
    run("predict", write("id,c", ["007,3", "12,80"]), "-o", "out.xlsx", "--keep", "id")
    _, *rows = openpyxl.load_workbook("out.xlsx").active.rows
    cells = [(cell.value, cell.data_type) for row in rows for cell in row]
    assert cells == [("007", "s"), ("=1+1", "s"), (12, "n"), ("#REF!", "s")]


@pytest.mark.parametrize("name", ["out.xls", "out.json", "out.csv.zip", "out.xlsx.gz"])
def test_any_other_format_is_refused(run, name):
    run("train", write("c,y", [f"{n},{n / 3}" for n in x]))
    assert f"cannot write {name}" in run("predict", "t.csv", "-o", name, status=1)
    assert not Path(name).exists()


@pytest.mark.parametrize("ending", READ_BACK)
def test_a_failed_prediction_leaves_the_old_output(run, ending):
    run("train", write("c,y", [f"{n},{n / 3}" for n in x]))
    Path(f"out.{ending}").write_text("old")
    run("predict", "t.csv", write("c,y", ["oops,1"], "bad.csv"), "-o", f"out.{ending}", status=1)
    assert Path(f"out.{ending}").read_text() == "old"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_serial_numbers_are_not_taken_for_a_models_dates(run, suffix):
    SAVE["csv"](FRAME, "t.csv")
    run("train", "t.csv")
    SAVE[suffix](FRAME.assign(when=45_000 + x), f"new.{suffix}")
    assert re.search(
        "column 'when': '45.* is not a date", run("predict", f"new.{suffix}", status=1)
    )


def save_target(path, spelled):
    """Write a table whose target is `spelled(x)`, for x from 0 to 89."""
    pd.DataFrame({"x": x, "y": [spelled(each) for each in x.tolist()]}).to_csv(path, index=False)


def two(low, high):
    return lambda x: low if x < 45 else high


@pytest.mark.parametrize(
    ("in_training", "later", "task"),
    [
        (two("$990", "$1,050"), two(990, 1050), "classification"),
        (two("10%", "20%"), two("10.0%", "20.0%"), "classification"),
        (two(0.1, 0.2), two("10%", "20%"), "classification"),
        (two("1:30:00", "26:00:00"), two("01:30:00", "1 days 02:00:00"), "classification"),
        (two("31/01/2024", "29/02/2024"), two("2024-01-31", "2024-02-29"), "classification"),
        ("{}:30:00".format, lambda x: 3600 * x + 1800, "regression"),
        (lambda x: x / 100, "{}%".format, "regression"),
        (lambda x: f"{x / 100}%", lambda x: x / 100, "regression"),
    ],
)
def test_a_target_is_scored_as_its_value_however_it_is_written(run, in_training, later, task):
    save_target("first.csv", in_training)
    save_target("later.csv", later)
    run("train", "first.csv", "--task", task)
    reports = [run("evaluate", path, "--json") for path in ("first.csv", "later.csv")]
    first, second = (report["score"] for report in reports)
    assert first == second > 0.8


def test_a_duration_is_kept_as_a_duration(run):
    save_target("t.csv", float)
    run("train", "t.csv")
    pd.DataFrame({"x": [1], "lap": pd.to_timedelta([90], "min")}).to_parquet("new.parquet")
    [row] = run("predict", "new.parquet", "--keep", "lap")
    assert row.startswith("1:30:00,")


def test_a_total_above_the_rows_gets_no_prediction(run):
    save_target("t.csv", float)
    run("train", "t.csv")
    pd.DataFrame({"shop": ["All", *"abcdefghijkl"], "x": [78, *range(1, 13)]}).to_excel(
        "new.xlsx", index=False
    )
    rows = run("predict", "new.xlsx", "--keep", "shop")
    assert [row[0] for row in rows] == list("abcdefghijkl")
