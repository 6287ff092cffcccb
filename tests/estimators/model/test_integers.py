"""The engine's integers are those of the NumPy functions that quantisation and ONNX use."""

from dataclasses import replace

import numpy as np
import pytest
from export_cases import case

from tinynn._native import integers

NAMES = ["int8_binary", "int8_classes", "int8_targets", "int8_small", "int8_daily"]


def rows_for(name):
    """Return a predictor, and cells that are usual, blank, or far out of range."""
    predictor = case(name).model.snapshot().predictor
    usual = predictor.encoder.cells(case(name).X)
    random = np.random.default_rng(0)
    cells = usual[random.integers(len(usual), size=4500)].astype(np.float64)
    odd = random.random(cells.shape) < 0.1
    cells[odd] = random.choice([np.nan, -2, -1, 0, 1e6, -1e12, 1e300], odd.sum())
    return predictor, cells


@pytest.mark.parametrize("name", NAMES)
def test_every_instruction_set_gives_the_same_integers(isa, name):
    predictor, cells = rows_for(name)
    expected = predictor.integers(predictor.tables, cells.T)
    outputs, task = predictor.outputs(cells, 3), predictor.task
    values = task.probabilities(outputs) if hasattr(task, "classes") else task.predictions(outputs)
    np.testing.assert_array_equal(np.rint(values.reshape(4500, -1) * predictor.scales), expected)
    np.testing.assert_array_equal(predictor.outputs(np.asfortranarray(cells[:21]), 1), outputs[:21])
    np.testing.assert_array_equal(predictor.outputs(cells[7:8], 1), outputs[7:8])


@pytest.mark.parametrize("name", ["int8_binary", "int8_classes", "int8_targets", "int8_small"])
def test_listed_positions_are_those_that_a_search_finds(name, monkeypatch):
    predictor, cells = rows_for(name)
    listed = predictor.outputs(cells, 1)
    assert any("positions" in table for table in predictor._engine._tables)
    monkeypatch.setattr(integers, "_MOST_LISTED", 0)
    np.testing.assert_array_equal(replace(predictor).outputs(cells, 1), listed)


@pytest.mark.parametrize("rows", [1, 4500])
def test_an_infinite_cell_is_named(rows):
    predictor, cells = rows_for("int8_binary")
    cells[rows - 1, 0] = np.inf
    with pytest.raises(ValueError, match=f"infinite value at row {rows - 1}"):
        predictor.outputs(cells[:rows], 2)


def test_a_model_with_no_layers_is_refused():
    model = case("int8_binary").model
    data = model.to_dict()
    data["integers"]["layers"] = []
    with pytest.raises(ValueError, match="malformed"):
        type(model).from_dict(data)


def test_changing_the_networks_that_a_model_gives_out_leaves_the_model_as_it_was():
    model = case("multiclass").model
    before = model.networks_[0].parameters.copy()
    model.networks_[0].parameters[:] = 0
    np.testing.assert_array_equal(model.networks_[0].parameters, before)
