"""Tells cffi what to compile and which declarations Python may call."""

import os
import re
import sys
import sysconfig
from pathlib import Path

from cffi import FFI

SOURCE = Path("csrc")  # setuptools wants paths relative to setup.py
HEADERS = sorted(SOURCE.rglob("*.h"), key=lambda path: (path.name != "tinynn.h", path.name))

# The kernels fuse a multiply and an add only where they ask to: the lessons' digits, and equal
# bits for one row and for many, depend on it.
FLAGS = ["-std=c11", "-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]
FLAGS += ["-pthread", "-Wall", "-Wextra"]
FLAGS += ["-fno-lto"]  # some Pythons ask for it, and then every rebuild compiles all the kernels
FLAGS += os.environ.get("TINYNN_CFLAGS", "").split()  # unlike CFLAGS, these come last and so win
WINDOWS = sys.platform == "win32"

builder = FFI()
includes = ""
for header in HEADERS:
    public = re.search(r"/\* cdef begin \*/(.*)/\* cdef end \*/", header.read_text("utf-8"), re.S)
    if public:
        builder.cdef(public[1])
        includes += f'#include "{header.relative_to(SOURCE).as_posix()}"\n'

builder.set_source(
    "tinynn._native._core",
    includes,
    sources=[path.as_posix() for path in sorted(SOURCE.rglob("*.c"))],
    depends=[path.as_posix() for path in HEADERS],
    include_dirs=[SOURCE.as_posix()],
    extra_compile_args=["/std:c11", "/O2"] if WINDOWS else FLAGS,
    extra_link_args=[] if WINDOWS else ["-pthread"],
    libraries=[] if WINDOWS else ["m"],
    py_limited_api=not sysconfig.get_config_var("Py_GIL_DISABLED"),
)
