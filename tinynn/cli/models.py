"""`tinynn predict`, `info` and `export`: what is done with a saved model."""

import argparse
import os
import sys
from contextlib import nullcontext
from typing import Any

from .reading import add_files, add_list, add_reading_flags, as_files, reading_options


def add_commands(subparsers: Any) -> None:
    def command(name: str, run: Any, summary: str) -> Any:
        description = summary[0].upper() + summary[1:] + "."
        parser = subparsers.add_parser(name, help=summary, description=description)
        parser.add_argument("model", metavar="MODEL", help="a saved model")
        parser.set_defaults(run=run)
        return parser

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
    add(
        "--real",
        choices=["auto", "float", "double", "int"],
        default="auto",
        help="the inputs' type",
    )
    add("--name", help="C: the prefix of every name in the header (default: model)")
    add("--interval", **interval, help="C: add a Regressor's intervals (default: 0.9)")
    add("--jacobian", action="store_true", help="C: add the derivatives by the inputs")
    add(
        "--self-test",
        action="store_true",
        help="C: add a function that checks the target's results",
    )


def predict(arguments: argparse.Namespace) -> None:
    from ..files import atomic_write
    from ..storage.models import load
    from .paths import check_outputs
    from .prediction import predict_files
    from .report import counted

    check_outputs([arguments.output], [arguments.model, *arguments.files])
    model = load(arguments.model)
    to_file = arguments.output != "-"
    files, options = as_files(arguments.files), reading_options(arguments)
    with atomic_write(arguments.output) if to_file else nullcontext(sys.stdout.buffer) as out:
        tally = predict_files(
            model, files, options, out, arguments.probabilities, arguments.interval, arguments.keep
        )
    sys.stdout.flush()
    summary = f"Predicted {counted(tally.rows, 'row')}"
    if tally.outside is not None:
        summary += f", {tally.outside:,} outside the training range"
    if tally.outside:
        worst = (+tally.outside_by_column).most_common()
        parts = [f"{count:,} in {name!r}" for name, count in worst[:5]] + ["..."] * (len(worst) > 5)
        summary += f" ({', '.join(parts)})"
    print(*tally.notes, summary + ".", sep="\n", file=sys.stderr)


def info(arguments: argparse.Namespace) -> None:
    from ..storage.models import load
    from .report import printable

    model: Any = load(arguments.model)
    if hasattr(model, "summary"):
        print(*map(printable, model.summary().split("\n")), sep="\n")
    else:
        print(f"{model!r}\n{len(model.parameters):,} parameters")


def export(arguments: argparse.Namespace) -> None:
    from ..storage.models import load
    from .paths import check_outputs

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

        export_c(
            model,
            arguments.output,
            name=arguments.name or "model",
            jacobian=arguments.jacobian,
            self_test=arguments.self_test,
            interval=arguments.interval,
            real=arguments.real,
        )
    print(f"Wrote {arguments.output}.")
