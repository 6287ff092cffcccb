"""`tinynn evaluate`, `predict`, `info` and `export`: what is done with a saved model."""

import argparse
import json
import os
import sys
from contextlib import nullcontext
from typing import Any

from ..files import atomic_write
from ..reporting import printable
from ..storage.models import load
from .paths import check_outputs
from .reading import add_files, add_list, add_reading_flags


def add_commands(subparsers: Any) -> None:
    def command(name: str, run: Any, summary: str) -> Any:
        description = summary[0].upper() + summary[1:] + "."
        parser = subparsers.add_parser(name, help=summary, description=description)
        parser.add_argument("model", metavar="MODEL", help="a saved model")
        parser.set_defaults(run=run)
        return parser

    summary = "score a model on labelled rows, and rank its columns by what shuffling each costs"
    add_files(parser := command("evaluate", evaluate, summary))
    parser.add_argument("--weight", metavar="COLUMN", help="how much each row counts")
    parser.add_argument("--json", action="store_true", help="print the report as one JSON object")
    add_reading_flags(parser)

    parser = command("predict", predict, "predict each row of a table")
    add = parser.add_argument
    add_files(parser)
    add("-o", "--output", metavar="OUT", default="-", help="(default: standard output)")
    add("--probabilities", action="store_true", help="add a column for each class")
    interval = {"type": float, "nargs": "?", "const": 0.9, "metavar": "COVERAGE"}
    add("--interval", **interval, help="add a low and a high end for each target (default: 0.9)")
    add_list(parser, "--keep", "COLUMN", "copy these columns, such as an ID, to the output")
    add_reading_flags(parser)

    command("info", info, "describe a model")

    add = command("export", export, "write a model as a C header or an ONNX file").add_argument
    add("-o", "--output", metavar="OUT", required=True, help="a name that ends in .h or .onnx")
    reals = ["auto", "float", "double", "int"]
    add("--real", choices=reals, default="auto", help="the inputs' type")
    add("--name", help="C: the prefix of every name in the header (default: model)")
    add("--interval", **interval, help="C: add a Regressor's intervals (default: 0.9)")
    add("--jacobian", action="store_true", help="C: add the derivatives by the inputs")
    add("--self-test", action="store_true", help="C: add a function that checks a chip's results")


def evaluate(arguments: argparse.Namespace) -> None:
    from . import report
    from .scoring import FileScore
    from .training_data import ScoringData

    model, weight = load(arguments.model), arguments.weight
    if not hasattr(model, "snapshot"):
        raise ValueError(
            f"{arguments.model} holds a {type(model).__name__}, which does not know its target. "
            "evaluate takes a Classifier or a Regressor."
        )
    data = ScoringData(arguments, arguments.files, model.snapshot(), weight)
    trial = FileScore(model.snapshot(), data)
    importances = trial.importances(seed=0)
    if arguments.json:
        print(json.dumps(report.facts_of(data, trial.scored) | {"importances": importances}))
    else:
        print(report.rows_read(data), report.the_score(trial.scored), sep="\n")
        print(report.the_importances(importances))


def predict(arguments: argparse.Namespace) -> None:
    from .prediction import predict_files

    check_outputs([arguments.output], [arguments.model, *arguments.files])
    model, to_file = load(arguments.model), arguments.output != "-"
    with atomic_write(arguments.output) if to_file else nullcontext(sys.stdout.buffer) as out:
        notes = predict_files(model, arguments, out)
    sys.stdout.flush()
    print(*notes, sep="\n", file=sys.stderr)


def info(arguments: argparse.Namespace) -> None:
    model = load(arguments.model)
    if hasattr(model, "summary"):
        print(*map(printable, model.summary().split("\n")), sep="\n")
    else:
        print(f"{model!r}\n{len(model.parameters):,} parameters")


def export(arguments: argparse.Namespace) -> None:
    suffix = os.path.splitext(arguments.output)[1].lower()
    if suffix not in (".h", ".hpp", ".onnx"):
        raise ValueError(f"-o needs a name that ends in .h or .onnx, not {arguments.output}.")
    for_c = arguments.name or arguments.jacobian or arguments.self_test or arguments.interval
    if suffix == ".onnx" and for_c:
        raise ValueError("--name, --interval, --jacobian and --self-test are for a C header.")
    check_outputs([arguments.output], [arguments.model])
    model = load(arguments.model)
    if suffix == ".onnx":
        from ..export.onnx.model import export_onnx

        export_onnx(model, arguments.output, real=arguments.real)
    else:
        from ..export.c.header import export_c

        extras = {name: getattr(arguments, name) for name in ("jacobian", "self_test", "interval")}
        export_c(model, arguments.output, arguments.name or "model", real=arguments.real, **extras)
    print(f"Wrote {arguments.output}.")
