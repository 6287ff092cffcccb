"""Compiles the playground's WebAssembly from csrc/neuron.c and layer.c. It needs clang and lld.

The result is kept in the package, so that users need neither. It also holds its sources' text, for
the page to show. With --check, nothing is written, and a stale result is an error.
"""

import argparse
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BRIDGE = ROOT / "tinynn/lessons/playground/wasm"
RESULT = ROOT / "tinynn/lessons/playground/web/neuron.wasm"
SOURCES = [ROOT / "csrc" / name for name in ("neuron.h", "neuron.c", "layer.h", "layer.c")]
SOURCES += [BRIDGE / "math.h", BRIDGE / "bridge.c"]
EXPORTS = "configure loss find_slopes take_step predict steepness"
EXPORTS += " parameters slopes row_inputs row_targets points point_outputs"
FLAGS = ["--target=wasm32", "-std=c11", "-O2", "-ffreestanding", "-nostdlib", "-ffp-contract=off"]
FLAGS += ["-Wall", "-Wextra", "-Werror", "-Wl,--no-entry,--strip-all,--allow-undefined"]
FLAGS += [f"-Wl,--export={name}" for name in EXPORTS.split()]


def leb128(number):
    """WebAssembly's integers: seven bits to a byte, with the top bit set if more follow."""
    if number < 128:
        return bytes([number])
    return bytes([128 + number % 128]) + leb128(number // 128)


def custom_section(name, text):
    """Text that a module carries along, and JavaScript can read."""
    body = leb128(len(name)) + name.encode() + text.encode()
    return b"\0" + leb128(len(body)) + body


def recipe():
    """The sections that say what the module was built from."""
    sections = [custom_section(path.name, path.read_text("utf-8")) for path in SOURCES]
    return b"".join(sections) + custom_section("flags", " ".join(FLAGS))


def compiler():
    version = subprocess.check_output(["clang", "--version"], text=True).splitlines()[0]
    return custom_section("compiler", version)


def build():
    files = [path for path in SOURCES if path.suffix == ".c"]
    command = ["clang", *FLAGS, f"-I{ROOT / 'csrc'}", f"-I{BRIDGE}", *files, "-o", "-"]
    return subprocess.check_output(command) + compiler() + recipe()


def is_stale():
    """Another version of clang gives other bytes, so then only the sources are compared."""
    stored = RESULT.read_bytes()
    return not stored.endswith(recipe()) or (compiler() in stored and stored != build())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the result is stale")
    try:
        if not parser.parse_args().check:
            RESULT.write_bytes(build())
        elif is_stale():
            sys.exit(f"{RESULT.relative_to(ROOT)} is stale. Run python scripts/wasm.py.")
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\nThis needs clang and lld. On Debian: sudo apt install clang lld")


if __name__ == "__main__":
    main()
