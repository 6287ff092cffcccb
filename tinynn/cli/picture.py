"""Draws the picture of `train --plot`: how training went, and how the predictions compare."""

import io
import os

from .. import plot
from ..estimators.estimator import Estimator
from ..estimators.evaluate.evaluation import Evaluation
from ..estimators.tasks.classification import Classification

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


def check_picture(path: str) -> str:
    """Return the picture's format, or fail before training if it could not be drawn."""
    form = os.path.splitext(path)[1].lower().removeprefix(".")
    if form not in FORMATS:
        raise ValueError(f"--plot needs a name that ends in .png, .svg, .pdf or .jpg, not {path}.")
    plot.offscreen()  # raises if matplotlib is missing
    return form


def draw(model: Estimator, evaluation: Evaluation | None, form: str) -> bytes:
    """Return the bytes of a picture of the loss curve and, if there is a score, of its rows."""
    axes = plot.offscreen(2 if evaluation else 1)
    plot.loss(model.histories_[0], axes[0])
    count = len(model.histories_)
    axes[0].set_title(f"training (network 1 of {count})" if count > 1 else "training")
    if evaluation:
        task, outputs = evaluation.task, evaluation.outputs
        compare = plot.confusion if isinstance(task, Classification) else plot.predicted
        compare(task.actual(evaluation.targets), task.predictions(outputs), axes[1])
        score, _ = evaluation.score(outputs)
        axes[1].set_title(f"held-out rows: {task.score_name} {score:.3f}")
    picture = io.BytesIO()
    axes[0].figure.savefig(picture, format=form)
    return picture.getvalue()
