"""Saving, loading and copying a model, beside the usual ways of doing the same.

A cell is the peer's time divided by tinynn's: above 1, tinynn is quicker. tinynn syncs its file,
renames it into place, checksums it and checks the model. A "durable" peer syncs and renames too;
only npz and "pickle and SHA-256" take a checksum, and no peer checks the model. A Network's peer is
a dict of its arrays, and a Classifier's is a scikit-learn pipeline with as many networks of the
same sizes.

    python benchmarks/saving.py
"""

from timing import best_times, duration, print_table, use_cores

use_cores(1)

import copy
import hashlib
import os
import pickle
import tempfile
import warnings
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import tinynn as tn

WRITERS = {
    "pickle": partial(pickle.dump, protocol=5),
    "joblib": joblib.dump,
    "npz": lambda arrays, file: np.savez(file, **arrays),
}
READERS = {"pickle": pickle.load, "joblib": joblib.load, "npz": lambda file: dict(np.load(file))}


def networks():
    for sizes in ([5, 11, 1], [200, 300, 70, 10], [2000, 900, 100]):
        network = tn.Network(sizes)
        arrays = {f"{k}": part.copy() for k, part in enumerate(network.weights + network.biases)}
        yield f"Network {'-'.join(map(str, sizes))}", network, arrays


def classifiers():
    random = np.random.default_rng(0)
    for columns, members in ((6, 1), (60, 5)):
        table = pd.DataFrame(random.normal(size=(300, columns))).add_prefix("x")
        numbers, y = list(table), table["x0"] > 0
        table["kind"] = random.choice(list("abcde"), len(table))
        model = tn.Classifier((32,), members).fit(table, y)
        encoder = make_column_transformer((StandardScaler(), numbers), (OneHotEncoder(), ["kind"]))
        mlps = [(f"{k}", MLPClassifier((32,), max_iter=20)) for k in range(members)]
        head = VotingClassifier(mlps, voting="soft") if members > 1 else mlps[0][1]
        peer = make_pipeline(encoder, head).fit(table, y)
        yield f"Classifier, {columns + 1} columns, {members} x 32 neurons", model, peer


def save(write, peer, path, durable):
    draft = path.with_suffix(".tmp") if durable else path
    with open(draft, "wb") as file:
        write(peer, file)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    if durable:
        os.replace(draft, path)


def load(read, path):
    with open(path, "rb") as file:
        return read(file)


def unpickle_with_checksum(file):
    data = file.read()
    return hashlib.sha256(data).digest(), pickle.loads(data)


def through_pickle(model):
    return pickle.loads(pickle.dumps(model, protocol=5))


def jobs(model, peer, folder):
    """For each job, tinynn's call and the peers'."""
    saves = {"tinynn": partial(tn.save, model, folder / "model.tnn")}
    loads = {"tinynn": partial(tn.load, folder / "model.tnn")}
    for name in WRITERS if isinstance(peer, dict) else ("pickle", "joblib"):
        saves[name] = partial(save, WRITERS[name], peer, folder / f"plain.{name}", False)
        saves[f"durable {name}"] = partial(save, WRITERS[name], peer, folder / f"a.{name}", True)
        loads[name] = partial(load, READERS[name], folder / f"a.{name}")
    loads["pickle and SHA-256"] = partial(load, unpickle_with_checksum, folder / "a.pickle")
    yield "save", saves
    yield "load", loads
    for job, call in (("deepcopy", copy.deepcopy), ("pickle and unpickle", through_pickle)):
        yield job, {"tinynn": partial(call, model), "the same": partial(call, peer)}


def main():
    warnings.simplefilter("ignore")  # nobody trains for long
    tables = {}
    for title, model, peer in (*networks(), *classifiers()):
        with tempfile.TemporaryDirectory() as folder:
            for job, calls in jobs(model, peer, Path(folder)):
                tables.setdefault(job, {})[title] = best_times(calls, rounds=7, seconds=0.003)
    for job, table in tables.items():
        _, *peers = next(iter(table.values()))
        print_table([job, "tinynn", *peers], (row(*entry, peers) for entry in table.items()))


def row(title, times, peers):
    ratios = (f"{times[peer] / times['tinynn']:.2f}x" if peer in times else "" for peer in peers)
    return title, duration(times["tinynn"]), *ratios


if __name__ == "__main__":
    main()
