"""Brings the stored data of older estimators up to the present format."""

import copy
from typing import Any

import numpy as np

from ...tables.operations import KINDS, Blank, Match
from ...tables.values.zones import UTC

_NEW_IN_VERSION_3: dict[str, Any] = {"forecast": None, "front_end": None}


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Give older data what later versions store, with values that keep its predictions."""
    if "intervals" not in stored:
        stored = _from_version_1(stored)
    stored = _NEW_IN_VERSION_3 | stored
    stored["result"] = {"error_over_last_value": None, "beats_last_value": True} | stored["result"]
    stored["columns"] = list(map(_with_a_zone, stored["columns"]))
    if stored["intervals"] is not None:
        stored["intervals"] = {"time": None, "growth": 0.0} | stored["intervals"]
    return stored


def _with_a_zone(column: dict[str, Any]) -> dict[str, Any]:
    """Version 2 had a flag for the dates that count in UTC."""
    reading = dict(column.get("reading", {}))
    if not reading.pop("utc", False):
        return column
    return column | {"reading": reading | {"zone": UTC}}


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    model = copy.deepcopy(stored)
    scope = "It is of rows held out at random, and from before any distilling."
    if model["result"]["validation_score"] is None:
        scope = "There is no score."
    model["result"].update(validation_spread=None, validation_metrics={}, scope=scope)
    model["result"]["set_aside"], model["intervals"] = [], None
    if "center" in model["target"]:
        neither = [False] * len(model["target"]["names"])
        model["target"].update(loss="mse", logged=neither, floored=neither, cap=0.0)
    model["integers"] = None
    model["float64"] = model["params"]["solver"] == "lm"
    for column in model["columns"]:
        if column["kind"] != "unused":
            _list_operations(column)
            column["reading"] = {"zone": UTC} if column["kind"] == "date" else {}
    return model


def _list_operations(column: dict[str, Any]) -> None:
    """Version 1 had arrays of ramps, or a feature for each category, and then a flag for blanks."""
    if column["kind"] == "category":
        rows = [
            (index, KINDS.index(Match), index, 0, 1) for index in range(len(column["categories"]))
        ]
        roles = ["category"] * len(rows)
    else:
        ramps = zip(*(column[part] for part in ("feature", "low", "high", "slope")), strict=True)
        rows = [(feature, 0, low, high, slope) for feature, low, high, slope in ramps]
        roles = ["smooth"] * len({row[0] for row in rows})
    if column["blank_flag"]:
        rows.append((len(roles), KINDS.index(Blank), 0, 0, 1))
        roles.append("blank")
    column.update(roles=roles, operations=np.array(rows, np.float64))
