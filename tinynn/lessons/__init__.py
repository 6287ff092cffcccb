"""Eight short lessons that lead from one weight to data of your own, a demo and a playground.

Every number that they print is computed as they run.
"""

# In order. This file imports nothing, so that the command line can list them at once.
TITLES = {
    "identity": "one weight learns w * x = x",
    "doubling": "the size of a step",
    "gates": "what one neuron can and cannot learn",
    "watering": "a score, the sigmoid, a decision",
    "perceptron": "gates wired by hand",
    "xor": "a hidden layer",
    "backprop": "the same slopes, by the chain rule",
    "own-data": "scaling, eps and overfitting",
}
