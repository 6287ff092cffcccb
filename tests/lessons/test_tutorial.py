"""The tutorial's notebook, and its edit to the C. tests/test_docs.py runs the page itself."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import tinynn as tn

ROOT = Path(__file__).parents[2]
NOTEBOOK = ROOT / "docs/tutorial.ipynb"


def test_the_notebook_is_up_to_date():
    expected = runpy.run_path(str(ROOT / "scripts/notebook.py"))["tutorial_notebook"]()
    stored = nbformat.read(NOTEBOOK, as_version=4)
    assert stored.cells == expected.cells, "Run python scripts/notebook.py."


def test_the_notebook_runs_alone_and_draws_its_own_pictures(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(tn.__file__).parents[1]))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    alone = shutil.copy(NOTEBOOK, tmp_path)
    # In a process of its own: importing Jupyter here would make tinynn think it is in a notebook.
    # Without -Xutf8, nbclient reads the file in the code page of Windows.
    jupyter_execute = [sys.executable, "-Xutf8", "-c", "from nbclient.cli import main; main()"]
    subprocess.run([*jupyter_execute, "--inplace", alone], cwd=tmp_path, check=True)
    notebook = nbformat.read(alone, as_version=4)
    nbformat.validate(notebook)
    for cell in notebook.cells:
        assert "](" not in cell.source
        if cell.cell_type == "code" and "tn.plot." in cell.source:
            kinds = {kind for output in cell.outputs for kind in output.get("data", ())}
            assert kinds & {"image/png", "text/html"}, cell.source


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_changing_the_one_line_lets_one_neuron_learn_xor(tmp_path):
    tutorial = (ROOT / "docs/tutorial.md").read_text("utf-8")
    old, new = re.search(r"```diff\n-(.*)\n\+(.*)\n```", tutorial).groups()
    source = (ROOT / "csrc/neuron.c").read_text("utf-8")
    assert source.count(old) == 1
    (tmp_path / "neuron.c").write_text(source.replace(old, new))
    command = ["cc", f"-I{ROOT / 'csrc'}", ROOT / "examples/gates.c", "neuron.c", "-lm"]
    subprocess.run(command, cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True).stdout
    assert float(re.search(r"XOR: MSE \S+ -> (\S+)", printed)[1]) < 1e-4
