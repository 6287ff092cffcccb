"""Expands wildcards in the inputs, and refuses outputs that would fail or lose data."""

import argparse
import glob
import os
import stat
import sys
from collections.abc import Sequence
from typing import Any


class InputFiles(argparse.Action):
    """Collects the files of an argument, and expands * and ?, which Windows' shells leave to us."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option: Any = None) -> None:
        files = []
        for name in values:
            pattern = name.replace("[", "[[]")  # brackets are common in names, as in "log[1].csv"
            matches = [] if os.path.exists(name) or name == "-" else sorted(glob.glob(pattern))
            files += matches or [name]
        setattr(namespace, self.dest, files)


def check_outputs(outputs: Sequence[str | None], inputs: Sequence[str]) -> None:
    """Refuse an output that cannot be written, or is another file of the job. "-" is a stream."""
    if "-" in outputs and any(_is_same_file("-", other) for other in inputs):
        raise ValueError("standard output goes to an input file. Send it to another.")
    written = set()
    for path in outputs:
        if path is None or path == "-":
            continue
        _check_writable(path)
        if any(_is_same_file(path, other) for other in inputs):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another name.")
        if os.path.realpath(path) in written:
            raise ValueError(f"two outputs would be written to {path}. Choose another name.")
        written.add(os.path.realpath(path))


def _check_writable(path: str) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.basename(path) or os.path.isdir(path):
        raise ValueError(f"{path!r} is not a file's name. Give one to write to.")
    if not os.path.isdir(folder):
        raise ValueError(f"cannot write {path}: there is no folder {os.path.dirname(path)}.")
    if not os.access(path if os.path.exists(path) else folder, os.W_OK):
        raise ValueError(f"cannot write {path}: permission denied.")


def _is_same_file(output: str, source: str) -> bool:
    try:
        read = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        written = os.fstat(sys.stdout.fileno()) if output == "-" else os.stat(output)
    except (OSError, AttributeError):  # a file may be missing, and a stream closed
        return False
    return stat.S_ISREG(read.st_mode) and os.path.samestat(written, read)
