"""Labels each row with the name of its file, for `--label-by-file`."""

import os
from collections.abc import Sequence

import numpy as np

from ..tables.cells import Text
from ..tables.files.file_data import FileOrigin
from ..tables.names import listed

FILE_LABEL = "label"  # the target's name


def label_of_file(path: str) -> str:
    """Return a file's name without its folder and its ending, as "punch" for logs/punch.csv.gz."""
    if path == "-":
        raise ValueError("--label-by-file needs named files, and standard input has no name.")
    name = os.path.basename(path)
    if name.lower().endswith(".gz"):
        name = name[: -len(".gz")]
    return os.path.splitext(name)[0]


def labels_by_file(paths: Sequence[str], origin: FileOrigin) -> Text:
    """Return a column that has, for each row, the label of its file."""
    lengths = np.diff(origin.ends, prepend=0)
    if not lengths.all():
        raise origin.sources[int(lengths.argmin())].error("it has no rows.")
    labels, codes = np.unique([label_of_file(path) for path in paths], return_inverse=True)
    return Text(np.repeat(codes, lengths), labels.tolist(), declared=True)


def note_on_numbered_files(labels: Sequence[str]) -> str | None:
    """Return a sentence if names such as punch1 and punch2 may be meant as one class."""
    by_stem: dict[str, list[str]] = {}
    for label in labels:
        by_stem.setdefault(label.rstrip("0123456789 ()._-"), []).append(label)
    alike = max(by_stem.values(), key=len)
    if len(alike) == 1:
        return None
    return (
        f"{listed(alike, most=3)} are different classes. Files of one class need one name, each in "
        "its own folder, such as monday/punch.csv and friday/punch.csv."
    )
