import json
import sys
import unicodedata

import numpy as np
import pytest
from export_cases import BUILDERS, DOUBLES, Case, calendar, case, fit, perceptrons

import tinynn as tn

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64}


def session_of(model, folder, **options):
    path = folder / "model.onnx"
    tn.export_onnx(model, path, **options)
    onnx.checker.check_model(path, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, settings)


def run(session, example):
    inputs, X = session.get_inputs(), example.X
    if inputs[0].name == "X":
        X = np.column_stack(list(X.values())) if isinstance(X, dict) else X
        return session.run(None, {"X": X.astype(np.float64).astype(TYPES[inputs[0].type])})
    used = [X[column.name] for column in example.model.columns_ if column.width]
    feed = {
        entry.name: cells.astype(TYPES[entry.type])
        if entry.type in TYPES
        else np.array([cell or "" for cell in cells], object)
        for entry, cells in zip(inputs, used, strict=True)
    }
    return session.run(None, feed)


@pytest.mark.parametrize("name", BUILDERS)
def test_outputs_match_python_in_value_shape_and_type(tmp_path, name):
    model, X = example = case(name)
    out, *label = run(session_of(model, tmp_path), example)
    example.check(out.reshape(len(out), -1))
    assert out.dtype == (np.float64 if name in DOUBLES else np.float32)
    if isinstance(model, tn.Classifier):
        assert label[0].tolist() == model.predict(X).tolist()
    else:
        assert (
            out.shape
            == getattr(model, "predict" if hasattr(model, "predict") else "forward")(X).shape
        )


@pytest.mark.parametrize("rows", [1, 5])
def test_any_number_of_rows_gives_a_row_of_targets_each(tmp_path, rows):
    model, X = case("two_targets")
    session = session_of(model, tmp_path)
    assert session.get_outputs()[0].shape == ["rows", 2]
    assert run(session, Case(model, X[:rows]))[0].shape == (rows, 2)


def test_a_table_with_text_has_an_input_for_each_column_in_use(tmp_path):
    session = session_of(case("multiclass").model, tmp_path)
    assert {entry.name: entry.type[7:-1] for entry in session.get_inputs()} == {
        "size": "float",
        "colour": "string",
        "income": "float",
        "grade": "string",
        "year": "float",
    }
    assert [entry.name for entry in session.get_outputs()] == ["probabilities", "label"]
    notes = session.get_modelmeta().custom_metadata_map
    assert json.loads(notes["classes"]) == ["high", "low", "mid"]


def test_categories_match_as_in_python_despite_case_spaces_and_accents(tmp_path):
    towns = np.array(["Zürich", "Straße", "St. Louis", "ΟΔΟΣ", None] * 40, object)
    model = fit(tn.Regressor, {"town": towns}, np.arange(200) % 5)
    typed = ["ZÜRICH", unicodedata.normalize("NFD", "zürich"), "STRASSE", "\tst.\xa0 louis\n"]
    typed += ["οδος", "Stx Louis", "Zurich", "Zürich 2", "\ufeffzürich.", "Zürich..", "  ", None]
    example = Case(model, {"town": np.array(typed, object)})
    example.check(run(session_of(model, tmp_path), example)[0][:, None])


def test_case_and_words_for_blanks_count_as_they_did_in_training(tmp_path):
    rows = [f"{gene},{at % 4 + at / 1000}" for at, gene in enumerate(["AA", "Aa", "aa", "-"] * 30)]
    (tmp_path / "genes.csv").write_text("\n".join(["gene,y", *rows]))
    table = tn.read_csv(tmp_path / "genes.csv", blanks=["-"])
    y = table.pop("y")
    model = fit(tn.Regressor, table, y)
    example = Case(model, {"gene": np.array(["AA", " Aa", "aa.", "aA", "-", None], object)})
    assert len(set(example.expected().ravel())) == 5
    example.check(run(session_of(model, tmp_path), example)[0][:, None])


def test_a_number_among_words_matches_by_its_value_as_in_python(tmp_path):
    sizes = np.array(["1", "2", "2.5", "large", "0"] * 40, object)
    model = fit(tn.Regressor, {"size": sizes}, np.arange(200) % 5)
    typed = ["02", "2.0", " +2 ", "25e-1", "TRUE", "-0", "3", "1e999", "2 2", "-", "nan", "Large"]
    example = Case(model, {"size": np.array(typed, object)})
    example.check(run(session_of(model, tmp_path), example)[0][:, None])


@pytest.mark.parametrize(
    ("alphabet", "length"), [("abcdefghijklmnopqrstuvwxyzé", 8), ("абвгдежзийклмнßŁñ", 20)]
)
def test_a_thousand_long_categories_load_quietly_and_match(tmp_path, capfd, alphabet, length):
    letters = np.random.default_rng(0).choice(list(alphabet), (1000, 3, length))
    names = np.array([" ".join(map("".join, words)) for words in letters], object)
    generator = np.random.default_rng(0)
    codes, x = generator.permutation(4000) % 1000, generator.normal(size=4000)
    model = fit(tn.Regressor, {"name": names[codes], "x": x}, x + codes / 500, steps=100)
    typed = [*names, *(name.upper().replace(" ", "  ") for name in names), "other", None]
    example = Case(model, {"name": np.array(typed, object), "x": x[: len(typed)]})
    example.check(run(session_of(model, tmp_path), example)[0][:, None])
    assert not capfd.readouterr().err


def test_a_dates_cycles_match_python(tmp_path):
    example = calendar()
    seconds = (example.X["when"] - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    example.check(
        session_of(example.model, tmp_path).run(None, {"X": seconds[:, None]})[0][:, None]
    )


def test_a_step_on_its_threshold_falls_as_in_python(tmp_path):
    for example in perceptrons():
        example.check(run(session_of(example.model, tmp_path), example)[0][:, None])


@pytest.mark.parametrize("name", ["close_fit", "close_silu"])
def test_a_model_that_python_computes_in_double_is_as_precise_in_onnx(tmp_path, name):
    model, X = example = case(name)
    (out,) = run(session_of(model, tmp_path), example)
    np.testing.assert_allclose(out, model.predict(X), atol=1e-9, rtol=0)


def test_a_network_can_take_doubles(tmp_path):
    example = case("wide")
    (out,) = run(session_of(example.model, tmp_path, real="double"), example)
    assert out.dtype == np.float64
    example.check(out)


def test_a_missing_onnx_package_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match="pip install onnx"):
        tn.export_onnx(tn.Neuron([1.0]), tmp_path / "model.onnx")
