"""What training raises and warns of. Bad input is a plain ValueError or TypeError."""


class DivergenceError(ArithmeticError):
    """Training overflowed. The model keeps its last parameters that gave a finite loss."""


class TrainingWarning(UserWarning):
    """Training ran, but its result is probably not what was wanted."""
