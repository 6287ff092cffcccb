import csv
import io
import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import tinynn as tn
from tinynn.cli import fitting
from tinynn.cli.main import main
from tinynn.tables.files import source

ROOT = Path(__file__).parents[2]
PUMPS = ROOT / "examples" / "pumps.csv"
QUICK = ["--networks", "1", "--steps", "200", "--layers", "8"]


@pytest.fixture
def train(run):
    def train(rows, *flags):
        file = write("train.csv", rows) if isinstance(rows, list) else rows
        return json.loads(run("train", file, "-o", "m.tnn", "--json", *QUICK, *flags)[0])

    return train


@pytest.fixture
def predict(run):
    def predict(rows, *flags):
        return list(
            csv.reader(io.StringIO(run("predict", "m.tnn", write("new.csv", rows), *flags)[0]))
        )

    return predict


def write(name, rows, **dialect):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)
    return name


def shop(rows=300):
    """The target is in the middle, and `shelf` has categories that look like numbers."""
    random = np.random.default_rng(0)
    table = [["size", "price", "shelf", "day", "region"]]
    for _ in range(rows):
        size, shelf = round(random.uniform(1, 9), 2), random.choice(["1", "02", "3", "4+"])
        day, region = (
            np.datetime64("2024-01-01") + np.timedelta64(random.integers(300), "D"),
            random.choice(["EU", "NA", ""]),
        )
        price = round(3 * size + 10 * (shelf == "02") + 5 * (region == "NA"), 2)
        table.append([size, price, shelf, str(day), region])
    return table


def without(rows, place):
    return [row[:place] + row[place + 1 :] for row in rows]


def process(*arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(Path(tn.__file__).parents[1])}
    return subprocess.Popen(
        [sys.executable, "-m", "tinynn", *arguments], env=environment, **options
    )


