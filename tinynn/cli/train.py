"""Defines `tinynn train`, which goes from a file to a saved model and an honest score."""

import argparse
import json
import os
import re
from collections.abc import Callable
from typing import Any

from ..files import atomic_write
from ..limits import MAX_WINDOW, MIN_WINDOW
from ..storage.models import save
from .paths import check_outputs
from .reading import add_files, add_list, add_reading_flags


def add_commands(subparsers: Any) -> None:
    """Add the command and its flags."""
    parser = subparsers.add_parser(
        "train",
        help="fit a model to a table",
        description="Fit a model to a table, score it on rows kept from it, and save it.",
    )
    add = parser.add_argument
    add_files(parser)
    add("-o", "--output", metavar="MODEL", required=True, help="where to save the model")
    add_list(parser, "--target", "COLUMN", "what to predict (default: the last column)")
    add("--label-by-file", action="store_true", help="predict each file's name, as punch.csv")
    window = "the rows are a sensor's samples, in order: give one answer for each N of them"
    add("--window", type=at_least(1), metavar="N", help=window)
    add("--task", choices=["classification", "regression"], help="(default: from the target)")
    add_list(parser, "--drop", "COLUMN", "leave these columns out")
    add_list(parser, "--categorical", "COLUMN", "treat these columns' values as categories")
    add("--layers", type=_layers, metavar="SIZES", help="hidden layers, as 16,16 or none")
    networks = "how many networks to average (default: several, as one unless --layers is given)"
    add("--networks", type=at_least(1), metavar="N", help=networks)
    add("--activation", choices=["relu", "silu", "tanh", "sigmoid"], help="of the hidden layers")
    add("--solver", choices=["adam", "lm"], help="lm is closer on a smooth function, noisy or not")
    add("--loss", metavar="NAME", help="of a regression, such as mae, poisson or log")
    add("--steps", type=at_least(1), metavar="N", help="updates for each network")
    add("--effort", type=float, metavar="X", help="fit about X times as long (default: 1)")
    add("--max-bytes", type=at_least(1), metavar="N", help="the most for the exported constants")
    add("--precision", choices=["float32", "int8"], help="int8 predicts in integers, for a chip")
    add("--balanced", action="store_true", help="weigh rare classes as much as common ones")
    add(
        "--split",
        choices=["auto", "random", "time", "groups"],
        help="which rows are held out (default: the latest if there is a time column, whole "
        "groups with --group, else at random)",
    )
    add("--time", metavar="COLUMN", help="when each row was recorded, or none (default: found)")
    add("--group", metavar="COLUMN", help="keep rows of one value, such as a subject, together")
    add("--weight", metavar="COLUMN", help="how much each row counts")
    add_list(parser, "--test", "FILE", "score the saved model on these rows")
    add("--seed", type=at_least(0), default=0, metavar="N", help="(default: 0)")
    add("--threads", type=at_least(1), metavar="N", help="for training (default: all cores)")
    folds = "score by N fresh fits, each without some rows; 1 holds out a fifth, 0 gives no score"
    add("--folds", type=at_least(0), metavar="N", help=folds)
    add("--plot", nargs="?", const="", metavar="PICTURE", help="(default: MODEL's name, as .png)")
    add("--json", action="store_true", help="print the report as one JSON object")
    add_reading_flags(parser)
    parser.set_defaults(run=run)


