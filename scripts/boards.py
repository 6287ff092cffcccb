"""Cross-compile a model for each board, run its self-test in a simulator, and measure it.

    python scripts/boards.py [model.tnn] [--real int] [--board uno]

Without a file, it trains an 8-16-3 classifier. Flash and static RAM are those of a whole small
program at -Os, with its start-up code and library routines. Needs Debian's gcc-avr, avr-libc and
simavr, or gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tinynn as tn

FIRMWARE = Path(__file__).resolve().with_name("firmware")
FLAGS = (
    "-Os -std=gnu99 -Wall -Wextra -Wshadow -pedantic -Werror -I. "
    "-ffunction-sections -fdata-sections -Wl,--gc-sections,--defsym=port=64"
)


class Board(NamedTuple):
    tools: str  # the prefix of gcc, size and nm
    flags: list[str]
    simulator: str
    unit: str  # of time
    per_tick: float

    @property
    def installed(self):
        return all(map(shutil.which, (f"{self.tools}-gcc", self.simulator.split()[0])))


def avr(chip):
    return Board("avr", [f"-mmcu={chip}"], f"simavr -m {chip} -f 16000000", "cycles", 1)


def cortex(cpu, machine, ram, hertz):
    flags = f"-mthumb -mcpu={cpu} -nostartfiles --specs=nano.specs -Wl,--defsym=ram_size={ram}"
    files = ["-T", str(FIRMWARE / "cortex.ld"), str(FIRMWARE / "cortex.c")]
    qemu = f"qemu-system-arm -M {machine} -display none -serial none -monitor none -semihosting"
    # With this -icount, each instruction moves QEMU's clock on by 64 ns.
    simulator = f"{qemu} -icount shift=6 -kernel"
    return Board(
        "arm-none-eabi", flags.split() + files, simulator, "instructions", 1e9 / hertz / 64
    )


BOARDS = {
    "uno": avr("atmega328p"),
    "mega": avr("atmega2560"),
    "m0": cortex("cortex-m0", "microbit", 2**14, 16e6),
    "m4": cortex("cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16", "mps2-an386", 2**18, 25e6),
}


def run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


def link(board, source, folder, *flags):
    """Build folder/program.elf. Gives its bytes of flash and of static RAM, and its symbols."""
    gcc = [f"{board.tools}-gcc", *FLAGS.split(), *board.flags, *flags]
    run([*gcc, str(source), "-o", "program.elf", "-lm"], folder)
    text, data, bss = map(int, run([f"{board.tools}-size", "program.elf"], folder).split()[6:9])
    symbols = run([f"{board.tools}-nm", "-S", "program.elf"], folder)
    return {"flash": text + data, "ram": data + bss, "symbols": symbols}


def measure(model, board, folder, real="auto"):
    """What `link` and firmware/check.c report of a Classifier or Regressor, and the time."""
    tn.export_c(model, Path(folder) / "model.h", self_test=True, real=real)
    found = link(board, FIRMWARE / "application.c", folder)
    link(board, FIRMWARE / "check.c", folder)
    output = run([*board.simulator.split(), "program.elf"], folder)
    found |= {
        name: int(value)
        for name, value in re.findall(r"([a-z]{2,})=(\d+)", re.sub(r"\x1b\[\d*m", "", output))
    }
    return found | {"time": round(found["ticks"] * board.per_tick), "output": output}


def describe_pushes(name, found):
    """A table's row on NAME_push. The mean over a window counts its last sample too."""
    board = BOARDS[name]
    mean, last = (round(found[key] * board.per_tick) for key in ("sample", "ending"))
    return f"| {name} | {found['window']} B | {mean:,} {board.unit} | {last:,} {board.unit} |"


def small_classifier(**settings):
    """Eight sensors, sixteen hidden neurons, three classes."""
    generator = np.random.default_rng(0)
    readings = generator.normal(size=(600, 8))
    states = np.array(["idle", "walk", "run"])[(readings @ generator.normal(size=(8, 3))).argmax(1)]
    model = tn.Classifier(hidden_layer_sizes=(16,), n_networks=1, **settings)
    return model.fit(np.rint(500 + 10 * readings * np.arange(1, 9)), states)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", help="a saved Classifier or Regressor")
    parser.add_argument("--real", default="auto", help="as for tinynn export")
    parser.add_argument("--board", choices=BOARDS, action="append", help="(default: all)")
    arguments = parser.parse_args()
    names = arguments.board or list(BOARDS)
    if missing := [name for name in names if not BOARDS[name].installed]:
        parser.error(f"the compiler or simulator is not installed for {', '.join(missing)}")
    model = tn.load(arguments.model) if arguments.model else small_classifier()

    print("| Board | Self-test | Flash | Static RAM | Stack | A prediction |\n" + "|---" * 6 + "|")
    wrong, pushes = 0, []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            found = measure(model, BOARDS[name], folder, arguments.real)
        wrong += found["wrong"]
        print(
            f"| {name} | {'FAILED' if found['wrong'] else 'passed'} | {found['flash']:,} B "
            f"| {found['ram']} B | {found['stack']} B | {found['time']:,} {BOARDS[name].unit} |"
        )
        if "window" in found:
            pushes.append(describe_pushes(name, found))
    if pushes:
        print("\n| Board | A window's RAM | A sample, for each channel | The last sample |")
        print("|---" * 4 + "|", *pushes, sep="\n")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
