"""Builds and tests tinynn as other machines would get it. Runs on x86-64 Linux.

    .venv/bin/python scripts/portability.py [CHECK ...]

Debian's packages for all of it: clang gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
libsimde-dev gcc-mingw-w64-x86-64-win32 wine wine64 musl-tools. `windows` needs micromamba,
`workflows` needs actionlint, and `pip install ziglang cibuildwheel` serves it and `macos`.
`oldest` and `newest` need those Pythons on the PATH, as python3.N.
"""

import argparse
import re
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import wine
from builds import (
    C_FLAGS,
    CORE_TESTS,
    ROOT,
    MismatchError,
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


def expect(folder, condition, python=(sys.executable,), **settings):
    """Make sure that the build under test is the one meant."""
    code = f"import tinynn; info = tinynn.build_info(); print(info); assert {condition}"
    run([*python, "-c", code], folder, **settings)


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
    """the core's Python tests with one lane and no threads, as plain C11"""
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


def musl(folder):
    """the C tests with musl, Alpine's C library"""
    run_c_tests(folder, "musl-gcc", "-O3 -static")


def macos(folder):
    """csrc/ compiled, but not run, for Intel and Arm Macs, by Zig's clang and its macOS headers"""
    if not find_spec("ziglang"):
        raise UnavailableError("needs `pip install ziglang`")
    for cpu in ("x86_64", "aarch64"):
        compiler = [sys.executable, "-m", "ziglang", "cc", "-target", f"{cpu}-macos"]
        for source in sorted(ROOT.glob("csrc/**/*.c")):
            options = [*C_FLAGS, "-O3", f"-I{ROOT / 'csrc'}", "-c", source, "-o", "object.o"]
            run([*compiler, *options], folder, ZIG_GLOBAL_CACHE_DIR=str(folder))


def mingw(folder):
    """the C tests under wine, built by MinGW with vectors and then with one lane, as for MSVC"""
    with wine.session(folder) as settings:
        run_c_tests(folder, wine.MINGW, "-O3 -static", ["wine"], **settings)
        one_lane = "-O2 -static -DTNN_PORTABLE"
        run_c_tests(folder, wine.MINGW, one_lane, ["wine"], EXPECT_ISA="scalar", **settings)


def examples(folder):
    """the C examples under wine, built by MinGW: they must print what they do on Linux"""
    tinynn = [sys.executable, "-m", "tinynn"]
    run([*tinynn, "train", ROOT / "examples/pumps.csv", "--target=state", "-o", "m.tnn"], folder)
    run([*tinynn, "export", "m.tnn", "-o", "model.h"], folder)
    with wine.session(folder) as settings:
        for example in sorted(ROOT.glob("examples/*.c")):
            sources = [example, ROOT / "csrc/neuron.c", ROOT / "csrc/layer.c"]
            options = [*C_FLAGS, "-O2", "-I.", f"-I{ROOT / 'csrc'}", *sources, "-lm"]
            run(["gcc", *options, "-o", "linux"], folder)
            run([wine.MINGW, *options, "-o", "windows.exe"], folder)
            expected = output(["./linux"], folder)
            printed = output(["wine", "windows.exe"], folder, **settings)
            if not nearly_the_same(printed, expected):
                raise MismatchError(f"{example.name} printed\n{printed}\nand not\n{expected}")
            print(f"{example.name} agrees")


def nearly_the_same(text, other):
    """The same words, and numbers as close as the last bit of each C library's exp allows."""
    number = re.compile(r"-?\d+\.\d+")
    if number.sub("#", text).split() != number.sub("#", other).split():
        return False
    pairs = zip(number.findall(text), number.findall(other), strict=True)
    return all(abs(float(one) - float(another)) <= 3e-3 for one, another in pairs)


def windows(folder, pins=()):
    """all tests on a Windows Python under wine, after pip has built tinynn there with MinGW"""
    with wine.session(folder) as settings:
        copy_sources(folder)
        wine.install_python(folder, pins)
        wine.install_tinynn(folder, settings)
        # A wheel must load in any version of Python, and on a machine without MinGW.
        libraries = wine.libraries_of(folder / "tinynn/_native/_core.pyd")
        if libraries != {"KERNEL32.dll", "msvcrt.dll", "python3.dll"}:
            raise MismatchError(f"the core needs {sorted(libraries)}")
        python = wine.command_for(folder)
        expect(folder, "info['threads'] and 'sse2' in info['available']", python, **settings)
        run([*python, "-m", "tinynn", "demo"], folder, **settings)
        run_tests(folder, python=python, **settings)


def long32(folder):
    """as `windows`, with NumPy 1.26, whose default integer there is a C long of 32 bits"""
    windows(folder, ["numpy==1.26.4"])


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


def workflows(folder):
    """the GitHub workflows by actionlint, and the wheels that cibuildwheel would build"""
    require("actionlint")
    if not find_spec("cibuildwheel"):
        raise UnavailableError("needs `pip install cibuildwheel`")
    run(["actionlint", *sorted(ROOT.glob(".github/workflows/*.yml"))])
    for platform, archs in {"linux": "x86_64", "macos": "x86_64,arm64", "windows": "AMD64"}.items():
        options = ["--print-build-identifiers", f"--platform={platform}", f"--archs={archs}"]
        run([sys.executable, "-m", "cibuildwheel", *options])


COMPILERS_AND_CPUS = (gcc, clang, portable, avx512, neon, nehalem)
SYSTEMS = (musl, macos, mingw, examples, windows, long32, workflows)
CHECKS = {check.__name__: check for check in (*COMPILERS_AND_CPUS, *SYSTEMS, oldest, newest)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checks", nargs="*", help=f"default: {' '.join(CHECKS)}")
    sys.exit(run_checks(CHECKS, parser.parse_args().checks or list(CHECKS)))
