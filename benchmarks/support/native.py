"""Builds the benchmarks' own C for this very CPU, and measures the CPU's arithmetic peak."""

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path


@cache
def build(name: str, *flags: str) -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "library.so")
        source = Path(__file__).parent / name
        options = ["-O3", "-march=native", "-shared", "-fPIC", *flags]
        subprocess.run(
            [os.environ.get("CC", "cc"), *options, source, "-o", library, "-lm"], check=True
        )
        return ctypes.CDLL(str(library))


def peak_loop(lanes: int) -> tuple[Callable[[], object], float]:
    """A call that does nothing but independent multiply-adds, and how many FLOPs it does."""
    function = build("peak.c", f"-DLANES={lanes}", "-ffp-contract=fast").multiply_adds
    function.restype = ctypes.c_double
    return function, function()
