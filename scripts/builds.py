"""What sanitize.py and portability.py share: other builds of the sources, and running checks."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
C_FLAGS = ["-std=c11", "-ffp-contract=off", "-fno-math-errno", "-Wall", "-Wextra", "-Werror"]
# The tests that exercise the C core, which is all that differs from one build to the next.
CORE = """agreement native training tables/test_encoder.py tables/test_lookup.py test_checks.py
test_network.py test_neuron.py estimators/model/test_integers.py"""
CORE_TESTS = [f"tests/{name}" for name in CORE.split()]


class UnavailableError(Exception):
    """This machine lacks what a check needs."""


class MismatchError(Exception):
    """A build ran, but is not as it should be."""


def require(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        raise UnavailableError(f"needs {', '.join(missing)}")


def run(command, folder=ROOT, **settings):
    subprocess.run(list(map(str, command)), cwd=folder, env=os.environ | settings, check=True)


def output(command, folder=ROOT, **settings):
    command, environment = list(map(str, command)), os.environ | settings
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()


def copy_sources(folder):
    """Copy the checkout, less all that is built, into `folder`."""
    built = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "*.so", "__pycache__")
    shutil.copytree(ROOT, folder, ignore=built, dirs_exist_ok=True)


def build_extension(folder, compiler="gcc", flags=""):
    require(compiler)
    command = [sys.executable, "setup.py", "-q", "build_ext", "--inplace"]
    linker = f"{compiler} -shared {flags}"
    run(command, folder, CC=compiler, LDSHARED=linker, TINYNN_CFLAGS=f"-Werror {flags}")


def run_tests(folder, tests=(), python=(sys.executable,), **settings):
    """pytest on the copy in `folder`, which its subprocesses import too."""
    command = [*python, "-m", "pytest", "-q", "--tb=short", "--disable-warnings", *tests]
    run(command, folder, PYTHONPATH=str(folder), **settings)


def run_c_tests(folder, compiler, flags, emulator=(), **settings):
    """Build tests/c with the core, in `folder`, and run it."""
    require(compiler, *emulator[:1])
    sources = [*sorted(ROOT.glob("csrc/**/*.c")), *sorted(ROOT.glob("tests/c/*.c"))]
    # The tests stand in for these, to make them fail on demand.
    thread_start = "__imp__beginthreadex" if "mingw" in compiler else "pthread_create"
    wrapped = f"-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap={thread_start}"
    options = [*C_FLAGS, *flags.split(), f"-I{ROOT / 'csrc'}", "-pthread", wrapped]
    run(
        [compiler, *options, *sources, "-lm", "-o", "tests_c.exe"], folder
    )  # MinGW adds that anyway
    run([*emulator, "./tests_c.exe"], folder, **settings)


def run_checks(checks, names):
    """Run each named check in an empty build/checks/NAME, kept if it fails. Returns an exit code.

    A check that cannot run here counts as a failure: leave it out by naming the others.
    """
    if unknown := [name for name in names if name not in checks]:
        sys.exit(f"There is no check {unknown[0]!r}. Choose from: {' '.join(checks)}")
    results = {}
    for name in names:
        print(f"\n== {name}: {checks[name].__doc__}", flush=True)
        folder, start = ROOT / "build" / "checks" / name, time.monotonic()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            checks[name](folder)
        except UnavailableError as error:
            results[name] = f"NOT RUN: {error}"
        except (subprocess.CalledProcessError, MismatchError) as error:
            print(error, file=sys.stderr)
            results[name] = f"FAILED: the build is in {folder.relative_to(ROOT)}"
        else:
            results[name] = f"ok ({time.monotonic() - start:.0f} s)"
            shutil.rmtree(folder)
    print()
    for name, result in results.items():
        print(f"{name:12}{result}")
    return int(not all(result.startswith("ok") for result in results.values()))
