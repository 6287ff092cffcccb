"""Builds and tests tinynn as other machines would get it. Runs on x86-64 Linux.

    .venv/bin/python scripts/portability.py [CHECK ...]

Debian's packages for all of it: clang gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
libsimde-dev. `oldest` and `newest` need those Pythons on the PATH, as python3.N.
"""

import argparse
import re
import shutil
import sys
from pathlib import Path

from builds import (
    CORE_TESTS,
    ROOT,
    UnavailableError,
    build_extension,
    copy_sources,
    output,
    require,
    run,
    run_c_tests,
    run_checks,
    run_tests,
)

PYPROJECT = (ROOT / "pyproject.toml").read_text("utf-8")


def expect(folder, condition, python=(sys.executable,)):
    """Make sure that the build under test is the one meant."""
    code = f"import tinynn; info = tinynn.build_info(); print(info); assert {condition}"
    run([*python, "-c", code], folder)


def replace(path, pattern, text):
    changed, count = re.subn(pattern, text, path.read_text("utf-8"))
    if not count:
        raise LookupError(f"{path.name} no longer has {pattern}")
    path.write_text(changed, "utf-8")


def gcc(folder):
    """the C tests, optimised by gcc"""
    run_c_tests(folder, "gcc", "-O3")


def clang(folder):
    """the core's Python tests, built by clang"""
    copy_sources(folder)
    build_extension(folder, "clang")
    expect(folder, "'clang' in info['compiler']")
    run_tests(folder, CORE_TESTS)


def portable(folder):
    """the core's Python tests with one lane and no threads, as MSVC would build it"""
    copy_sources(folder)
    build_extension(folder, flags="-DTNN_PORTABLE -Wvla")
    expect(folder, "info['available'] == ['scalar'] and not info['threads']")
    run_tests(folder, CORE_TESTS)


def avx512(folder):
    """the core's Python tests on the AVX-512 kernels, with SIMDe standing in for the CPU"""
    if not Path("/usr/include/simde").exists():
        raise UnavailableError("needs libsimde-dev")
    copy_sources(folder)
    stub = folder / "csrc/kernels/isa/avx512.c"
    replace(stub, r"#define TARGET .*", f'#include "{folder}/tests/c/simde/avx512.h"')
    replace(folder / "csrc/kernels/isa/dispatch.c", r'__builtin_cpu_supports\("avx512\w+"\)', "1")
    build_extension(folder, "clang", "-Wno-psabi")  # gcc takes many minutes over 64-byte vectors
    expect(folder, "info['isa'] == 'avx512' and info['lanes'] == 16")
    others = "not (avx2 or sse2 or scalar)"
    run_tests(folder, [*CORE_TESTS, "-k", others], TINYNN_ISA="avx512")


def neon(folder):
    """the C tests, cross-compiled for 64-bit Arm and run under QEMU"""
    run_c_tests(folder, "aarch64-linux-gnu-gcc", "-O3 -static", ["qemu-aarch64"], EXPECT_ISA="neon")


def nehalem(folder):
    """the ordinary build's lessons and tables under QEMU, on a CPU without AVX"""
    require("qemu-x86_64")
    copy_sources(folder)
    build_extension(folder)
    python = ["qemu-x86_64", "-cpu", "Nehalem", "-E", "OPENBLAS_CORETYPE=Nehalem", sys.executable]
    expect(folder, "info['available'] == ['sse2', 'scalar']", python)
    tests = [
        "tests/agreement/test_lesson_figures.py",
        "tests/tables/test_encoder.py",
        "-k",
        "not scalar",
    ]
    run_tests(folder, tests, python)


def fresh_install(folder, python, pins=()):
    require(python)
    copy_sources(folder)
    run([python, "-m", "venv", ".venv"], folder)
    python = folder / ".venv/bin/python"
    run([python, "-m", "pip", "install", "-q", "--prefer-binary", "-e", ".[test]", *pins], folder)
    versions = "import sys, cffi, numpy; print(sys.version, numpy.__version__, cffi.__version__)"
    print("Python, NumPy, cffi:", output([python, "-c", versions]), flush=True)
    run_tests(folder, python=[python])


def oldest(folder):
    """all tests on the oldest Python and libraries that pyproject.toml admits"""
    version = re.search(r'requires-python = ">=(.*)"', PYPROJECT)[1]
    floors = dict(
        re.findall(r'"(cffi|matplotlib|numpy|onnx|threadpoolctl|tqdm)>=([\d.]+)"', PYPROJECT)
    )
    pins = [f"{name}=={low}" for name, low in floors.items()]
    fresh_install(folder, f"python{version}", [*pins, "pyparsing<3.3"])  # as old matplotlib expects


def newest(folder):
    """all tests on the newest Python on the PATH, with the newest libraries"""
    found = [name for minor in range(10, 40) if shutil.which(name := f"python3.{minor}")]
    fresh_install(folder, found[-1] if found else sys.executable)


CHECKS = {
    check.__name__: check for check in (gcc, clang, portable, avx512, neon, nehalem, oldest, newest)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checks", nargs="*", help=f"default: {' '.join(CHECKS)}")
    sys.exit(run_checks(CHECKS, parser.parse_args().checks or list(CHECKS)))
