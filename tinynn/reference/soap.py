"""SOAP: Adam, in coordinates that follow the directions in which a layer's slopes vary most."""

import math

from .inputs import Matrix, Vector
from .neuron import weighted_sum


class Side:
    """Rotates vectors, taking their covariance's leading eigenvectors to the first axes."""

    def __init__(self, size: int) -> None:
        self.size, self.rank = size, min((size + 2) // 4, 8)
        self.mirrors: Matrix = []  # the rotation is a reflection in each
        self.powers = [[0.0] * size for _ in range(self.rank)]

    def rotate(self, x: Vector, back: bool = False) -> Vector:
        for normal in reversed(self.mirrors) if back else self.mirrors:
            along = weighted_sum(normal, 0.0, x)
            x = [value - along * n for value, n in zip(x, normal)]
        return x

    def sample(self, rotated: Matrix) -> None:
        """Add the covariance of these vectors, times each eigenvector."""
        for x in rotated:
            self.powers = [[p + a * b for p, b in zip(z, x)] for z, a in zip(self.powers, x)]

    def refresh(self) -> None:
        """One power iteration: the new rotation is that of the powers' QR decomposition."""
        powers = [self.rotate(z, back=True) for z in self.powers]
        floor = 1e-30 + 1e-2 * sum(z[0] for z in self.powers[:1]) / self.size
        self.mirrors, self.powers = [], [[0.0] * self.size for _ in powers]
        for j, power in enumerate(powers):
            z = [value + floor for value in self.rotate(power)[j:]]
            z[0] += math.copysign(math.hypot(*z), z[0])
            scale = math.sqrt(2) / math.hypot(*z)
            self.mirrors.append([0.0] * j + [value * scale for value in z])


class Rotation:
    """Rotates the rows and the columns of one layer's slopes, which come as a flat matrix."""

    def __init__(self, inputs: int, outputs: int) -> None:
        self.left, self.right = Side(inputs + 1), Side(outputs)
        self.count = (inputs + 1) * outputs

    def rotate(self, flat: Vector, back: bool = False) -> Vector:
        rows = [self.right.rotate(row, back) for row in self._rows(flat)]
        columns = [self.left.rotate(list(column), back) for column in zip(*rows)]
        return [value for row in zip(*columns) for value in row]

    def sample(self, rotated: Vector) -> None:
        self.right.sample(self._rows(rotated))
        self.left.sample([list(column) for column in zip(*self._rows(rotated))])

    def refresh(self, rotated: Vector) -> Vector:
        """Move on to new coordinates, and give `rotated` in them."""
        flat = self.rotate(rotated, back=True)
        self.left.refresh()
        self.right.refresh()
        return self.rotate(flat)

    def _rows(self, flat: Vector) -> Matrix:
        return [flat[at : at + self.right.size] for at in range(0, self.count, self.right.size)]
