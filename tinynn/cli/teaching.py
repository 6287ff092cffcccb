"""The commands for learners: demo, lesson and compare."""

import argparse
from typing import Any

from ..lessons import TITLES


def add_commands(subparsers: Any) -> None:
    summary = "watch a neuron learn OR and fail XOR, and a network solve it"
    subparsers.add_parser("demo", help=summary, description=summary).set_defaults(run=_demo)
    _add_lesson(subparsers)
    _add_compare(subparsers)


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


def _lesson(arguments: argparse.Namespace) -> None:
    from ..lessons.course import course

    for text in course(arguments.name, arguments.plot):
        print(text, flush=True)


def _compare(arguments: argparse.Namespace) -> None:
    from ..comparison import compare

    print(compare(**{name: value for name, value in vars(arguments).items() if name != "run"}))