class TestTrain:
    def test_the_report_says_what_was_read_and_how_good_the_model_is(self, run):
        out, err = run("train", PUMPS, "-o", "m.tnn")
        for words in ("600 rows", "'state': classification", "3 categories", "600 were held out"):
            assert words in out
        assert "actual \\ predicted" in out and not err
        assert tn.load("m.tnn").n_rows_ == 600

    def test_json_has_the_score_beside_a_constant(self, train):
        facts = train(PUMPS, "--steps", "1000")
        assert (facts["rows"], facts["task"], len(facts["columns"])) == (600, "classification", 5)
        assert facts["score"] > 0.85 and 0.4 < facts["baseline"] < 0.6
        assert np.trace(facts["confusion"]) / 120 == pytest.approx(facts["score"])

    def test_a_word_that_only_held_out_rows_have_does_not_stop_the_score(self, train):
        rows = [["x", "kids", "y"], *([n / 7, n % 2, n / 3] for n in range(300))]
        for row in rows[100:111:5]:  # dealt into one fold
            row[1] = "2+"
        facts = train(rows, "--folds", "5")
        assert facts["score"] > 0.9 and facts["held_out_rows"] == 300

    def test_four_rows_train_and_get_no_score(self, run):
        write("xor.csv", [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
        assert "too few rows" in run("train", "xor.csv", "-o", "m.tnn")[0]
        assert run("predict", "m.tnn", "xor.csv")[0].split() == ["3", "0", "1", "1", "0"]

    @pytest.mark.filterwarnings("ignore::tinynn.errors.TrainingWarning")
    @pytest.mark.parametrize(
        ("target", "flags", "task"),
        [
            (lambda n: n // 50, [], "classification"),
            (lambda n: n // 10, [], "classification"),
            (lambda n: n // 100 + 0.5, [], "classification"),
            (lambda n: int(n**0.6), [], "regression"),
            (lambda n: n // 50 + 0.5, [], "regression"),
            (lambda n: n // 50, ["--task", "regression"], "regression"),
            (lambda n: n // 50 + 0.5, ["--task", "classification"], "classification"),
            (lambda n: int(n**0.6), ["--categorical", "y"], "classification"),
        ],
    )
    def test_the_task_follows_from_the_target_unless_told(self, train, target, flags, task):
        assert (
            train([["x", "y"], *([n / 7, target(n)] for n in range(200))], *flags)["task"] == task
        )

    def test_rows_without_a_target_are_dropped_and_counted_and_a_lone_class_is_kept(self, train):
        labels = ["low"] * 20 + [" LOW", "", "NA", "odd"] + ["high"] * 20
        facts = train([["x", "y"], *([n / 7, label] for n, label in enumerate(labels))])
        assert (facts["rows"], facts["rows_without_target"]) == (42, 2)
        assert facts["classes"] == ["high", "low", "odd"]

    def test_flags_reach_the_model(self, train):
        flags = ["--target", " PRICE", "--drop", "day,region", "--layers", "5,4", "--networks", "2"]
        facts = train(shop(), *flags, "--seed", "3")
        kinds = [column["kind"] for column in facts["columns"]]
        assert kinds == ["number", "category", "unused", "unused"]
        assert (facts["networks"], facts["sizes"][1:]) == (2, [5, 4, 1])
        assert tn.load("m.tnn").random_state == 3

    def test_other_savings_of_a_table_give_the_same_model(self, train, predict):
        rows = shop()
        train(rows, "--target", "price")
        expected = predict(rows)[1:]
        commas = [[str(cell).replace(".", ",").lower() or "?" for cell in row] for row in rows]
        for file, target in (
            (write("a.csv", [["Prices"], [], *commas], delimiter=";"), "price"),
            (write("b.csv", rows[1:], delimiter="\t"), "2"),
        ):
            train(file, "--target", target)
            assert predict(rows)[1:] == expected

    def test_the_letter_case_of_labels_does_not_change_the_model(self, train, predict):
        results = []
        for labels in (["high", "low", "mid"], ["high", "Low", "MID"]):
            rows = [["x", "y"], *([n / 7, labels[n // 30]] for n in range(90))]
            facts = train(rows)
            assert facts["classes"] == labels and facts["score"] > 0.8
            chances = [row[1:] for row in predict(rows, "--probabilities")[1:]]
            results.append((facts["confusion"], chances))
        assert results[0] == results[1]

    @pytest.mark.parametrize("name", ["m.h", "m.onnx"])
    def test_a_model_is_not_saved_under_the_name_of_an_export(self, refusal, name):
        assert "tinynn export" in refusal("train", PUMPS, "-o", name)
        assert not os.path.exists(name)

    @pytest.mark.parametrize("target", ["state", "vibration"])
    def test_a_picture_is_drawn(self, train, target):
        assert train(PUMPS, "--target", target, "--plot")["plot"] == "m.png"
        assert Path("m.png").read_bytes().startswith(b"\x89PNG")

    @pytest.mark.parametrize(
        ("text", "flags", "words"),
        [
            ("x,y\n", [], "no rows"),
            ("x\n1\n2\n", [], "one column"),
            ("x,y\n1,a\n2,a\n", [], "one class"),
            ("x,y\n1,\n2,\n", [], "no row has a value for 'y'"),
            ("x,y\n1,2\ninf,3\n", [], "line 3, column 'x'"),
            ("x,y\n1,a\n2,b\n", ["--task", "regression"], "line 2, column 'y'"),
            ("x,y\n1,2024-01-01\n2,2024-01-02\n", [], "dates"),
            ("x,y\n" + "".join(f"{n},id{n}\n" for n in range(50)), [], "--target"),
            ("x,y\n1,1\n2,2\n3o,3\n4,4\n", [], "line 4, column 'x': '3o'"),
            ("x;y\n1.234;1\n2;2\n", [], "--decimal ,"),
            ("x,y\ncaf\xe9,1\n", [], "--encoding"),
            ("size,y\n1,2\n", ["--target", "sise"], "Did you mean 'size'"),
            ("x,z,y\n1,2,3\n", ["--target", "y", "--drop", "y"], "both"),
            ("x,y\n1,2\n", ["--layers", "big"], "--layers"),
            ("x,y\n1,2\n", ["--plot", "a.doc"], ".png"),
            ("x,y\n1,2\n", ["--plot", "no/a.png"], "no folder"),
            ("x,y\n1,2\n", ["-o", "t.txt"], "overwritten"),
        ],
    )
    def test_a_mistake_is_one_line_and_harms_no_file(self, refusal, text, flags, words):
        Path("t.txt").write_text(text, "latin-1")
        Path("m.tnn").write_text("old")
        assert words in refusal("train", "t.txt", "-o", "m.tnn", *flags)
        assert Path("m.tnn").read_text() == "old" and Path("t.txt").read_text("latin-1") == text

    def test_ctrl_c_is_one_line_and_saves_nothing(self, monkeypatch, capsys):
        def interrupt(*arguments):
            raise KeyboardInterrupt

        monkeypatch.setattr(fitting.Trainer, "score", interrupt)
        assert main(["train", str(PUMPS), "-o", "m.tnn", *QUICK]) == 130
        assert capsys.readouterr().err == "tinynn: stopped: interrupted.\n"
        assert not os.listdir()


class TestPredict:
    @pytest.fixture
    def grades(self, train):
        kinds = ["good", "average", "poor"]
        train([["grade", "x", "y"], *([kinds[n % 3], n / 7, n % 3 + n / 99] for n in range(60))])

    def test_a_known_category_in_the_last_row_is_not_a_row_of_totals(self, grades, predict):
        assert len(predict([["grade", "x"], ["good", 1], ["poor", 2], ["average", 3]])) == 4

    def test_spellings_that_training_merges_get_one_prediction(self, grades, predict):
        spellings = ["good", "Good.", "good\u200b", "\uff47ood", "goods"]
        _, *same, other = predict([["grade", "x"], *([word, 1] for word in spellings)])
        assert same == same[:1] * 4 and other != same[0]

    def test_a_kept_target_and_its_prediction_have_different_names(self, grades, predict):
        assert predict([["grade", "x", "y"], ["good", 1, 2]], "--keep", "y")[0][1] == "predicted y"

    @pytest.fixture
    def rows(self, train):
        train(shop(), "--target", "price")
        return shop()

    @pytest.mark.filterwarnings("ignore:.*Kept 'NA'")
    def test_it_agrees_with_python(self, rows, predict):
        header, *values = predict(rows)
        expected = tn.load("m.tnn").predict(tn.read_csv("new.csv"))
        assert header == ["price"]
        np.testing.assert_allclose(np.array(values, float)[:, 0], expected.ravel(), rtol=1e-6)

    def test_columns_are_found_by_name_or_else_by_position(self, rows, predict):
        expected = predict(rows)
        shouted = [[name.upper() for name in rows[0]], *rows[1:]]
        for table in (
            [["junk", *row[::-1]] for row in shouted],
            without(rows, 1),
            rows[1:],
            without(rows, 1)[1:],
        ):
            assert predict(table) == expected

    def test_one_row_reads_as_it_does_among_the_others(self, rows, predict):
        expected = predict(rows)
        for number in range(1, 15):
            assert predict([rows[0], rows[number]])[1] == expected[number]
            if rows[number][-1]:
                assert predict([rows[number]])[1] == expected[number]

    def test_a_numbered_category_matches_in_another_spelling(self, rows, predict):
        table = [
            rows[0],
            *([5, "", shelf, "2024-03-01", "EU"] for shelf in ("02", "2", "2.0", "3")),
        ]
        _, first, second, third, other = predict(table)
        assert first == second == third != other

    def test_chunks_that_differ_read_as_one_file(self, rows, predict, monkeypatch):
        rows = [rows[0], *sorted(rows[1:], key=lambda row: (row[3][8:] > "12", row[2], row[4]))]
        expected = predict(rows)
        monkeypatch.setattr(source, "BLOCK_BYTES", 50)
        monkeypatch.setattr("tinynn.tables.files.text.HEAD_CHARACTERS", 0)
        day_first = [[*row[:3], "/".join(row[3].split("-")[::-1]), row[4]] for row in rows]
        assert predict(day_first) == expected

    def test_memory_does_not_grow_with_the_file(self, rows, run, monkeypatch):
        monkeypatch.setattr(source, "BLOCK_BYTES", 2**13)
        monkeypatch.setattr("tinynn.tables.files.text.HEAD_CHARACTERS", 0)
        peaks = []
        for copies in (80, 380):
            write("big.csv", rows + rows[1:] * copies)
            tracemalloc.start()
            run("predict", "m.tnn", "big.csv", "-o", "out.csv")
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        assert peaks[1] < 1.3 * peaks[0]
        assert len(Path("out.csv").read_text().splitlines()) == 1 + 300 * 381

    def test_rows_outside_the_training_range_are_counted(self, rows, run):
        write("new.csv", [rows[0], rows[1], [99, *rows[1][1:]], [99, 0, "9", "2024-03-01", "EU"]])
        assert (
            "3 rows, 2 outside the training range (2 in 'size', 1 in 'shelf')"
            in run("predict", "m.tnn", "new.csv")[1]
        )

    def test_a_header_alone_gives_a_header(self, rows, predict):
        assert predict(rows[:1]) == [["price"]]

    def test_a_late_mistake_leaves_the_old_output(self, rows, refusal, monkeypatch):
        monkeypatch.setattr(source, "BLOCK_BYTES", 50)
        monkeypatch.setattr("tinynn.tables.files.text.HEAD_CHARACTERS", 0)
        Path("out.csv").write_text("old")
        write("new.csv", [*rows, ["big", *rows[1][1:]]])
        assert "line 302, column 'size'" in refusal("predict", "m.tnn", "new.csv", "-o", "out.csv")
        assert Path("out.csv").read_text() == "old"

    def test_mistakes_are_named(self, rows, refusal):
        assert "'shelf'" in refusal("predict", "m.tnn", write("new.csv", without(rows, 2)))
        assert "needs 4 or 5" in refusal("predict", "m.tnn", write("new.csv", [[1, 2]]))
        assert "classifier" in refusal("predict", "m.tnn", "train.csv", "--probabilities")
        assert "absent.csv" in refusal("predict", "m.tnn", "absent.csv")
        assert "train.csv" in refusal("predict", "train.csv", "m.tnn")
        os.link("train.csv", "link.csv")
        for output in ("m.tnn", "./train.csv", "link.csv"):
            assert "overwritten" in refusal("predict", "m.tnn", "train.csv", "-o", output)

    def test_labels_stay_text_in_a_spreadsheet(self, train, predict):
        labels = ["=1+1", "+cmd", "-x", "@sum", "a;=b", "-1"]
        rows = [["x", "id", "=y"], *([n / 7, "=A1", labels[n // 20]] for n in range(120))]
        train(rows, "--steps", "1500")
        header, *body = predict(rows, "--probabilities", "--keep", "id")
        assert header[:2] == ["id", "'=y"] and "P(=1+1)" in header
        assert {row[0] for row in body} == {"'=A1"}
        assert {row[1] for row in body} == {"'=1+1", "'+cmd", "'-x", "'@sum", "a;=b", "-1"}
        np.testing.assert_allclose(np.array([row[2:] for row in body], float).sum(1), 1, atol=1e-5)

    def test_several_targets_keep_their_names_and_their_digits(self, train, predict):
        rows = [["x", "a", "b"], *([n / 7, 1.7e9 + n / 3, n * 1e-9] for n in range(100))]
        train(rows, "--target", "a,b", "--steps", "1000")
        header, *body = predict(rows)
        errors = np.abs(np.array(body, float) - np.array(rows[1:])[:, 1:]).mean(axis=0)
        assert header == ["a", "b"] and (errors < [1, 3e-9]).all()

    def test_a_network_and_a_neuron_take_columns_in_order(self, predict, refusal):
        for model in (tn.Network([2, 3, 2]), tn.Neuron([0.38, -0.19], bias=0.01)):
            tn.save(model, "m.tnn")
            values = np.array(predict([["t", "h"], [28, 40], [28, 57]])[1:], float)
            expected = model.forward([[28, 40], [28, 57]])
            np.testing.assert_allclose(values.ravel(), expected.ravel(), rtol=1e-6)
        write("new.csv", [[1, 2], [3, "NA"]])
        assert "line 2, column '2'" in refusal("predict", "m.tnn", "new.csv")

    def test_a_model_fitted_to_an_array_takes_columns_in_order(self, predict):
        X, y = tn.datasets.gate("and")
        tn.save(tn.Classifier().fit(X, y.ravel()), "m.tnn")
        assert predict([["a", "b"], [0, 1], [1, 1]])[1:] == [["0"], ["1"]]

    def test_standard_input_is_read_and_a_closed_pipe_is_quiet(self, rows):
        with open(write("big.csv", rows + rows[1:] * 200), "rb") as file:
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            with process("predict", "m.tnn", "-", stdin=file, **pipes) as running:
                assert running.stdout.readline() == b"price\n"
                running.stdout.close()
                assert (running.stderr.read(), running.wait()) == (b"", 141)


def test_info_describes_each_kind_of_model(train, run):
    train(PUMPS)
    assert "vibration" in run("info", "m.tnn")[0]
    tn.save(tn.Network([2, 4, 1]), "m.tnn")
    assert "17 parameters" in run("info", "m.tnn")[0]


def test_info_prints_nothing_that_a_terminal_would_obey(train, run):
    train([["a\x1b[2Jb", "y"], *([n / 7, n / 3] for n in range(30))])
    assert "a?[2Jb" in run("info", "m.tnn")[0]


def test_predictions_are_not_appended_to_their_input(train, refusal, monkeypatch):
    train(shop(30), "--target", "price")
    before = Path("train.csv").read_bytes()
    with open("train.csv", "a", encoding="utf-8") as file, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", file)
        assert "goes to an input" in refusal("predict", "m.tnn", "train.csv")
    assert Path("train.csv").read_bytes() == before


def test_a_closed_standard_output_is_one_line(refusal, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert "closed" in refusal("info", "m.tnn")


def test_export_chooses_the_format_by_the_name(train, run, refusal):
    import onnx

    train(PUMPS)
    run("export", "m.tnn", "-o", "m.onnx")
    onnx.checker.check_model("m.onnx")
    run("export", "m.tnn", "-o", "m.h", "--name", "pump", "--self-test")
    assert "pump_self_test" in Path("m.h").read_text("utf-8")
    assert ".h or .onnx" in refusal("export", "m.tnn", "-o", "m.txt")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_example_goes_from_a_table_to_a_compiled_prediction(run):
    run("train", PUMPS, "-o", "pumps.tnn", "--networks", "1", "--layers", "16")
    run("export", "pumps.tnn", "-o", "model.h")
    subprocess.run(["cc", "-I.", ROOT / "examples" / "main.c", "-lm", "-o", "pump"], check=True)
    assert subprocess.check_output(["./pump"], text=True).startswith("worn")
    predicted = run("predict", "pumps.tnn", PUMPS.with_name("new_pumps.csv"))[0]
    assert predicted.split() == ["state", "ok", "worn", "overheating"]


def test_the_version_and_the_help_are_printed(run):
    assert run("--version")[0].split() == ["tinynn", tn.__version__]
    assert all(command in run()[0] for command in ("train", "predict", "info", "export"))
