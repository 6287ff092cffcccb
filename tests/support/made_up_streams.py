"""Made-up logs of sensors, and quick models of them."""

from functools import cache

import numpy as np

import tinynn as tn

WINDOW = 32
PITCHES = {"hum": 0.3, "buzz": 1.0, "whine": 2.4}  # radians a sample
QUICK = {"hidden_layer_sizes": (8,), "n_networks": 1, "steps": 300}


def recordings(count=12, length=200, seed=0):
    """Return (X, y) for recordings of each class in turn. No single sample tells its class."""
    generator = np.random.default_rng(seed)
    y = np.resize(list(PITCHES), count).repeat(length)
    pitch = np.array([PITCHES[label] for label in y])
    size = generator.uniform(100, 300, count).repeat(length)
    noise = generator.normal(0, 20, (2, len(y)))
    X = {"shake": 512 + size * np.sin(pitch.cumsum()) + noise[0], "hiss": 5 * noise[1]}
    return {name: np.rint(values) for name, values in X.items()}, y


@cache
def fitted(**settings):
    return tn.Classifier(**{"window": WINDOW} | QUICK | settings).fit(*recordings())
