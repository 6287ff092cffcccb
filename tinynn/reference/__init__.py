"""tinynn again, in plain Python floats and lists: to read, and to test the C against.

Start with neuron.py. layers.py adds layers and backpropagation, network.py trains them, and
optimizers.py has the updates that `Network.fit` makes. Only the standard library is used.
"""

from .generators import park_miller
from .network import Network
from .neuron import Neuron

__all__ = ["Network", "Neuron", "park_miller"]
