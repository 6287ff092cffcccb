"""Builds the C core. All other metadata is in pyproject.toml."""

import hashlib
import os
import shutil
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext

KEPT = Path("build/objects")
# Free-threaded Python has no stable ABI, so its wheel is for one version.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")

# The kernels fuse a multiply and an add only where they ask to: the lessons' digits, and equal
# bits for one row and for many, depend on it.
GNU_FLAGS = ["-std=c11", "-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-Wall", "-Wextra"]
GNU_FLAGS += [
    "-fno-lto"
]  # some Pythons ask for it, and then every rebuild compiles all the kernels
MSVC_FLAGS = ["/std:c11", "/O2", "/fp:precise"]


def flags_for(compiler_type):
    """The flags for compiling and for linking, given setuptools' name for the kind of compiler."""
    if compiler_type == "msvc":
        return MSVC_FLAGS, []
    if compiler_type == "mingw32":
        # Python's older headers tell 64 bits from 32 only under MSVC.
        bits = ["-DMS_WIN64="] if sys.maxsize > 2**32 else []
        return [*GNU_FLAGS, *bits], ["-static"]  # so that users need none of MinGW's DLLs
    return [*GNU_FLAGS, "-fvisibility=hidden", "-pthread"], ["-pthread", "-lm"]


class BuildForCompiler(build_ext):
    """Gives each compiler its own flags. On Windows, CC=gcc chooses MinGW in place of MSVC."""

    def finalize_options(self):
        super().finalize_options()
        if sys.platform == "win32" and not self.compiler and "gcc" in os.environ.get("CC", ""):
            self.compiler = "mingw32"

    def build_extension(self, extension):
        compiling, linking = flags_for(self.compiler.compiler_type)
        users_flags = os.environ.get(
            "TINYNN_CFLAGS", ""
        ).split()  # unlike CFLAGS, last, so they win
        extension.extra_compile_args = [*compiling, *users_flags]
        extension.extra_link_args = linking
        super().build_extension(extension)

    def get_libraries(self, extension):
        # setuptools would tie a MinGW build to this one Python, whatever the wheel's name says.
        if self.compiler.compiler_type == "mingw32" and STABLE_ABI and "MSC" in sys.version:
            return ["python3"]
        return super().get_libraries(extension)


class BuildSideBySide(BuildForCompiler):
    """Compiles the files at the same time, since each instruction set's kernels take seconds.

    An editable install keeps its objects, so that a change to csrc/neuron.c compiles that alone.
    """

    def build_extensions(self):
        compile_in_turn = self.compiler.compile
        headers = [Path(path).read_bytes() for each in self.extensions for path in each.depends]

        def compile_one(source, options):
            if self.force or not self.editable_mode or not source.startswith("csrc"):
                return compile_in_turn([source], **options)[0]
            flags = [getattr(self.compiler, "compiler_so", None), options["extra_postargs"]]
            recipe = repr([flags, options["macros"], headers, Path(source).read_bytes()])
            digest = hashlib.sha256(recipe.encode()).hexdigest()[:16]  # Windows limits a path
            kept = KEPT / source / (digest + self.compiler.obj_extension)
            if not kept.exists():
                [built] = compile_in_turn([source], **options)
                shutil.rmtree(kept.parent, ignore_errors=True)
                kept.parent.mkdir(parents=True)
                os.replace(shutil.copy(built, kept.with_suffix(".part")), kept)
            return str(kept)

        def compile_side_by_side(sources, **options):
            # The first goes alone, because MSVC sets itself up on first use.
            first = compile_one(sources[0], options)
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return [first, *pool.map(lambda path: compile_one(path, options), sources[1:])]

        self.compiler.compile = compile_side_by_side
        super().build_extensions()


setup(
    cffi_modules=["csrc/build.py:builder"],
    cmdclass={"build_ext": BuildSideBySide},
    options={"bdist_wheel": {"py_limited_api": "cp310"}} if STABLE_ABI else {},
)
