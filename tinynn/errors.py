"""What training raises and warns of. Bad input is a plain ValueError or TypeError."""

import os
import sys
import warnings


class DivergenceError(ArithmeticError):
    """Training overflowed. The model keeps its last parameters that gave a finite loss."""


class TrainingWarning(UserWarning):
    """Training ran, but its result is probably not what was wanted."""


def warn(message: str, category: type[Warning] = TrainingWarning) -> None:
    """Warn at the line of the caller's own code, however deep in tinynn this is."""
    package = os.path.dirname(__file__) + os.sep
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)
