"""Writes the section that sets the model's score beside a fixed guess's."""

from xml.etree.ElementTree import Element

import numpy as np

from ...arrays import Array, Floats
from ...estimators.evaluate.evaluation import Evaluation
from ...estimators.tasks.scores import r2
from ..values import rounded
from .context import Context
from .markup import Content, aside, element, name, paragraph, percent, section, table

_MOST_TARGETS = 12


def score_in_short(context: Context, evaluation: Evaluation) -> Element:
    """Return one sentence on how good the model is."""
    if not context.labels:
        model, guess = _typical_errors(evaluation, 0)
        return element(
            "li",
            "Its prediction of ",
            name(context.view.targets[0]),
            " is off by ",
            element("strong", model),
            f" on average. Always guessing the average would be off by {guess}.",
        )
    return element(
        "li",
        "It is right on ",
        element("strong", percent(evaluation.score(evaluation.outputs)[0])),
        " of the rows. Always answering ",
        context.class_name(_commonest(evaluation)),
        f" would be right on {percent(evaluation.score(evaluation.constant)[0])}.",
    )


def score_section(context: Context, evaluation: Evaluation) -> Element:
    rows = _class_rows(evaluation) if context.labels else _number_rows(context, evaluation)
    guess: list[Content] = ["the average"]
    if context.labels:
        guess = [context.class_name(_commonest(evaluation))]
    _, spread = evaluation.score(evaluation.outputs)
    measure = "share of right answers" if context.labels else "share of the variation explained"
    luck = ""
    if points := round(200 * spread, 1):
        luck = f" On other such rows, the {measure} could be {points} points higher or lower."
    held_out = context.view.validation_score
    return section(
        "How good is it?",
        table(["Measure", "The model", "A fixed guess", "What it means"], rows, "tnnt"),
        aside(
            "The fixed guess is always ",
            *guess,
            f".{luck}",
        ),
        paragraph(
            "The model held no rows out of its training, so it has no score of its own."
            if held_out is None
            else f"On rows that were held out of its training, the {measure} was "
            f"{percent(held_out, is_precise=True)}. If it has learned from the rows on this page, "
            "go by that."
        ),
    )


def _number_rows(context: Context, evaluation: Evaluation) -> list[list[Content]]:
    targets = context.view.targets
    rows: list[list[Content]] = []
    for place, target in enumerate(targets[:_MOST_TARGETS]):
        suffix: list[Content] = [" in ", name(target)] if len(targets) > 1 else []
        share = r2(evaluation.targets[:, place], evaluation.outputs[:, place], evaluation.weights)
        errors = _typical_errors(evaluation, place)
        error_means = "How far a prediction is from the truth, on average" if not place else ""
        share_means = "R²: 100% is perfect, and 0% is no help" if not place else ""
        rows.append([element("span", "Typical error", *suffix), *errors, error_means])
        rows.append(
            [
                element("span", "Variation explained", *suffix),
                percent(share, is_precise=True),
                "0%",
                share_means,
            ]
        )
    return rows


def _class_rows(evaluation: Evaluation) -> list[list[Content]]:
    def measures(outputs: Array) -> dict[str, float]:
        return {"accuracy": evaluation.score(outputs)[0], **evaluation.metrics(outputs)}

    model, guess = measures(evaluation.outputs), measures(evaluation.constant)
    wording = {
        "accuracy": ("Right answers", "Accuracy: how often its likeliest class is the true one"),
        "balanced_accuracy": ("Right, class by class", "The same, if all were equally common"),
        "auc": ("Ranking", "AUC: how often it puts a row of each class in the right order"),
    }
    return [
        [title, *(percent(each[key], is_precise=True) for each in (model, guess)), meaning]
        for key, (title, meaning) in wording.items()
        if key in model
    ]


def _commonest(evaluation: Evaluation) -> int:
    return int(np.bincount(evaluation.targets, evaluation.weights).argmax())


def _typical_errors(evaluation: Evaluation, place: int) -> list[str]:
    """Return the mean absolute error of the model and of the fixed guess."""

    def error(outputs: Floats) -> float:
        distances = np.abs(outputs[:, place] - evaluation.targets[:, place])
        return float(np.average(distances, weights=evaluation.weights))

    model, guess = error(evaluation.outputs), error(evaluation.constant)
    return [rounded(model, model), rounded(guess, guess)]
