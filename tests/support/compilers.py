"""Compiles exported C under the strictest flags."""

import os
import shutil
import subprocess

import pytest

STRICT = "-Wall -Wextra -pedantic -Werror -Wshadow -Wconversion -Wdouble-promotion"
COMPILERS = {
    "gcc": "-std=c99 -O2",
    "clang": "-std=c99 -O0",
    "g++": "-x c++ -std=c++11 -O0",
    "clang++": "-x c++ -std=c++20 -O0",
}


def compile_c(folder, arguments, compiler="gcc"):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    if os.name == "nt" and compiler != "gcc":
        pytest.skip("on Windows, only gcc's libraries load without more ado")
    command = f"{compiler} {COMPILERS[compiler]} {STRICT} {arguments}".split()
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)
