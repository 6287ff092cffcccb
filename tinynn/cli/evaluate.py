"""`tinynn evaluate`: a saved model's score on labelled rows, and the columns that it relies on."""

import argparse
from typing import Any

from .reading import add_files, add_reading_flags


def add_commands(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "evaluate",
        help="score a model on labelled rows, and rank its columns",
        description="Score a model on a table that has its target, and rank the columns by how "
        "much shuffling each one costs.",
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved Classifier or Regressor")
    add_files(parser)
    add("--weight", metavar="COLUMN", help="how much each row counts")
    add("--json", action="store_true", help="print the report as one JSON object")
    add_reading_flags(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    import json

    from ..estimators.estimators import Classifier, Regressor
    from ..storage.models import load
    from . import report
    from .scoring import Trial
    from .training_data import read_labelled

    model, weight = load(arguments.model), arguments.weight
    if not isinstance(model, Classifier | Regressor):
        raise ValueError(
            f"{arguments.model} holds a {type(model).__name__}, which does not know its target. "
            "evaluate takes a Classifier or a Regressor."
        )
    rows = read_labelled(arguments, arguments.files, model, [weight] if weight else [])
    trial = Trial(model.snapshot(), rows, weight)
    importances = trial.importances(seed=0)
    if arguments.json:
        facts = {"rows": len(rows.y), "rows_without_target": rows.rows_without_target}
        more = {"importances": importances, "notes": rows.notes}
        print(json.dumps(facts | report.score_as_plain_data(trial.scored) | more))
    else:
        print(report.rows_read(rows), report.the_score(trial.scored), sep="\n")
        print(report.the_importances(importances))
