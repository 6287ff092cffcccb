"""Which kernels are in use."""

import os
from itertools import count, takewhile
from typing import Any

from .library import ffi, lib


def _text(pointer: Any) -> str:
    return str(ffi.string(pointer).decode())


AVAILABLE = [_text(name) for name in takewhile(bool, map(lib.tnn_isa_available, count()))]


def select_isa(name: str) -> None:
    if name not in AVAILABLE:
        raise ValueError(f"TINYNN_ISA is {name!r}, but this CPU runs only {', '.join(AVAILABLE)}.")
    lib.tnn_isa_select(AVAILABLE.index(name))


def build_info() -> dict[str, Any]:
    """How the core was built: "isa" is the instruction set in use, which TINYNN_ISA can force."""
    return {
        "isa": _text(lib.tnn_isa()),
        "available": list(AVAILABLE),
        "lanes": lib.tnn_lanes(),
        "bfloat16": lib.tnn_has_bfloat16(),
        "threads": lib.tnn_has_threads(),
        "compiler": _text(lib.tnn_compiler()).strip(),
    }


select_isa(os.environ.get("TINYNN_ISA", "").strip().lower() or AVAILABLE[0])
