"""Builds the C core. All other metadata is in pyproject.toml."""

import os
import sysconfig
from concurrent.futures import ThreadPoolExecutor

from setuptools import setup
from setuptools.command.build_ext import build_ext


class BuildSideBySide(build_ext):
    """Compiles the files at the same time: each instruction set's kernels take seconds."""

    def build_extensions(self):
        compile_in_turn = self.compiler.compile

        def compile_side_by_side(sources, **options):
            # The first goes alone, because MSVC sets itself up on first use.
            objects = compile_in_turn(sources[:1], **options)
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                for more in pool.map(lambda path: compile_in_turn([path], **options), sources[1:]):
                    objects += more
            return objects

        self.compiler.compile = compile_side_by_side
        super().build_extensions()


# Free-threaded Python has no stable ABI, so its wheel is for one version.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")

setup(
    cffi_modules=["csrc/build.py:builder"],
    cmdclass={"build_ext": BuildSideBySide},
    options={"bdist_wheel": {"py_limited_api": "cp310"}} if STABLE_ABI else {},
)
