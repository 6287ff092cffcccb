"""The picture that `train --plot` writes: how training went, and how the predictions compare."""

import io
import os

from .. import plot
from ..estimators.estimator import Estimator
from ..estimators.result import Evaluation
from ..estimators.tasks.classification import Classification

FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


def check_picture(path: str) -> str:
    """The picture's format. Fails now, and not after training, if it could not be drawn."""
    form = os.path.splitext(path)[1].lower().removeprefix(".")
    if form not in FORMATS:
        raise ValueError(f"--plot needs a name that ends in .png, .svg, .pdf or .jpg, not {path}.")
    plot.offscreen()
    return form


def draw(model: Estimator, evaluation: Evaluation | None, form: str) -> bytes:
    axes = plot.offscreen(2 if evaluation else 1)
    plot.loss(model.histories_[0], axes[0])
    count = len(model.histories_)
    axes[0].set_title("training" + (f" (network 1 of {count})" if count > 1 else ""))
    if evaluation:
        task, outputs = evaluation.task, evaluation.outputs
        compare = plot.confusion if isinstance(task, Classification) else plot.predicted
        compare(task.actual(evaluation.targets), task.predictions(outputs), axes[1])
        axes[1].set_title(f"held-out rows: {task.score_name} {evaluation.score(outputs)[0]:.3f}")
    picture = io.BytesIO()
    axes[0].figure.savefig(picture, format=form)
    return picture.getvalue()
