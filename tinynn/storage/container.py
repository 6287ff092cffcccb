"""Plain data (JSON values and numeric arrays) in a checksummed file. See docs/model-files.md."""

import hashlib
import json
import math
import os
import struct
from typing import Any, BinaryIO

import numpy as np

from ..arrays import Array
from ..limits import MAX_DESCRIPTION_BYTES, MAX_DESCRIPTION_GROUPS, MAX_MODEL_BYTES

MAGIC = b"\x89TNN\r\n\x1a\n"  # as in PNG, a transfer in text mode would change these bytes
VERSION = 3
_HEADER = struct.Struct("<8sIIQ")  # magic, version, bytes of description, bytes of arrays
_CHECKSUM_BYTES = 32
_ALIGNMENT = 8
_DTYPES = {
    name: np.dtype(name).newbyteorder("<")
    for name in (
        *("bool", "float16", "float32", "float64"),
        *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    )
}

_Path = list[str | int]


def write(file: BinaryIO, content: dict[str, Any]) -> None:
    """Write `content`, or raise before the first byte if `read` could not give it back."""
    arrays: list[tuple[_Path, Array]] = []
    tree = _extract_arrays(content, [], arrays)
    index = [{"path": path, "dtype": a.dtype.name, "shape": a.shape} for path, a in arrays]
    description = json.dumps({"content": tree, "arrays": index}, separators=(",", ":")).encode()
    description += b" " * _padding(len(description))
    chunks: list[bytes | memoryview] = []
    for _, array in arrays:
        stored = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        chunks += [stored.reshape(-1).view(np.uint8).data, bytes(_padding(array.nbytes))]
    array_bytes = sum(map(len, chunks))
    _check_limits(len(description), array_bytes)
    _check_groups(description)

    checksum = hashlib.sha256()
    header = _HEADER.pack(MAGIC, VERSION, len(description), array_bytes)
    for chunk in (header, description, *chunks):
        checksum.update(chunk)
        file.write(chunk)
    file.write(checksum.digest())


def read(file: BinaryIO) -> Any:
    """Give back what `write` wrote. Anything else is a ValueError that gives the cause."""
    header = file.read(_HEADER.size)
    description_bytes, array_bytes = _read_header(header)
    expected, found = _file_size(description_bytes, array_bytes), file.seek(0, os.SEEK_END)
    if found != expected:
        fault = "cut short or damaged" if found < expected else "damaged"
        raise ValueError(f"the file is {fault}: it has {found:,} bytes of an expected {expected:,}")
    _check_limits(description_bytes, array_bytes)

    file.seek(_HEADER.size)
    description = file.read(description_bytes)
    data = np.empty(array_bytes, np.uint8)
    file.readinto(data.data)  # type: ignore[attr-defined]
    checksum = hashlib.sha256(header + description)
    checksum.update(data.data)
    if checksum.digest() != file.read(_CHECKSUM_BYTES):
        raise ValueError("the file is damaged: its checksum does not match")
    _check_groups(description)
    try:
        return _insert_arrays(json.loads(description.decode()), data)
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise ValueError(f"the file's description is malformed ({error})") from error


def _read_header(header: bytes) -> tuple[int, int]:
    if not header:
        raise ValueError("the file is empty")
    if not MAGIC.startswith(header[: len(MAGIC)]):
        raise ValueError("it is not a tinynn model file")
    if len(header) < _HEADER.size:
        raise ValueError(f"the file is cut short: it has only {len(header)} bytes")
    _, version, description_bytes, array_bytes = _HEADER.unpack(header)
    if not 1 <= version <= VERSION:
        raise ValueError(
            f"the file has format version {version}, and this tinynn reads up to {VERSION}. "
            "It needs a newer tinynn, or it is damaged"
        )
    return description_bytes, array_bytes


def _file_size(description_bytes: int, array_bytes: int) -> int:
    return _HEADER.size + description_bytes + array_bytes + _CHECKSUM_BYTES


def _check_limits(description_bytes: int, array_bytes: int) -> None:
    for part, size, limit in (
        ("the model takes", _file_size(description_bytes, array_bytes), MAX_MODEL_BYTES),
        ("the model's names and settings take", description_bytes, MAX_DESCRIPTION_BYTES),
    ):
        if size > limit:
            raise ValueError(f"{part} {size:,} bytes, over the limit of {limit:,}")


def _check_groups(description: bytes) -> None:
    groups = description.count(b"[") + description.count(b"{")
    if groups > MAX_DESCRIPTION_GROUPS:
        raise ValueError(
            f"the model's description opens {groups:,} brackets, "
            f"over the limit of {MAX_DESCRIPTION_GROUPS:,}"
        )


def _padding(size: int) -> int:
    return -size % _ALIGNMENT


def _extract_arrays(value: Any, path: _Path, arrays: list[tuple[_Path, Array]]) -> Any:
    """Copy `value` with None in the place of each array, which goes to `arrays` with its path."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _extract_arrays(item, [*path, key], arrays) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_extract_arrays(item, [*path, at], arrays) for at, item in enumerate(value)]
    if isinstance(value, np.ndarray) and value.dtype.name in _DTYPES:
        arrays.append((path, value))
        return None
    if isinstance(value, np.generic) and value.dtype.name in _DTYPES:
        return value.item()
    raise TypeError(f"a model file cannot hold the {type(value).__name__} at {path}")


def _insert_arrays(description: Any, data: Array) -> Any:
    """Undo `_extract_arrays`. They lie end to end, so together they cannot outgrow the file."""
    start = 0
    for entry in description["arrays"]:
        name, shape = entry["dtype"], entry["shape"]
        if type(name) is not str or name not in _DTYPES:
            raise ValueError("an array has an unknown dtype")
        if len(shape) > 8 or not all(type(size) is int and 0 <= size < 2**32 for size in shape):
            raise ValueError("an array has an impossible shape")
        dtype = _DTYPES[name]
        end = start + dtype.itemsize * math.prod(shape)
        if end > len(data):
            raise ValueError("an array runs past the end of the file")
        array = np.ndarray(shape, dtype, data, start).astype(dtype.type, copy=False)
        start = end + _padding(end)

        *parents, last = entry["path"]
        holder = description["content"]
        for key in parents:
            holder = holder[key]
        if holder[last] is not None:
            raise ValueError("an array's place is taken")
        holder[last] = array
    if start != len(data):
        raise ValueError("the arrays do not fill their part of the file")
    return description["content"]
