import io
import json
import os
import pickle
import signal
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from export_cases import Case, case

import tinynn as tn
from tinynn.limits import MAX_DESCRIPTION_BYTES, MAX_MODEL_BYTES
from tinynn.storage import container

FIXTURES = Path(__file__).parents[1] / "fixtures"
KINDS = ["neuron", "network", "classifier", "regressor"]
RECORDS = {
    (name, version): record
    for version in (2, 3)
    for name, record in json.loads((FIXTURES / f"expected-v{version}.json").read_text()).items()
}
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and signals")


def python(code, *arguments):
    settings = {"PYTHONPATH": str(Path(tn.__file__).parents[1]), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)


def refusal(path, data):
    path.write_bytes(data)
    with pytest.raises(ValueError, match=f"Cannot load '.*{path.name}': ") as caught:
        tn.load(path)
    return str(caught.value)


def altered(kind, place, value):
    """A fixture with one value changed, under a correct checksum."""
    model = tn.load(FIXTURES / f"{kind}-v1.tnn")
    holder = content = {"kind": type(model).__name__, "model": model.to_dict()}
    *parents, last = (int(key) if key.isdigit() else key for key in place.split("."))
    for key in parents:
        holder = holder[key]
    holder[last] = value
    file = io.BytesIO()
    container.write(file, content)
    return file.getvalue()


