"""What `import tinynn` adds to NumPy's import, beside the peers: `python benchmarks/startup.py`."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from support.timing import duration, print_table

ROOT = Path(__file__).resolve().parents[1]
IMPORTS = [
    "import tinynn",
    "from tinynn import Classifier, read_csv",
    "from sklearn.neural_network import MLPClassifier",
    "import torch",
]


def seconds_after(before: str, statement: str, rounds: int) -> float:
    """The best time of `statement` in a new interpreter that has run `before`."""
    code = (
        f"import sys, time; sys.dont_write_bytecode = False; {before}; start = time.perf_counter();"
        f"{statement}; print(time.perf_counter() - start)"
    )
    command = [sys.executable, "-c", code]
    return min(float(subprocess.check_output(command, cwd=ROOT)) for _ in range(rounds))


def main() -> None:
    numpy = seconds_after("pass", "import numpy", 10)
    rows = []
    for statement in IMPORTS:
        package = statement.split()[1].partition(".")[0]
        if package == "tinynn" or find_spec(package):
            added = seconds_after("import numpy", statement, 10 if package == "tinynn" else 2)
            rows.append([f"`{statement}`", duration(added), f"{added / numpy:.2f}"])
    print_table(["After `import numpy`", "Time added", f"Of NumPy's {duration(numpy)}"], rows)


if __name__ == "__main__":
    main()
