"""Cross-compile a model for a Cortex-M4F, run its self-test under QEMU and measure its memory.

    python scripts/cortex_m4.py [model.tnn]

Without a file, it trains an 8-16-3 classifier and also checks that it fits in 2 kB.
Needs Debian's gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import tinynn as tn

BOARD = Path(__file__).resolve().with_name("cortex_m4_board")
TOOLS = ("arm-none-eabi-gcc", "arm-none-eabi-size", "arm-none-eabi-nm", "qemu-system-arm")
COMPILE = (
    "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -std=gnu99 "
    "-Wall -Wextra -Wdouble-promotion -pedantic -Werror -ffunction-sections -fdata-sections"
)
LINK = "-nostartfiles --specs=nano.specs -Wl,--gc-sections -lm"
EMULATE = "qemu-system-arm -M mps2-an386 -display none -serial none -monitor none -semihosting"
BUDGET = 2000


def small_classifier() -> Any:
    """Eight sensors, sixteen hidden neurons, three classes."""
    generator = np.random.default_rng(0)
    readings = generator.normal(size=(600, 8))
    states = np.array(["idle", "walk", "run"])[(readings @ generator.normal(size=(8, 3))).argmax(1)]
    model = tn.Classifier(hidden_layer_sizes=(16,), n_networks=1)
    return model.fit(20 + readings * np.arange(1, 9), states)


def measure(model: Any, folder: Path, level: str = "-Os") -> dict[str, Any]:
    """Sizes in bytes, the library routines called, and the self-test's count of wrong outputs."""

    def run(command: str, *paths: Path) -> str:
        arguments = [*command.split(), *map(str, paths)]
        done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, timeout=300)
        if done.returncode and "wrong=" not in done.stderr:
            raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    def flash_of(file: str) -> int:
        text, data = run(f"arm-none-eabi-size {file}").splitlines()[1].split()[:2]
        return int(text) + int(data)

    tn.export_c(model, folder / "model.h", jacobian=True, self_test=True)
    gcc = f"{COMPILE} {level} -I." + (" -DWITH_CLASSES" if hasattr(model, "classes_") else "")
    run(f"{gcc} -c -o predict.o", BOARD / "calls.c")
    run(f"{gcc} -c -o both.o -DWITH_JACOBIAN", BOARD / "calls.c")
    run(f"{gcc} -c -o board.o", BOARD / "board.c")
    run(f"{gcc} -o board.elf board.o both.o {LINK} -T", BOARD / "board.ld")
    run(f"{gcc} -o predict.elf predict.o {LINK} -Wl,-e,run_predict")
    reported = re.findall(r"(\w+)=(\d+)", run(f"{EMULATE} -kernel board.elf"))
    return {name: int(value) for name, value in reported} | {
        "flash": flash_of("predict.o"),
        "linked_flash": flash_of("predict.elf"),
        "jacobian_flash": flash_of("both.o") - flash_of("predict.o"),
        "routines": run("arm-none-eabi-nm --undefined-only predict.o").split()[1::2],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", help="a file written by tinynn.save")
    path = parser.parse_args().model
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        parser.error(f"not installed: {', '.join(missing)}")
    model = tn.load(path) if path else small_classifier()

    print("| gcc | Self-test | Code and weights | With library routines | Stack | Routines |")
    print("|---" * 6 + "|")
    passed = True
    for level in ("-Os", "-O2"):
        with tempfile.TemporaryDirectory() as folder:
            found = measure(model, Path(folder), level)
        passed &= not found["wrong"] and (bool(path) or found["flash"] < BUDGET)
        print(
            f"| {level} | {'FAILED' if found['wrong'] else 'passed'} | {found['flash']} B "
            f"| {found['linked_flash']} B | {found['stack']} B "
            f"| {', '.join(found['routines']) or 'none'} |"
        )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
