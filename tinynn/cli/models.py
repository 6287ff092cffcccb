"""Defines the commands that use a saved model: `evaluate`, `explain`, `predict`, `info`, `export`.

Each imports what it needs when it runs, so that the other commands start sooner.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from typing import Any

from ..reporting import printable
from ..storage.models import load
from .paths import InputFiles, check_outputs
from .reading import add_files, add_list, add_reading_flags
from .train import at_least


def add_commands(subparsers: Any) -> None:
    """Add the five commands and their flags."""
    summary = "score a model on labelled rows, and rank its columns by what shuffling each costs"
    parser = _add_command(subparsers, "evaluate", evaluate, summary)
    add_files(parser)
    parser.add_argument("--weight", metavar="COLUMN", help="how much each row counts")
    parser.add_argument(
        "--label-by-file",
        action=argparse.BooleanOptionalAction,
        help="each file's name is its rows' label (default: as in training)",
    )
    parser.add_argument("--json", action="store_true", help="print the report as one JSON object")
    add_reading_flags(parser)

    summary = "write a page on what matters to a model, how, and where it goes wrong"
    parser = _add_command(subparsers, "explain", explain, summary)
    add = parser.add_argument
    add_files(parser)
    add("-o", "--output", metavar="PAGE", required=True, help="a name that ends in .html")
    add("--weight", metavar="COLUMN", help="how much each row counts")
    add("--positive", metavar="CLASS", help="of two, the one to speak of (default: the rarer)")
    add("--seed", type=at_least(0), default=0, metavar="N", help="(default: 0)")
    add_reading_flags(parser)

    parser = _add_command(subparsers, "predict", predict, "predict each row of a table")
    add = parser.add_argument
    add_files(parser)
    formats = "a .csv, .tsv, .csv.gz, .xlsx or .parquet file (default: standard output)"
    add("-o", "--output", metavar="OUT", default="-", help=formats)
    add("--probabilities", action="store_true", help="add a column for each class")
    _add_interval(parser, "add a low and a high end for each target")
    add("--threshold", type=float, metavar="P", help="the least probability of the positive class")
    add("--positive", metavar="CLASS", help="for --threshold and --reasons (default: the second)")
    add("--reasons", type=at_least(1), metavar="N", help="add each row's N largest contributions")
    typical = "typical rows, which --reasons compares each with (default: those predicted)"
    add("--background", nargs=1, action=InputFiles, default=[], metavar="FILE", help=typical)
    add_list(parser, "--keep", "COLUMN", "copy these columns, such as an ID, to the output")
    add_reading_flags(parser)

    _add_command(subparsers, "info", info, "describe a model")

    summary = "write a model as a C header or an ONNX file"
    parser = _add_command(subparsers, "export", export, summary)
    add = parser.add_argument
    add("-o", "--output", metavar="OUT", required=True, help="a name that ends in .h or .onnx")
    reals = ["auto", "float", "double", "int"]
    add("--real", choices=reals, default="auto", help="the inputs' type")
    add("--name", help="C: the prefix of every name in the header (default: model)")
    _add_interval(parser, "C: add a Regressor's intervals")
    add("--jacobian", action="store_true", help="C: add the derivatives by the inputs")
    add("--self-test", action="store_true", help="C: add a function that checks a chip's results")


def _add_command(
    subparsers: Any, name: str, run: Callable[[argparse.Namespace], None], summary: str
) -> Any:
    description = f"{summary[0].upper()}{summary[1:]}."
    parser = subparsers.add_parser(name, help=summary, description=description)
    parser.add_argument("model", metavar="MODEL", help="a saved model")
    parser.set_defaults(run=run)
    return parser


def _add_interval(parser: argparse.ArgumentParser, purpose: str) -> None:
    help = f"{purpose} (default: 0.9)"
    parser.add_argument(
        "--interval", type=float, nargs="?", const=0.9, metavar="COVERAGE", help=help
    )


def evaluate(arguments: argparse.Namespace) -> None:
    """Print a model's score on labelled files, and the importance of each column."""
    from . import report
    from .scoring import FileScore
    from .training_data import ScoringData

    model = load(arguments.model)
    if not hasattr(model, "snapshot"):
        raise ValueError(
            f"{arguments.model} holds a {type(model).__name__}, which does not know its target. "
            "evaluate takes a Classifier or a Regressor."
        )
    data = ScoringData(arguments, arguments.files, model.snapshot(), arguments.weight)
    score = FileScore(model.snapshot(), data)
    importances = score.importances(seed=0)
    if arguments.json:
        facts = report.score_facts(data, score.scored)
        facts["importances"] = importances
        print(json.dumps(facts))
    else:
        print(report.describe_rows(data))
        print(report.describe_score(score.scored))
        print(report.describe_importances(importances))


def explain(arguments: argparse.Namespace) -> None:
    """Write the page that explains a model on some files."""
    from .explaining import explain_files

    if not arguments.output.lower().endswith((".html", ".htm")):
        raise ValueError(f"-o needs a name that ends in .html, not {arguments.output}.")
    check_outputs([arguments.output], inputs=[arguments.model, *arguments.files])
    explanation, lines = explain_files(load(arguments.model), arguments)
    print(lines, flush=True)
    explanation.save(arguments.output)
    print(f"Wrote {arguments.output}.")


def predict(arguments: argparse.Namespace) -> None:
    """Write a prediction for each row of the files, and print notes on standard error."""
    from .output import open_writer
    from .prediction import predict_files

    inputs = [arguments.model, *arguments.files, *arguments.background]
    check_outputs([arguments.output], inputs=inputs)
    model = load(arguments.model)
    with open_writer(arguments.output) as writer:
        notes = predict_files(model, arguments, writer)
    sys.stdout.flush()
    for note in notes:
        print(note, file=sys.stderr)


def info(arguments: argparse.Namespace) -> None:
    """Print a description of a model."""
    model = load(arguments.model)
    if hasattr(model, "summary"):
        for line in model.summary().split("\n"):
            print(printable(line))
    else:
        print(repr(model))
        print(f"{len(model.parameters):,} parameters")


def export(arguments: argparse.Namespace) -> None:
    """Write a model as a C header or an ONNX file, by the ending of the output's name."""
    ending = os.path.splitext(arguments.output)[1].lower()
    if ending not in (".h", ".hpp", ".onnx"):
        raise ValueError(f"-o needs a name that ends in .h or .onnx, not {arguments.output}.")
    has_c_flags = arguments.name or arguments.jacobian or arguments.self_test or arguments.interval
    if ending == ".onnx" and has_c_flags:
        raise ValueError("--name, --interval, --jacobian and --self-test are for a C header.")
    check_outputs([arguments.output], inputs=[arguments.model])
    model = load(arguments.model)
    if ending == ".onnx":
        from ..export.onnx.model import export_onnx

        export_onnx(model, arguments.output, real=arguments.real)
    else:
        from ..export.c.header import export_c

        export_c(
            model,
            arguments.output,
            name=arguments.name or "model",
            real=arguments.real,
            jacobian=arguments.jacobian,
            self_test=arguments.self_test,
            interval=arguments.interval,
        )
    print(f"Wrote {arguments.output}.")
