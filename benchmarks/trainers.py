"""The contenders in the training benchmarks, each at its best.

Each takes a Task and gives `train(epochs)`, which starts from the task's weights, trains with Adam
on shuffled batches in float32, and returns the layers as (weights, biases) with weights as
(inputs, outputs). Compiling and converting the data happen before, or on the first call.
"""

import copy
import warnings
from dataclasses import dataclass

import numpy as np

import tinynn as tn

RATE, BETA1, BETA2, EPSILON = 1e-3, 0.9, 0.999, 1e-8


@dataclass
class Task:
    network: tn.Network  # a softmax output means class numbers and cross-entropy
    X: np.ndarray
    y: np.ndarray
    batch: int

    @property
    def classifies(self):
        return self.network.activations[-1] == "softmax"

    @property
    def activation(self):
        return self.network.activations[0]

    @property
    def loss(self):
        return "cross_entropy" if self.classifies else "mse"

    def network_with(self, layers):
        network = copy.copy(self.network)
        network.weights = [np.asarray(weights).T for weights, _ in layers]
        network.biases = [np.asarray(biases) for _, biases in layers]
        return network

    def batches(self, epochs):
        random, rows = np.random.default_rng(0), len(self.X)
        orders = [random.permutation(rows)[: rows - rows % self.batch] for _ in range(epochs)]
        return np.concatenate(orders).reshape(-1, self.batch)


def layers_of(network):
    return [(w.T.copy(), b.copy()) for w, b in zip(network.weights, network.biases, strict=True)]


def tinynn(task, threads=1):
    def train(epochs):
        network = copy.copy(task.network)
        network.fit(
            task.X, task.y, epochs, task.batch, RATE, "adam", task.loss, threads, warn=False
        )
        return layers_of(network)

    return train


def jax(task):
    import jax
    import jax.numpy as jnp

    activate = getattr(jax.nn, task.activation)

    def loss(layers, x, y):
        for weights, biases in layers[:-1]:
            x = activate(x @ weights + biases)
        out = x @ layers[-1][0] + layers[-1][1]
        if task.classifies:
            return -jnp.take_along_axis(jax.nn.log_softmax(out), y[:, None], 1).mean()
        return ((out - y) ** 2).mean()

    @jax.jit
    def loop(layers, X, y, batches):
        def step(state, rows):
            layers, means, squares, t = state
            slopes = jax.grad(loss)(layers, X[rows], y[rows])
            means = jax.tree.map(lambda m, g: BETA1 * m + (1 - BETA1) * g, means, slopes)
            squares = jax.tree.map(lambda v, g: BETA2 * v + (1 - BETA2) * g * g, squares, slopes)
            rate = RATE * jnp.sqrt(1 - BETA2**t) / (1 - BETA1**t)
            layers = jax.tree.map(
                lambda p, m, v: p - rate * m / (jnp.sqrt(v) + EPSILON), layers, means, squares
            )
            return (layers, means, squares, t + 1), None

        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.scan(step, (layers, zeros, zeros, jnp.float32(1)), batches)[0][0]

    start = jax.tree.map(jnp.asarray, layers_of(task.network))
    X, y = jnp.asarray(task.X), jnp.asarray(task.y.astype(np.int32) if task.classifies else task.y)
    orders = {}  # shuffled once, outside the timing: jax.random.permutation is slow on a CPU

    def train(epochs):
        if epochs not in orders:
            orders[epochs] = jnp.asarray(task.batches(epochs))
        return jax.block_until_ready(loop(start, X, y, orders[epochs]))

    return train


def torch_model(network):
    import torch

    kinds = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh, "sigmoid": torch.nn.Sigmoid}
    modules = []
    for weights, biases in zip(network.weights, network.biases, strict=True):
        linear = torch.nn.Linear(*weights.T.shape)
        linear.weight.data, linear.bias.data = torch.tensor(weights.copy()), torch.tensor(biases)
        modules += [linear, kinds[network.activations[0]]()]
    return torch.nn.Sequential(*modules[:-1])


def pytorch(task):
    import torch

    torch.set_flush_denormal(True)
    X, y = torch.from_numpy(task.X), torch.from_numpy(task.y)
    y = y.long() if task.classifies else y
    loss = torch.nn.functional.cross_entropy if task.classifies else torch.nn.functional.mse_loss

    def train(epochs):
        model = torch_model(task.network)
        optimizer = torch.optim.Adam(model.parameters(), RATE, fused=True)
        for rows in torch.from_numpy(task.batches(epochs)):
            optimizer.zero_grad()
            loss(model(X.index_select(0, rows)), y.index_select(0, rows)).backward()
            optimizer.step()
        return [(m.weight.detach().numpy().T, m.bias.detach().numpy()) for m in model[::2]]

    return train


def scikit_learn(task):
    """It draws its own starting weights."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    kind = MLPClassifier if task.classifies else MLPRegressor
    activation = "logistic" if task.activation == "sigmoid" else task.activation

    def train(epochs):
        model = kind(
            hidden_layer_sizes=task.network.sizes[1:-1], activation=activation, alpha=0,
            batch_size=task.batch, max_iter=epochs, n_iter_no_change=epochs, random_state=0,
        )  # fmt: skip
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            model.fit(task.X, task.y.squeeze())
        return list(zip(model.coefs_, model.intercepts_, strict=True))

    return train


def numpy(task):
    """By hand, for ReLU, with one flat parameter vector so that Adam is a few calls."""

    def views(flat):
        ends = np.cumsum([w.size + b.size for w, b in layers_of(task.network)])
        parts = zip(np.split(flat, ends[:-1]), task.network.sizes[1:], strict=True)
        return [(part[:-n].reshape(-1, n), part[-n:]) for part, n in parts]

    def train(epochs):
        flat = task.network.parameters.copy()
        slope, mean, square = np.zeros((3, len(flat)), np.float32)
        layers, slopes = views(flat), views(slope)
        for t, rows in enumerate(task.batches(epochs), 1):
            values = [task.X.take(rows, 0)]
            for k, (weights, biases) in enumerate(layers, 1):
                sums = values[-1] @ weights
                sums += biases
                values.append(sums if k == len(layers) else np.maximum(sums, 0, out=sums))
            delta = values.pop()
            if task.classifies:
                delta = np.exp(delta - delta.max(1, keepdims=True))
                delta /= delta.sum(1, keepdims=True)
                delta[np.arange(len(rows)), task.y[rows].astype(int)] -= 1
                delta /= len(rows)
            else:
                delta = (delta - task.y.take(rows, 0)) * (2 / delta.size)
            for k in reversed(range(len(layers))):
                np.matmul(values[k].T, delta, out=slopes[k][0])
                delta.sum(0, out=slopes[k][1])
                if k:
                    delta = delta @ layers[k][0].T
                    delta *= values[k] > 0
            mean += (1 - BETA1) * (slope - mean)
            square += (1 - BETA2) * (slope * slope - square)
            flat -= (
                RATE * (1 - BETA2**t) ** 0.5 / (1 - BETA1**t) * mean / (np.sqrt(square) + EPSILON)
            )
        return layers

    return train


PEERS = {"JAX": jax, "NumPy": numpy, "PyTorch": pytorch, "scikit-learn": scikit_learn}
