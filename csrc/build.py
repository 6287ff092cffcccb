"""Tells cffi what to compile and which declarations Python may call. setup.py has the flags."""

import re
import sysconfig
from pathlib import Path

from cffi import FFI

SOURCE = Path("csrc")  # setuptools wants paths relative to setup.py
HEADERS = sorted(SOURCE.rglob("*.h"), key=lambda path: (path.name != "tinynn.h", path.name))
# window.c and integers.c include some of these, which exported headers hold too.
SHARED = sorted(Path("tinynn/export/c/templates").glob("*.h"))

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
    depends=[path.as_posix() for path in HEADERS + SHARED],
    include_dirs=[SOURCE.as_posix()],
    py_limited_api=not sysconfig.get_config_var("Py_GIL_DISABLED"),
)
