import re
import runpy
from pathlib import Path

import pytest
from export_cases import case

ROOT = Path(__file__).parents[2]
script = runpy.run_path(str(ROOT / "scripts" / "boards.py"))


def board(name):
    if not script["BOARDS"][name].installed:
        pytest.skip(f"needs the compiler and the simulator for {name}")
    return script["BOARDS"][name]


@pytest.mark.parametrize("chip", script["BOARDS"])
@pytest.mark.parametrize("name", ["multiclass", "two_targets"])
def test_the_self_test_passes_and_the_headers_claims_hold(tmp_path, chip, name):
    model = case(name).model
    found = script["measure"](model, board(chip), tmp_path)
    assert (found["wrong"], found["outside"], found["ram"]) == (0, 0, 0)
    if name == "multiclass":
        assert f"last_class:{model.classes_[-1]}:" in found["output"]
    stated = int(re.search(r"Constants: (\d+)", (tmp_path / "model.h").read_text())[1])
    sizes = re.findall(r"(\w+) \w model_(\w+)$", found["symbols"], re.M)
    arrays = re.findall(r"model_(\w+)\[.*model_FLASH", (tmp_path / "model.h").read_text())
    linked = sum(int(size, 16) for size, symbol in sizes if symbol in arrays)
    assert stated - 32 <= linked <= stated  # a compiler may fold a tiny array into the code


def test_a_default_model_runs_on_an_uno_with_more_constants_than_it_has_ram(tmp_path):
    found = script["measure"](case("defaults").model, board("uno"), tmp_path)
    assert (found["wrong"], found["ram"]) == (0, 0)
    assert 4 * case("defaults").model.n_parameters_ > 2048


def test_a_float_model_does_no_double_arithmetic(tmp_path):
    found = script["measure"](script["small_classifier"](), board("m4"), tmp_path)
    assert "__aeabi_d" not in found["symbols"]
    assert found["flash"] < 2428  # all of the program