def at_least(least: int) -> Callable[[str], int]:
    """Return a parser of whole numbers that are `least` or more."""

    def count(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return count


def _layers(text: str) -> tuple[int, ...]:
    """Parse the sizes of the hidden layers, such as 16,16."""
    if text.lower() in ("none", "0", ""):
        return ()
    if not re.fullmatch(r"[1-9]\d*([-,x ]\s*[1-9]\d*)*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of sizes such as 16,16")
    return tuple(int(size) for size in re.findall(r"\d+", text))


def run(arguments: argparse.Namespace) -> None:
    """Read the files, fit a model, score it, save it, and report on each step."""
    # These imports wait until now, so that the other commands start sooner.
    from . import report
    from .fitting import Trainer
    from .scoring import FileScore
    from .training_data import CLASSIFICATION, ScoringData, TrainingData

    def say(text: str) -> None:
        if not arguments.json:
            print(text, flush=True)

    picture = arguments.plot
    if picture == "":
        picture = os.path.splitext(arguments.output)[0] + ".png"
    _check_arguments(arguments, picture)
    if picture:
        from .picture import check_picture, draw

        picture_format = check_picture(picture)

    data = TrainingData(arguments)
    settings = _settings(arguments, classes=data.task == CLASSIFICATION)
    say(report.describe_data(data))
    trainer = Trainer(data, settings)
    model = trainer.model
    fitted = model.snapshot()
    say(report.describe_model(model))

    test_data = ScoringData(arguments, arguments.test, fitted) if arguments.test else None
    scored = FileScore(fitted, test_data).scored if test_data else trainer.score(arguments.folds)
    evaluation = scored.evaluation if scored else None
    # The picture is drawn before anything is saved, so that a failure leaves no file changed.
    drawn = draw(model, evaluation, picture_format) if picture else b""
    save(model, arguments.output)
    if picture:
        with atomic_write(picture) as file:
            file.write(drawn)

    if arguments.json:
        facts = report.training_facts(data, model, scored)
        if test_data:
            facts["notes"] += test_data.sheet.origin.all_notes()
        print(json.dumps(facts | {"model": arguments.output, "plot": picture}))
    if test_data:
        say("\n" + report.describe_rows(test_data))
    if scored:
        say(report.describe_score(scored))
    elif arguments.folds == 0:
        say("\nNo score: none was asked for.")
    else:
        few = "recordings" if arguments.window else "rows"
        say(f"\nNo score: too few {few} to hold any out.")
    if not fitted.result.beats_constant:
        say("\nThe model is no better than a constant.")
    elif fitted.result.error_over_last_value and evaluation and evaluation.last_values is None:
        say(f"\nOn the training file's own latest rows:\n{fitted.result.against_last_value()}")
    elif not fitted.result.beats_last_value:
        say("\n" + fitted.result.against_last_value())
    if trainer.looks_like_a_stream:
        say("\nIf the rows are a sensor's samples, --window may do much better.")
    every = "all " if model.n_rows_ == len(data.sheet) else ""
    say(f"\nSaved {arguments.output}, fitted to {every}{fitted.describe_rows()}.")
    if picture:
        say(f"Drew {picture}.")


def _check_arguments(arguments: argparse.Namespace, picture: str | None) -> None:
    """Refuse now what would otherwise fail only after training."""
    output = arguments.output
    if output == "-" or output.lower().endswith((".csv", ".tsv", ".xlsx", ".parquet")):
        raise ValueError(f"-o names the model file to write, such as model.tnn, not {output}.")
    if output.lower().endswith((".h", ".hpp", ".c", ".onnx")):
        raise ValueError(
            "-o names the model file to write, such as model.tnn. `tinynn export` then makes a C "
            "header or an ONNX file of it."
        )
    check_outputs([output, picture], inputs=arguments.files + arguments.test)
    if arguments.label_by_file and arguments.target:
        raise ValueError("--label-by-file and --target are two ways to give a target. Choose one.")
    if arguments.window is not None and not MIN_WINDOW <= arguments.window <= MAX_WINDOW:
        raise ValueError(
            f"--window must be from {MIN_WINDOW} to {MAX_WINDOW:,} samples, not {arguments.window}."
        )
    if arguments.test and arguments.folds is not None:
        raise ValueError("--test and --folds are two ways to get the score. Choose one.")
    for path in arguments.test:
        if path != "-":
            os.stat(path)  # raises if the file is missing


def _settings(arguments: argparse.Namespace, classes: bool) -> dict[str, Any]:
    """Return the estimator's parameters that the flags have set."""
    if arguments.balanced and not classes:
        raise ValueError("--balanced is for classification, and this task is regression.")
    if arguments.solver == "lm" and classes:
        raise ValueError("--solver lm is for regression, and this task is classification.")
    if arguments.loss and classes:
        raise ValueError("--loss is for regression. For counts, pass --task regression too.")
    settings = {
        "hidden_layer_sizes": arguments.layers,
        "n_networks": arguments.networks,
        "activation": arguments.activation,
        "solver": arguments.solver,
        "loss": arguments.loss,
        "steps": arguments.steps,
        "effort": arguments.effort,
        "max_bytes": arguments.max_bytes,
        "precision": arguments.precision,
        "class_weight": "balanced" if arguments.balanced else None,
        "split": arguments.split,
        "window": arguments.window,
        "random_state": arguments.seed,
        "n_jobs": arguments.threads,
    }
    return {name: value for name, value in settings.items() if value is not None}