@pytest.mark.parametrize(
    "name", ["neuron_step", "wide", "binary", "awkward", "coded", "two_targets", "dated"]
)
def test_a_loaded_model_predicts_the_same_bits_and_saves_the_same_bytes(tmp_path, name):
    model, X = case(name)
    tn.save(model, tmp_path / "first")
    loaded = tn.load(str(tmp_path / "first"))
    assert type(loaded) is type(model)
    assert np.array_equal(Case(loaded, X).expected(), case(name).expected())
    if isinstance(model, tn.Classifier):
        assert loaded.classes_.dtype == model.classes_.dtype
        assert np.array_equal(loaded.predict(X), model.predict(X))
    tn.save(loaded, tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.mark.parametrize("settings", [{}, {"optimizer": "sgd", "momentum": 0.9}])
def test_training_across_saves_gives_the_bits_of_one_fit(tmp_path, settings):
    X, y = tn.datasets.moons()
    whole, resumed = tn.Network([2, 5, 1], seed=3), tn.Network([2, 5, 1], seed=3)
    whole.fit(X, y, epochs=10, warn=False, **settings)
    for _ in range(10):
        resumed.fit(X, y, epochs=1, warn=False, **settings)
        tn.save(resumed, tmp_path / "net.tnn")
        resumed = tn.load(tmp_path / "net.tnn")
    assert resumed.parameters.tobytes() == whole.parameters.tobytes()


@pytest.mark.parametrize("kind", KINDS)
def test_version_1_files_still_give_their_predictions(kind):
    record = json.loads((FIXTURES / "expected-v1.json").read_text())[kind]
    model = tn.load(FIXTURES / f"{kind}-v1.tnn")
    assert type(model).__name__.lower() == kind
    np.testing.assert_allclose(Case(model, record["X"]).expected(), record["out"], 1e-5, 1e-6)
    if kind == "classifier":
        assert model.predict(record["X"]).tolist() == record["labels"]
    if kind == "network":
        model.fit(record["X"], record["y"], epochs=1, batch_size=2, rate=0.05, warn=False)
        np.testing.assert_allclose(model.parameters, record["one_epoch_later"], atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_version_1_plain_data_still_opens_and_is_not_changed(kind):
    path = FIXTURES / f"{kind}-v1.tnn"
    data, model = container.read(io.BytesIO(path.read_bytes()))["model"], tn.load(path)
    before = pickle.dumps(data)
    np.testing.assert_equal(type(model).from_dict(data).to_dict(), model.to_dict())
    assert pickle.dumps(data) == before


@pytest.mark.parametrize(("name", "version"), RECORDS)
def test_files_of_later_versions_still_give_their_predictions(name, version):
    record, model = RECORDS[name, version], tn.load(FIXTURES / f"{name}-v{version}.tnn")
    np.testing.assert_allclose(Case(model, record["X"]).expected(), record["out"], 1e-5, 1e-6)
    if "summary" in record:
        assert model.validation_score_ == record["summary"]["score"]
        assert record["summary"]["scope"] in model.summary()
    if "interval" in record:
        np.testing.assert_allclose(model.predict_interval(record["X"]), record["interval"], 1e-4)
    if name == "neuron":
        assert model.engine == "plain"
    if name == "network":
        model.fit(record["X"], record["y"], **record["settings"])
        np.testing.assert_allclose(model.parameters, record["one_epoch_later"], atol=1e-4)


def test_every_truncation_and_every_flipped_bit_is_refused(tmp_path):
    path, data = tmp_path / "hurt.tnn", (FIXTURES / "neuron-v1.tnn").read_bytes()
    assert "empty" in refusal(path, b"")
    assert "cut short" in refusal(path, data[:-1])
    for length in range(1, len(data)):
        with pytest.raises(ValueError, match="cut short"):
            container.read(io.BytesIO(data[:length]))
    for bit in range(8 * len(data)):
        flipped = (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")
        with pytest.raises(ValueError, match="not a tinynn model" if bit < 64 else "damaged"):
            container.read(io.BytesIO(flipped))
    assert "checksum" in refusal(path, flipped)
    assert "damaged" in refusal(path, data + b"\n")


@pytest.mark.parametrize("data", [pickle.dumps([1.0]), b"PK\3\4" + bytes(99), b"a,b\n1,2\n", b"{"])
def test_a_foreign_file_is_refused(tmp_path, data):
    assert "not a tinynn model" in refusal(tmp_path / "other.tnn", data)


def test_a_newer_format_asks_for_a_newer_tinynn(tmp_path):
    message = refusal(tmp_path / "new.tnn", container.MAGIC + struct.pack("<I", 4) + bytes(99))
    assert "version 4" in message and "newer tinynn" in message


@pytest.mark.parametrize(
    ("kind", "place", "value"),
    [
        ("neuron", "kind", "Forest"),
        ("neuron", "kind", []),
        ("neuron", "kind", "Network"),
        ("neuron", "model", None),
        ("neuron", "model.activation", [1] * 2000),
        ("network", "model.sizes", [99_999, 99_999]),
        ("network", "model.parameters", np.zeros(3, np.float32)),
        ("network", "model.sizes", np.ones((2, 1), np.float16)),
        ("regressor", "model.result.histories.0.iterations", np.full(3, np.nan)),
        ("regressor", "model.params.n_jobs", "x"),
        ("classifier", "model.params.rate", np.array(1.0)),
        ("classifier", "model.networks", []),
        ("regressor", "model.columns", []),
    ],
)
def test_an_ill_formed_model_under_a_good_checksum_is_refused(tmp_path, kind, place, value):
    message = refusal(tmp_path / "odd.tnn", altered(kind, place, value))
    assert "not valid" in message and len(message) < 1000


@linux
@pytest.mark.skipif("asan" in os.getenv("LD_PRELOAD", ""), reason="the sanitizer maps its own")
def test_an_oversized_file_is_refused_unread_under_a_1_gb_cap(tmp_path):
    sizes = {"arrays": (8, MAX_MODEL_BYTES), "names": (MAX_DESCRIPTION_BYTES + 8, 0)}
    for name, (description, arrays) in sizes.items():
        with open(tmp_path / name, "wb") as file:
            file.write(container.MAGIC + struct.pack("<IIQ", 1, description, arrays))
            file.truncate(24 + description + arrays + 32)
    code = """
import resource, sys, tinynn as tn
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
for path in sys.argv[1:]:
    try: tn.load(path)
    except ValueError as error: print(error)
"""
    done = python(code, *(tmp_path / name for name in sizes))
    assert done.stdout.count("over the limit") == 2, done.stderr


def test_a_model_that_would_not_load_leaves_the_old_file(tmp_path):
    path, net = tmp_path / "net.tnn", tn.Network([2, 1])
    tn.save(net, path)
    old = path.read_bytes()
    net.parameters[0] = np.nan
    with pytest.raises(ValueError, match=r"Cannot save '.*net\.tnn'"):
        tn.save(net, path)
    with pytest.raises(ValueError, match="fit"):
        tn.save(tn.Regressor(), path)
    with pytest.raises(TypeError, match="model must be"):
        tn.save(path, net)
    assert path.read_bytes() == old
    assert os.listdir(tmp_path) == ["net.tnn"]


@linux
def test_a_full_disk_leaves_the_old_file(tmp_path):
    path = tmp_path / "net.tnn"
    tn.save(tn.Network([2, 1]), path)
    code = """
import resource, sys, tinynn as tn
save, net = tn.save, tn.Network([99, 99])
resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))
save(net, sys.argv[1])
"""
    assert "File too large" in python(code, path).stderr
    assert tn.load(path).sizes == (2, 1)
    assert os.listdir(tmp_path) == ["net.tnn"]


@linux
def test_a_kill_at_any_step_of_a_save_leaves_the_old_or_the_new_model(tmp_path):
    code = """
import itertools, os, signal, sys, tinynn as tn
path, old, new = sys.argv[1], tn.Network([2, 1]), tn.Network([99, 99])
for step in itertools.count():
    tn.save(old, path)
    if os.fork() == 0:
        steps = itertools.count()
        def die(frame, event, argument):
            if event == "c_return" and frame.f_code.co_name in ("write", "atomic_write"):
                if next(steps) == step: os.kill(os.getpid(), signal.SIGKILL)
        sys.setprofile(die)
        tn.save(new, path)
        os._exit(0)
    status = os.wait()[1]
    print(status, tn.load(path).sizes[0], flush=True)
    if not status: break
"""
    done = python(code, tmp_path / "net.tnn")
    *killed, finished = done.stdout.splitlines()
    assert finished == "0 99", done.stderr
    assert len(killed) > 10
    assert set(killed) <= {f"{signal.SIGKILL:d} 2", f"{signal.SIGKILL:d} 99"}
    assert killed[-1].endswith(" 99") and killed[0].endswith(" 2")


def test_a_range_that_runs_backward_is_refused():
    data = tn.Regressor(effort=0.2).fit(np.arange(40.0)[:, None], np.arange(40.0)).to_dict()
    data["columns"][0]["minimum"] = 1e39
    with pytest.raises(ValueError, match="column 'x0' is malformed"):
        tn.Regressor.from_dict(data)
