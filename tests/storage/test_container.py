import hashlib
import io
import json
import struct

import numpy as np
import pytest

from tinynn.storage import container


def written(content):
    file = io.BytesIO()
    container.write(file, content)
    return file.getvalue()


def sealed(description, data=b""):
    """A file built from docs/model-files.md alone."""
    text = description if isinstance(description, bytes) else json.dumps(description).encode()
    body = b"\x89TNN\r\n\x1a\n" + struct.pack("<IIQ", 1, len(text), len(data)) + text + data
    return io.BytesIO(body + hashlib.sha256(body).digest())


def test_plain_values_come_back_exactly():
    content = {"a": [None, True, 2**70, 0.1, -np.inf, "é\0\ud800"], "": {"path": np.float32(0.5)}}
    assert container.read(io.BytesIO(written(content))) == content


@pytest.mark.parametrize(
    "array",
    [
        np.arange(6.0).reshape(2, 3).T,
        np.arange(9, dtype=">i2")[::2],
        np.array([True, False, True]),
        np.array(3.5, np.float32),
        np.empty((0, 4), np.uint64),
    ],
    ids=["transposed", "big-endian", "bool", "no axes", "empty"],
)
def test_an_array_comes_back_whatever_its_layout(array):
    for found in container.read(io.BytesIO(written({"x": [array, array]})))["x"]:
        assert found.shape == array.shape and found.dtype.name == array.dtype.name
        assert found.flags.aligned and found.flags.writeable and found.dtype.isnative
        assert (found == array).all()


@pytest.mark.parametrize("value", [np.array(["a"]), np.array([None]), {1: 2}, {3}, b"", print])
def test_what_could_not_be_read_back_is_not_written(value):
    with pytest.raises(TypeError, match=r"cannot hold the \w+ at \['x'\]"):
        written({"x": value})


def test_what_is_over_a_limit_is_not_written(monkeypatch):
    monkeypatch.setattr(container, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(ValueError, match="over the limit of 1,000"):
        written({"x": np.zeros(200)})


def test_a_description_that_would_swell_in_memory_is_refused_unparsed():
    with pytest.raises(ValueError, match="brackets, over the limit"):
        container.read(sealed(b"[" + b"[]," * 1_000_000 + b"0]"))


def described(**changes):
    entry = {"path": ["x"], "dtype": "float32", "shape": [2]} | changes
    return {"content": {"x": None, "taken": 1}, "arrays": [entry]}


def test_the_documented_layout_is_read():
    assert container.read(sealed(described(), struct.pack("<2f", 1, 2)))["x"].tolist() == [1, 2]


@pytest.mark.parametrize(
    "description",
    [
        *(b"", b"\xff", b"[]", b"{}", b"1" * 5000, b"[" * 100_000),
        *(described(dtype=dtype) for dtype in ("object", "O", ["float32"], None)),
        *(described(shape=s) for s in ([3], [0], [-2], [2.0], "2", 2, [2**31] * 8, [1] * 99)),
        *(described(path=path) for path in ([], ["y"], ["taken"], ["x", 0], [["x"]], None)),
    ],
    ids=lambda description: str(description)[-50:],
)
def test_a_malformed_description_under_a_good_checksum_is_refused(description):
    with pytest.raises(ValueError, match="description is malformed"):
        container.read(sealed(description, bytes(8)))
