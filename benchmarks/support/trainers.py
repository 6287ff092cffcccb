"""The contenders in the training benchmarks, each at its best.

Each takes a Task and gives `train(epochs, rate)`. That trains with Adam and a cosine schedule on
shuffled batches, and returns the layers as (weights, biases), with weights as (inputs, outputs).
A `precision` is that of the products' factors; parameters are always float32. tinynn starts from
its default weights, and the peers from Glorot's. Compiling and converting the data happen before,
or on the first call.
"""

import copy
import time
import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

import numpy as np

import tinynn as tn

BETA1, BETA2, EPSILON, WARMUP = 0.9, 0.999, 1e-8, 0.05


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

    def glorot(self):
        random = np.random.default_rng(self.network.seed)
        return [
            (np.float32(random.uniform(-1, 1, (m, n)) * (6 / (m + n)) ** 0.5), np.zeros(n, "f"))
            for m, n in pairwise(self.network.sizes)
        ]

    def steps(self, epochs):
        return epochs * (len(self.X) // self.batch)

    def schedule(self, epochs):
        """Each step's share of the rate, as in `Network.fit`."""
        rising = int(WARMUP * self.steps(epochs))
        angles = np.linspace(0, np.pi, self.steps(epochs) - rising, endpoint=False)
        return np.float32([*np.arange(1, rising + 1) / max(rising, 1), *(1 + np.cos(angles)) / 2])

    def batches(self, epochs):
        random, rows = np.random.default_rng(self.network.seed), len(self.X)
        orders = [random.permutation(rows)[: rows - rows % self.batch] for _ in range(epochs)]
        return np.concatenate(orders).reshape(-1, self.batch)


def layers_of(network):
    return [(w.T.copy(), b.copy()) for w, b in zip(network.weights, network.biases, strict=True)]


def cpu_seconds(train, epochs, rate):
    """The best of a few warm runs."""
    times = []
    while len(times) < 2 or (len(times) < 7 and sum(times) < 0.5):
        start = time.process_time()
        train(epochs, rate)
        times.append(time.process_time() - start)
    return min(times)


def fewest_epochs(train, good_enough, rates, most):
    """(epochs, rate) of the shortest run that is good enough, to within 10%, or None.

    Every run starts afresh, with a schedule of its own length.
    """

    def rate_for(epochs):
        return next((rate for rate in rates if good_enough(train(epochs, rate))), None)

    failed, found, epochs = 0, None, most // 2
    while True:
        if rate := rate_for(epochs):
            found = epochs, rate
        else:
            failed = epochs
        if failed == most or (found and found[0] <= max(failed + 1, 1.1 * failed)):
            return found
        epochs = (failed + found[0]) // 2 if found else most


def tinynn(task, threads=1, optimizer="adam", precision="float32"):
    options = {"schedule": "cosine", "precision": precision, "warn": False}

    def train(epochs, rate):
        network, settings = copy.copy(task.network), (epochs, task.batch, rate, optimizer)
        network.fit(task.X, task.y, *settings, task.loss, threads, **options)
        return layers_of(network)

    return train


def jax(task, precision="float32"):
    import jax
    import jax.numpy as jnp

    activate = getattr(jax.nn, task.activation)

    def product(x, weights):
        factors = x.astype(precision), weights.astype(precision)
        return jnp.matmul(*factors, preferred_element_type=jnp.float32)

    def loss(layers, x, y):
        for weights, biases in layers[:-1]:
            x = activate(product(x, weights) + biases)
        out = product(x, layers[-1][0]) + layers[-1][1]
        if task.classifies:
            return -jnp.take_along_axis(jax.nn.log_softmax(out), y[:, None], 1).mean()
        return ((out - y) ** 2).mean()

    @jax.jit
    def loop(layers, X, y, batches, shares, peak_rate):
        def step(state, batch):
            (layers, means, squares, t), (rows, share) = state, batch
            slopes = jax.grad(loss)(layers, X[rows], y[rows])
            means = jax.tree.map(lambda m, g: BETA1 * m + (1 - BETA1) * g, means, slopes)
            squares = jax.tree.map(lambda v, g: BETA2 * v + (1 - BETA2) * g * g, squares, slopes)
            rate = peak_rate * share * jnp.sqrt(1 - BETA2**t) / (1 - BETA1**t)
            layers = jax.tree.map(
                lambda p, m, v: p - rate * m / (jnp.sqrt(v) + EPSILON), layers, means, squares
            )
            return (layers, means, squares, t + 1), None

        zeros = jax.tree.map(jnp.zeros_like, layers)
        return jax.lax.scan(step, (layers, zeros, zeros, jnp.float32(1)), (batches, shares))[0][0]

    start = jax.tree.map(jnp.asarray, task.glorot())
    X, y = jnp.asarray(task.X), jnp.asarray(task.y.astype(np.int32) if task.classifies else task.y)

    @cache  # shuffled once, outside the timing: jax.random.permutation is slow on a CPU
    def prepared(epochs):
        return jnp.asarray(task.batches(epochs)), jnp.asarray(task.schedule(epochs))

    def train(epochs, rate):
        return jax.block_until_ready(loop(start, X, y, *prepared(epochs), rate))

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


def pytorch(task, precision="float32"):
    import torch

    torch.set_flush_denormal(True)
    X, y = torch.from_numpy(task.X), torch.from_numpy(task.y)
    y = y.long() if task.classifies else y
    rounding = nullcontext if precision == "float32" else partial(torch.autocast, "cpu")
    loss = torch.nn.functional.cross_entropy if task.classifies else torch.nn.functional.mse_loss

    start = task.network_with(task.glorot())

    def train(epochs, rate):
        model = torch_model(start)
        optimizer = torch.optim.Adam(model.parameters(), rate, fused=True)
        batches = torch.from_numpy(task.batches(epochs))
        for rows, share in zip(batches, task.schedule(epochs).tolist(), strict=True):
            optimizer.param_groups[0]["lr"] = rate * share
            optimizer.zero_grad()
            with rounding():
                value = loss(model(X.index_select(0, rows)), y.index_select(0, rows))
            value.backward()
            optimizer.step()
        return [(m.weight.detach().numpy().T, m.bias.detach().numpy()) for m in model[::2]]

    return train


def scikit_learn(task):
    """It draws its own Glorot weights, and its Adam has no schedule."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    kind = MLPClassifier if task.classifies else MLPRegressor
    activation = "logistic" if task.activation == "sigmoid" else task.activation

    def train(epochs, rate):
        model = kind(
            hidden_layer_sizes=task.network.sizes[1:-1], activation=activation, alpha=0,
            batch_size=task.batch, max_iter=epochs, n_iter_no_change=epochs,
            learning_rate_init=rate, random_state=task.network.seed,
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

    start = task.network_with(task.glorot())

    def train(epochs, rate):
        flat, rates = start.parameters.copy(), (rate * task.schedule(epochs)).tolist()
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
            size = rates[t - 1] * (1 - BETA2**t) ** 0.5 / (1 - BETA1**t)
            flat -= size * mean / (np.sqrt(square) + EPSILON)
        return layers

    return train


OURS = {"Adam": tinynn, "SOAP": partial(tinynn, optimizer="soap")}
IN_BFLOAT16 = {
    f"{name} in bfloat16": partial(make, precision="bfloat16")
    for name, make in {**OURS, "JAX": jax, "PyTorch": pytorch}.items()
}
PEERS = {"JAX": jax, "NumPy": numpy, "PyTorch": pytorch, "scikit-learn": scikit_learn}
