"""Parses the command line, runs one command and turns a user's mistake into one line."""

import argparse
import errno
import io
import os
import stat
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from .. import __version__
from ..errors import DivergenceError
from . import models, teaching, train

FAILED = 1
BAD_ARGUMENTS = 2
INTERRUPTED = 130  # what a shell reports for SIGINT
PIPE_CLOSED = 141  # and for SIGPIPE


class Parser(argparse.ArgumentParser):
    """Reports a bad argument in one line, without the usage text."""

    def error(self, message: str) -> NoReturn:
        """Print the message, and exit."""
        _say("error", f"{message}. See `{self.prog} --help`.")
        raise SystemExit(BAD_ARGUMENTS)


def build_parser() -> Parser:
    """Build the parser. Each command sets `run`, a function that may return an exit status."""
    parser = Parser(prog="tinynn", description="Tiny dense neural networks on a CPU.")
    parser.add_argument("--version", action="version", version=f"tinynn {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (train, models, teaching):
        module.add_commands(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv` (by default the process's own) and return its exit status."""
    if sys.stdout is None:
        _say("error", "standard output is closed.")
        return FAILED
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a narrow console must not stop a run
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = _run(argv)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _say("stopped", "interrupted.")
        return INTERRUPTED
    except OSError as error:
        if _is_closed_pipe(error):
            # Python flushes standard output again at exit, and would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        cause = f"{error.strerror}." if error.strerror else error
        _say("error", f"{error.filename}: {cause}" if error.filename else cause)
        return FAILED
    except MemoryError:
        _say("error", "there is not enough memory for this job.")
        return FAILED
    except (ValueError, TypeError, ImportError, DivergenceError) as error:
        _say("error", error)
        return FAILED
    return status


def _run(argv: Sequence[str] | None) -> int:
    parser = build_parser()
    try:
        arguments = parser.parse_args(argv)
    except SystemExit as stop:  # --help, --version or a bad argument
        return int(stop.code or 0)
    if "run" not in arguments:
        parser.print_help()
        return 0
    return int(arguments.run(arguments) or 0)


def _is_closed_pipe(error: OSError) -> bool:
    """Return whether the program that read our output has ended, as `head` does."""
    if sys.platform == "win32" and error.errno == errno.EINVAL:  # Windows has only this to say
        return error.filename is None and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def _show_warning(message: object, *_: object, **__: object) -> None:
    """Print a warning without the file and the line of Python that gave it."""
    _say("warning", message)


def _say(kind: str, message: object) -> None:
    one_line = " ".join(str(message).splitlines())
    print(f"tinynn: {kind}: {one_line}", file=sys.stderr)
