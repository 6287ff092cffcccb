"""Builds the C core. All other metadata is in pyproject.toml."""

import hashlib
import os
import shutil
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext

KEPT = Path("build/objects")


class BuildSideBySide(build_ext):
    """Compiles the files at the same time, since each instruction set's kernels take seconds.

    An editable install keeps its objects, so that a change to csrc/neuron.c compiles that alone.
    """

    def build_extensions(self):
        compile_in_turn = self.compiler.compile
        headers = [path.read_bytes() for path in sorted(Path("csrc").rglob("*.h"))]

        def compile_one(source, options):
            if self.force or not self.editable_mode or not source.startswith("csrc"):
                return compile_in_turn([source], **options)[0]
            flags = [getattr(self.compiler, "compiler_so", None), options["extra_postargs"]]
            recipe = repr([flags, options["macros"], headers, Path(source).read_bytes()])
            name = hashlib.sha256(recipe.encode()).hexdigest() + self.compiler.obj_extension
            kept = KEPT / source / name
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


# Free-threaded Python has no stable ABI, so its wheel is for one version.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")

setup(
    cffi_modules=["csrc/build.py:builder"],
    cmdclass={"build_ext": BuildSideBySide},
    options={"bdist_wheel": {"py_limited_api": "cp310"}} if STABLE_ABI else {},
)
