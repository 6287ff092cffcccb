"""Runs the tests under the sanitizers, on Linux with gcc.

.venv/bin/python scripts/sanitize.py [--quick | CHECK ...]
"""

import argparse
import platform
import sys

from builds import (
    build_extension,
    copy_sources,
    output,
    run_c_tests,
    run_checks,
    run_tests,
)

MEMORY = "-g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
MEMORY += " -fno-wrapv"  # Python's own flags would hide signed overflow
# gcc's runtimes map their shadow memory at fixed places, where newer kernels may put the program.
FIXED_ADDRESSES = ["setarch", platform.machine(), "--addr-no-randomize"]
# Optimised, the instrumented kernels take minutes to compile.
UNOPTIMISED = "-O0"
# These spend their time in compilers, which a preloaded sanitizer would slow to a crawl.
OTHER_PROGRAMS = ["export/test_boards.py", "export/test_c.py"]


def memory(folder):
    """the C tests under AddressSanitizer, LeakSanitizer and UBSan"""
    run_c_tests(folder, "gcc", f"{UNOPTIMISED} {MEMORY}", FIXED_ADDRESSES)


def threads(folder):
    """the threaded C tests under ThreadSanitizer"""
    flags = f"{UNOPTIMISED} -g -fsanitize=thread"
    run_c_tests(folder, "gcc", flags, FIXED_ADDRESSES, ONLY_THREADS="1")


def python(folder):
    """the Python tests under AddressSanitizer and UBSan"""
    copy_sources(folder)
    build_extension(folder, "gcc", f"-O1 {MEMORY}")  # these tests train for long enough to repay it
    # Without libstdc++ loaded beside it, the runtime cannot follow other libraries' C++ exceptions.
    runtimes = [output(["gcc", f"-print-file-name={name}.so"]) for name in ("libasan", "libstdc++")]
    # Capturing only Python's streams lets a report get out before the process ends.
    run_tests(
        folder,
        ["--capture=sys", *(f"--ignore=tests/{name}" for name in OTHER_PROGRAMS)],
        [*FIXED_ADDRESSES, sys.executable],
        LD_PRELOAD=" ".join(runtimes),
        ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1",  # CPython leaks at exit
        PYTHONMALLOC="malloc",  # Python's own allocator would hide overruns of small objects
    )


CHECKS = {check.__name__: check for check in (memory, threads, python)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checks", nargs="*", help=f"default: {' '.join(CHECKS)}")
    parser.add_argument("--quick", action="store_true", help="only memory and threads")
    arguments = parser.parse_args()
    default = ["memory", "threads"] if arguments.quick else list(CHECKS)
    sys.exit(run_checks(CHECKS, arguments.checks or default))
