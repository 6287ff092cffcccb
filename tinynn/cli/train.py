"""`tinynn train`: from a CSV file to a saved model and an honest score."""

import argparse
import re
import sys
from typing import Any

from .reading import add_files, add_list, add_reading_flags


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "train",
        help="fit a model to a table",
        description="Fit a model to a table, score it on rows kept from it, and save it.",
    )
    add = parser.add_argument
    add_files(parser)
    add("-o", "--output", metavar="MODEL", required=True, help="where to save the model")
    add_list(parser, "--target", "COLUMN", "what to predict (default: the last column)")
    add("--task", choices=["classification", "regression"], help="(default: from the target)")
    add_list(parser, "--drop", "COLUMN", "leave these columns out")
    add_list(parser, "--categorical", "COLUMN", "treat these columns' values as categories")
    add("--layers", type=_layers, metavar="SIZES", help="hidden layers, as 16,16 or none")
    add(
        "--networks",
        type=_count(1),
        metavar="N",
        help="how many networks to average (default: 5 or 10, usually distilled into one unless "
        "--layers is given)",
    )
    add("--activation", choices=["relu", "silu", "tanh", "sigmoid"], help="of the hidden layers")
    add("--solver", choices=["adam", "lm"], help="lm suits a smooth function with no noise")
    add("--steps", type=_count(1), metavar="N", help="updates for each network")
    add("--balanced", action="store_true", help="weigh rare classes as much as common ones")
    add("--seed", type=_count(0), default=0, metavar="N", help="(default: 0)")
    add("--threads", type=_count(1), metavar="N", help="for training (default: all cores)")
    add(
        "--folds",
        type=_count(0),
        metavar="N",
        help="score by N-fold cross-validation; 1 holds out a fifth of the rows, 0 gives no score",
    )
    add("--plot", nargs="?", const="", metavar="PICTURE", help="(default: MODEL's name, as .png)")
    add("--json", action="store_true", help="print the report as one JSON object")
    add_reading_flags(parser)
    parser.set_defaults(run=run)


def _count(least: int) -> Any:
    def count(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return count


def _layers(text: str) -> tuple[int, ...]:
    if text.lower() in ("none", "0", ""):
        return ()
    if not re.fullmatch(r"[1-9]\d*([-,x ]\s*[1-9]\d*)*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of sizes such as 16,16")
    return tuple(map(int, re.findall(r"\d+", text)))


def run(arguments: argparse.Namespace) -> None:
    import json
    import os

    from ..files import atomic_write
    from ..storage.models import save
    from . import report
    from .fitting import evaluate, fit
    from .paths import check_outputs
    from .training_data import read_problem

    picture = arguments.plot
    if picture == "":
        picture = os.path.splitext(arguments.output)[0] + ".png"
    if arguments.output == "-" or arguments.output.lower().endswith((".csv", ".tsv")):
        raise ValueError(
            f"-o names the model file to write, such as model.tnn, not {arguments.output}."
        )
    if arguments.output.lower().endswith((".h", ".hpp", ".c", ".onnx")):
        raise ValueError(
            "-o names the model file to write, such as model.tnn. `tinynn export` then makes a C "
            "header or an ONNX file of it."
        )
    check_outputs([arguments.output, picture], arguments.files)
    if picture:
        from .picture import check_picture, draw

        form = check_picture(picture)

    problem = read_problem(arguments)
    settings = _settings(arguments, classes=problem.classes is not None)
    if not arguments.json:
        print(report.what_was_read(problem), flush=True)
    model = fit(problem, settings)
    if not arguments.json:
        print(report.the_model(model), flush=True)
    evaluation = evaluate(problem, model, settings, arguments.folds)

    drawn = draw(model, evaluation, form) if picture else b""
    save(model, arguments.output)
    if picture:
        with atomic_write(picture) as file:
            file.write(drawn)
    if arguments.json:
        facts = report.as_plain_data(problem, model, evaluation)
        json.dump(facts | {"model": arguments.output, "plot": picture}, sys.stdout)
        print()
    else:
        print(report.the_score(problem, evaluation, skipped=arguments.folds == 0))
        print(f"\nSaved {arguments.output}, fitted to all {problem.rows:,} rows.")
        if picture:
            print(f"Drew {picture}.")


def _settings(arguments: argparse.Namespace, classes: bool) -> dict[str, Any]:
    """The estimator's parameters that flags have set."""
    if arguments.balanced and not classes:
        raise ValueError("--balanced is for classification, and this task is regression.")
    if arguments.solver == "lm" and classes:
        raise ValueError("--solver lm is for regression, and this task is classification.")
    settings = {
        "hidden_layer_sizes": arguments.layers,
        "n_networks": arguments.networks,
        "activation": arguments.activation,
        "solver": arguments.solver,
        "steps": arguments.steps,
        "class_weight": "balanced" if arguments.balanced else None,
        "random_state": arguments.seed,
        "n_jobs": arguments.threads,
    }
    return {name: value for name, value in settings.items() if value is not None}
