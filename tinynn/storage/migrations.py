"""Brings the content of older model files up to the present format."""

from typing import Any


def from_version_1(kind: str, model: dict[str, Any]) -> None:
    """Add what version 2 stores, with the values that keep the model's predictions."""
