"""`tinynn train`: from a CSV file to a saved model and an honest score."""

import argparse
import json
import os
import re
from functools import partial
from typing import Any

from ..files import atomic_write
from ..storage.models import save
from .paths import check_outputs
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
    networks = "how many networks to average (default: several, as one unless --layers is given)"
    add("--networks", type=_count(1), metavar="N", help=networks)
    add("--activation", choices=["relu", "silu", "tanh", "sigmoid"], help="of the hidden layers")
    add("--solver", choices=["adam", "lm"], help="lm is closer on a smooth function, noisy or not")
    add("--loss", metavar="NAME", help="of a regression, such as mae, poisson or log")
    add("--steps", type=_count(1), metavar="N", help="updates for each network")
    add("--effort", type=float, metavar="X", help="fit about X times as long (default: 1)")
    add("--max-bytes", type=_count(1), metavar="N", help="the most for the exported constants")
    add("--precision", choices=["float32", "int8"], help="int8 predicts in integers, for a chip")
    add("--balanced", action="store_true", help="weigh rare classes as much as common ones")
    add(
        "--split",
        choices=["auto", "random", "time", "groups"],
        help="which rows judge the model (default: the latest if there is a time column, whole "
        "groups with --group, else at random)",
    )
    add("--group", metavar="COLUMN", help="keep rows of one value, such as a subject, together")
    add("--weight", metavar="COLUMN", help="how much each row counts")
    add_list(parser, "--test", "FILE", "score the saved model on these rows")
    add("--seed", type=_count(0), default=0, metavar="N", help="(default: 0)")
    add("--threads", type=_count(1), metavar="N", help="for training (default: all cores)")
    folds = "score by N fresh fits, each without some rows; 1 holds out a fifth, 0 gives no score"
    add("--folds", type=_count(0), metavar="N", help=folds)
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
    from . import report
    from .fitting import Trainer
    from .scoring import FileScore
    from .training_data import CLASSIFICATION, ScoringData, TrainingData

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
    check_outputs([arguments.output, picture], arguments.files + arguments.test)
    if picture:
        from .picture import check_picture, draw

        form = check_picture(picture)

    if arguments.test and arguments.folds is not None:
        raise ValueError("--test and --folds are two ways to get the score. Choose one.")
    for path in set(arguments.test) - {"-"}:
        os.stat(path)  # a missing file fails now, and not after training
    data = TrainingData(arguments)
    settings = _settings(arguments, classes=data.task == CLASSIFICATION)
    say: Any = (lambda _: None) if arguments.json else partial(print, flush=True)
    say(report.what_was_read(data))
    trainer = Trainer(data, settings)
    model, fitted = trainer.model, trainer.model.snapshot()
    say(report.the_model(model))
    tested = ScoringData(arguments, arguments.test, fitted) if arguments.test else None
    scored = FileScore(fitted, tested).scored if tested else trainer.score(arguments.folds)
    drawn = draw(model, scored and scored.evaluation, form) if picture else b""
    save(model, arguments.output)
    if picture:
        with atomic_write(picture) as file:
            file.write(drawn)
    if arguments.json:
        facts = report.training_facts(data, model, scored)
        facts["notes"] += tested.sheet.rows.all_notes() if tested else []
        print(json.dumps(facts | {"model": arguments.output, "plot": picture}))
    if tested:
        say("\n" + report.rows_read(tested))
    why = "none was asked for" if arguments.folds == 0 else "too few rows to hold any out"
    say(report.the_score(scored) if scored else f"\nNo score: {why}.")
    if not fitted.result.beats_constant:
        say("\nThe model is no better than a constant.")
    share = "all " * (model.n_rows_ == len(data.sheet))
    say(f"\nSaved {arguments.output}, fitted to {share}{model.n_rows_:,} rows.")
    if picture:
        say(f"Drew {picture}.")


def _settings(arguments: argparse.Namespace, classes: bool) -> dict[str, Any]:
    """The estimator's parameters that flags have set."""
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
        "random_state": arguments.seed,
        "n_jobs": arguments.threads,
    }
    return {name: value for name, value in settings.items() if value is not None}
