"""The commands on a sensor's logs."""

import io
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from made_up_streams import PITCHES, WINDOW, fitted, recordings

import tinynn as tn
from tinynn.cli import labelled_windows
from tinynn.tables.files import source

QUICK = ("--window", WINDOW, "--layers", 8, "--networks", 1, "--steps", 300)
TAKE = 80  # samples


def lines_of(*columns):
    return [",".join(map(str, row)) for row in zip(*columns, strict=True)]


def write(name, *lines):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def takes(folder=".", count=18, seed=0, header=("shake,hiss",), line_end=""):
    """Write a file for each class, with a blank line after each take. Returns their names."""
    X, y = recordings(count, TAKE, seed)
    rows = np.array([line + line_end for line in lines_of(*X.values())])
    names = []
    for label in PITCHES:
        own = [line for take in rows[y == label].reshape(-1, TAKE) for line in (*take, "")]
        names.append(write(f"{folder}/{label}.csv", *header, *own))
    return names


def log(name="log.csv", length=200, **options):
    X, y = recordings(length=length, **options)
    write(name, "shake,hiss,y", *lines_of(*X.values(), y))
    return X, y


@pytest.fixture
def saved():
    tn.save(fitted(), "m.tnn")


def test_files_of_takes_are_labelled_by_name_and_held_out_in_whole_takes(run):
    tests = [part for name in takes("later", seed=1) for part in ("--test", name)]
    out, _ = run("train", *takes(), "--label-by-file", *QUICK, "-o", "m.tnn")
    assert "held out in whole recordings" in out
    assert f"windows of {WINDOW} samples" in out
    assert sorted(tn.load("m.tnn").classes_) == sorted(PITCHES)

    facts = json.loads(run("evaluate", "m.tnn", *tests[1::2], "--json")[0])
    assert (facts["rows"], facts["score"]) == (18 * (TAKE // WINDOW), 1)
    assert list(facts["importances"]) == ["shake", "hiss"]
    out, _ = run("train", *takes(), "--label-by-file", *QUICK, *tests, "-o", "m.tnn", "--json")
    assert json.loads(out)["confusion"] == facts["confusion"]


@pytest.mark.parametrize("layout", [{}, {"header": ()}, {"line_end": "\n"}])
def test_predict_starts_its_windows_again_with_each_take(run, layout):
    run("train", *takes(**layout), "--label-by-file", *QUICK, "-o", "m.tnn")
    out, err = run("predict", "m.tnn", "hum.csv")
    firsts = [take * TAKE + start for take in range(6) for start in (0, WINDOW)]
    assert out.splitlines() == ["first row,label", *(f"{first},hum" for first in firsts)]
    assert "Left out 96 rows" in err
    assert "Predicted 12 windows" in err
    out, _ = run("predict", "m.tnn", "hum.csv", "buzz.csv")
    assert out.splitlines()[13] == "buzz.csv,0,buzz"


@pytest.mark.parametrize("row", ["{},{}", "shake:{} hiss:{}"])
def test_a_serial_monitors_stamp_on_an_empty_line_ends_a_take(run, saved, row):
    X, _ = recordings(count=1, length=TAKE)
    lines = [*map(row.format, *X.values()), ""] * 3
    stamped = (f"12:00:{n / 100:06.3f} -> {line}" for n, line in enumerate(lines))
    write("log.txt", *["12:00:00.000 -> shake,hiss"] * (row == "{},{}"), *stamped)
    assert run("predict", "m.tnn", "log.txt")[0].splitlines()[3] == f"{TAKE},hum"


@pytest.mark.filterwarnings("ignore:The sampling is uneven")
def test_predict_reads_pauses_and_the_rate_from_a_clock_but_does_not_need_one(run, small_chunks):
    X, y = recordings(count=36, length=TAKE)
    rows = np.arange(len(y))
    millis = 20 * rows + 5000 * (rows // TAKE)

    def predict(times):
        write("new.csv", "ms,shake,hiss", *lines_of(times, *X.values()))
        out, err = run("predict", "m.tnn", "new.csv")
        return tn.read_csv(io.StringIO(out))["first row"], err

    write("log.csv", "ms,shake,hiss,y", *lines_of(millis, *X.values(), y))
    run("train", "log.csv", *QUICK, "-o", "m.tnn")
    firsts, err = predict(millis)
    assert firsts.tolist() == [at + start for at in rows[::TAKE] for start in (0, WINDOW)]
    assert "A new recording starts at each" in err
    assert "in training" not in err
    assert "'ms' steps by 10, but by 20 in training" in predict(10 * rows)[1]
    assert len(predict(["?!"] * len(y))[0]) == len(y) // WINDOW
    run("export", "m.tnn", "-o", "m.h")
    assert '"ms" steps by 20' in Path("m.h").read_text()


def test_a_log_fitted_with_no_window_gets_a_hint(run):
    wave = np.sin(np.arange(600) / 20)
    write("log.csv", "a,b,y", *lines_of(wave, np.roll(wave, 30), wave > 0))
    assert "--window may do" in run("train", "log.csv", *QUICK[2:], "-o", "m.tnn")[0]


def test_a_typed_output_has_the_first_rows_as_numbers(run, saved):
    parquet = pytest.importorskip("pyarrow.parquet")
    run("predict", "m.tnn", takes()[0], "-o", "out.parquet")
    assert parquet.read_table("out.parquet")["first row"].to_pylist()[:3] == [0, WINDOW, TAKE]


def test_a_microphones_files_have_one_column(run, refusal):
    X, y = recordings(length=TAKE)
    for label in PITCHES:
        own = X["shake"][y == label].reshape(-1, TAKE)
        write(f"{label}.txt", *(f"{line}" for take in own for line in (*take, "")))
    files = [f"{label}.txt" for label in PITCHES]
    assert "--label-by-file" in refusal("train", *files, *QUICK, "-o", "m.tnn")
    run("train", *files, "--label-by-file", *QUICK, "-o", "m.tnn")
    assert run("predict", "m.tnn", "hum.txt")[0].splitlines()[3] == f"{TAKE},hum"


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 2**12)
    monkeypatch.setattr("tinynn.tables.files.text.HEAD_CHARACTERS", 0)
    monkeypatch.setattr("tinynn.explanations.importances._MOST_ROWS", 200)
    monkeypatch.setattr(labelled_windows, "_MOST_KEPT", 100)


def test_predict_and_evaluate_agree_with_python_across_chunks(run, saved, small_chunks):
    X, y = recordings(length=1001, seed=2)
    y[5000:7000] = "hum"
    write("log.csv", "shake,hiss,y,n", *lines_of(*X.values(), y, (f"s{n}" for n in range(len(y)))))
    out, _ = run("predict", "m.tnn", "log.csv", "--probabilities", "--keep", "n")
    first_rows, kept, labels, *probabilities = tn.read_csv(io.StringIO(out)).values()
    assert first_rows.tolist() == list(range(0, len(y) - WINDOW + 1, WINDOW))
    assert kept.tolist() == [f"s{row:.0f}" for row in first_rows]
    assert labels.tolist() == fitted().predict(X).tolist()
    np.testing.assert_allclose(np.transpose(probabilities), fitted().predict_proba(X), atol=1e-6)

    facts = json.loads(run("evaluate", "m.tnn", "log.csv", "--json")[0])
    assert facts["score"] == pytest.approx(fitted().score(X, y))
    assert 0.5 < facts["score"] < 1
    assert any("windows of mixed or missing labels" in note for note in facts["notes"])
    assert facts["importances"]["shake"] > 0.5 > facts["importances"]["hiss"]


@pytest.mark.parametrize("command", [("predict", "-o", "out.csv"), ("evaluate",)])
def test_memory_does_not_follow_the_samples(run, saved, small_chunks, command):
    X, y = recordings(length=1000)
    peaks = []
    for copies in (2, 8):
        write("log.csv", "shake,hiss,y", *lines_of(*X.values(), y) * copies)
        tracemalloc.start()
        run(command[0], "m.tnn", "log.csv", *command[1:])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 4 * 6 * len(y)  # a sample's own numbers take 16 bytes


def test_a_regression_is_scored_on_each_windows_mean(run):
    X, y = recordings()
    pitch = np.array([PITCHES[label] for label in y]) + np.arange(len(y)) / 1e4
    write("log.csv", "shake,hiss,pitch", *lines_of(*X.values(), pitch))
    run("train", "log.csv", *QUICK, "-o", "m.tnn")
    facts = json.loads(run("evaluate", "m.tnn", "log.csv", "--json")[0])
    assert facts["score"] == pytest.approx(tn.load("m.tnn").score(X, pitch))
    assert facts["score"] > 0.8
    assert run("predict", "m.tnn", "log.csv", "--interval")[0].startswith("first row,pitch,pitch l")


def test_fresh_fits_hold_out_whole_recordings(run):
    log()
    out, _ = run("train", "log.csv", *QUICK, "--folds", 2, "--balanced", "-o", "m.tnn")
    assert "held out in whole recordings. Fresh fits" in out


def test_files_named_by_a_number_can_be_a_regressions_target(run):
    for pitch, name in zip(PITCHES.values(), takes(), strict=True):
        Path(name).rename(f"{pitch}.csv")
    files = [f"{pitch}.csv" for pitch in PITCHES.values()]
    run("train", *files, "--label-by-file", "--task", "regression", *QUICK, "-o", "m.tnn")
    assert json.loads(run("evaluate", "m.tnn", *files, "--json")[0])["score"] > 0.9


def test_a_table_can_be_labelled_by_file_too(run):
    sizes = {"small.csv": range(30), "large.csv": range(100, 130)}
    files = [write(name, "size", *map(str, values)) for name, values in sizes.items()]
    run("train", *files, "--label-by-file", *QUICK[2:], "-o", "m.tnn")
    assert json.loads(run("evaluate", "m.tnn", *files, "--json")[0])["score"] == 1


@pytest.mark.filterwarnings("ignore:The model is no better")
def test_likely_slips_with_files_of_one_class_get_a_note(run):
    files = takes()
    Path("hum2.csv").write_text(Path(takes("later", seed=1)[0]).read_text())
    out, _ = run("train", *files, "hum2.csv", "--label-by-file", *QUICK, "-o", "m.tnn")
    assert "'hum', 'hum2' are different classes" in out
    out, _ = run("train", *files, *QUICK, "-o", "m.tnn")
    assert "If each file is one class, pass --label-by-file." in out


@pytest.mark.parametrize(
    ("change", "flags", "expected"),
    [
        (lambda lines: lines[:20], (), "hum.csv, line 2: the longest recording of class 'hum'"),
        (lambda lines: [*lines[:9], "5,", *lines[9:]], (), "line 10, column 'hiss': the sample is"),
        (lambda lines: lines[:1], (), "hum.csv: it has no rows"),
        (list, ("--window", 3), "--window must be from 4 to 32,768 samples"),
        (list, ("--window", TAKE + 1), "has 80 samples, which is shorter than the window of 81"),
        (list, ("--target", "hiss"), "two ways to give a target"),
    ],
)
def test_train_refuses_by_name_and_keeps_the_old_model(refusal, change, flags, expected):
    files = takes()
    write("hum.csv", *change(Path("hum.csv").read_text().splitlines()))
    Path("m.tnn").write_text("old")
    assert expected in refusal("train", *files, "--label-by-file", *QUICK, *flags, "-o", "m.tnn")
    assert Path("m.tnn").read_text() == "old"


@pytest.mark.filterwarnings("default::tinynn.errors.TrainingWarning")
def test_a_text_column_is_refused_and_a_time_column_is_left_out(run, refusal):
    X, y = recordings()
    millis = np.random.default_rng(0).integers(5, 30, len(y)).cumsum()
    hands = np.resize(["left", "right"], len(y))
    write("log.csv", "ms,hand,shake,hiss,y", *lines_of(millis, hands, *X.values(), y))
    line = refusal("train", "log.csv", *QUICK, "-o", "m.tnn")
    assert "column 'hand': it holds text" in line
    assert "--drop hand" in line
    out, err = run("train", "log.csv", *QUICK, "--drop", "hand", "-o", "m.tnn")
    assert "it tells the time" in out
    assert "The sampling is uneven: 'ms'" in err


def test_predict_and_evaluate_refuse_what_has_no_window(run, refusal, saved):
    write("short.csv", "shake,hiss", *["1,2"] * 20, "", *["1,2"] * 25)
    assert "longest recording has 25 samples" in refusal("predict", "m.tnn", "short.csv")
    write("gap.csv", "shake,hiss", *["1,2"] * 50, ",2", *["1,2"] * 50)
    assert "line 52, column 'shake'" in refusal("predict", "m.tnn", "gap.csv", "-o", "out.csv")
    assert not Path("out.csv").exists()
    log(length=10)
    assert "no whole window of 32 samples has one label" in refusal("evaluate", "m.tnn", "log.csv")
    assert "has no class 'log'" in refusal("evaluate", "m.tnn", "log.csv", "--label-by-file")
