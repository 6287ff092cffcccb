import re
import runpy
import shutil
from pathlib import Path

import pytest
from export_cases import case

script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "cortex_m4.py"))
pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, script["TOOLS"])), reason="needs arm-none-eabi-gcc and QEMU"
)


def test_a_small_classifier_passes_its_self_test_in_under_2_kb(tmp_path):
    found = script["measure"](script["small_classifier"](), tmp_path)
    assert found["wrong"] == 0
    assert found["flash"] < 2000
    assert found["routines"] == ["expf"]  # so no double arithmetic, which would need libgcc


@pytest.mark.parametrize("name", ["saturated", "multiclass", "timestamp"])
def test_the_stated_memory_is_enough_and_not_far_over(tmp_path, name):
    found = script["measure"](case(name).model, tmp_path)
    assert found["wrong"] == 0
    header = (tmp_path / "model.h").read_text()
    for measured, pattern in (
        ("flash", r"flash: about (\d+)"),
        ("stack", r"stack: about (\d+)"),
        ("jacobian_flash", r"jacobian, if called: (\d+)"),
        ("jacobian_stack", r"jacobian, if called: .* (\d+) stack"),
    ):
        stated = int(re.search(pattern, header)[1])
        assert found[measured] <= stated <= 1.5 * found[measured] + 150, measured
