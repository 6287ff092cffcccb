"""Defines the commands for learners: demo, playground, lesson and compare."""

import argparse
import sys
from pathlib import Path
from typing import Any

from ..lessons import TITLES
from .paths import check_outputs

_PLAYGROUND = "tinynn-playground.html"


def add_commands(subparsers: Any) -> None:
    """Add the commands and their flags."""
    summary = "watch a neuron learn OR and fail XOR, and a network solve it"
    subparsers.add_parser("demo", help=summary, description=summary).set_defaults(run=_demo)
    _add_playground(subparsers)
    _add_lesson(subparsers)
    _add_compare(subparsers)


def _add_playground(subparsers: Any) -> None:
    summary = "open the lessons as a page to play with: one HTML file, which works offline"
    parser = subparsers.add_parser("playground", help=summary, description=summary)
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help=f"only write it, to this file (default: write {_PLAYGROUND} here, and open it)",
    )
    parser.set_defaults(run=_playground)


def _add_lesson(subparsers: Any) -> None:
    summary = "run the lessons, from one weight to data of your own"
    parser = subparsers.add_parser(
        "lesson",
        help=summary,
        description=summary,
        epilog="lessons:\n" + "\n".join(f"  {name:<12}{title}" for name, title in TITLES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("name", nargs="?", metavar="NAME", help="a name or number (default: all)")
    add("--plot", metavar="DIR", help="save the pictures in this folder (needs matplotlib)")
    parser.set_defaults(run=_lesson)


def _add_compare(subparsers: Any) -> None:
    summary = "train in Python, plain C and vector C, and compare time and result"
    parser = subparsers.add_parser(
        "compare", help=summary, description=summary, argument_default=argparse.SUPPRESS
    )
    add = parser.add_argument
    add("--inputs", type=int, metavar="N", help="values in each row (default: 2)")
    add("--rows", type=int, metavar="N", help="random examples (default: 4)")
    add(
        "--iterations",
        "--epochs",
        type=int,
        metavar="N",
        help="passes over the rows (default: what Python does in a moment)",
    )
    add("--hidden", type=int, nargs="+", metavar="N", help="hidden layer sizes (default: none)")
    add("--activation", metavar="NAME", help="default: sigmoid, or tanh in hidden layers")
    add(
        "--method",
        choices=("forward", "central", "backprop"),
        help="how slopes are found (default: forward for a neuron, backprop for a network)",
    )
    add("--optimizer", choices=("sgd", "momentum", "adam"), help="train in shuffled batches")
    add("--batch-size", type=int, metavar="N", help="rows in a batch (default: 32)")
    add(
        "--rate",
        type=float,
        help="default: 0.1, or 0.01 for momentum and adam; less for wide layers",
    )
    add("--loss", choices=("mse", "cross_entropy"), help="default: mse")
    add("--seed", type=int, metavar="N", help="for the rows and the weights (default: 0)")
    parser.set_defaults(run=_compare)


def _demo(_: argparse.Namespace) -> None:
    from ..lessons.course import demo

    print(demo())


def _playground(arguments: argparse.Namespace) -> None:
    import webbrowser

    from ..lessons.playground.page import playground

    path = _PLAYGROUND if arguments.output is None else arguments.output
    check_outputs([path], [])
    if path == "-":
        sys.stdout.buffer.write(playground().html.encode("utf-8"))
        return
    playground().save(path)
    opened = arguments.output is None and webbrowser.open(Path(path).resolve().as_uri())
    print(f"Wrote {path}{', and opened it in your' if opened else '. Open it in a'} browser.")


def _lesson(arguments: argparse.Namespace) -> None:
    from ..lessons.course import course

    for text in course(arguments.name, arguments.plot):
        print(text, flush=True)


def _compare(arguments: argparse.Namespace) -> None:
    from ..comparison import compare

    print(compare(**{name: value for name, value in vars(arguments).items() if name != "run"}))
