"""Writes docs/tutorial.ipynb from docs/tutorial.md. Run it after changing the tutorial.

The notebook is handed out alone, so it keeps no link to another file, and draws its own pictures.
"""

import re
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

DOCS = Path(__file__).resolve().parents[1] / "docs"
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def prose_for_a_notebook(text):
    text = re.sub(r"(?s)<!-- not in the notebook -->.*?<!-- end -->", "", text)
    text = re.sub(r"(?m)^(!\[.*|<!-- run -->)\n", "", text)  # pictures, and marks for the tests
    text = re.sub(r"\[([^\]]+)\]\([^)]+\)", r"\1", text)  # a link's words stay
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def code_for_a_notebook(code):
    """A notebook shows the value of a cell's last line. A semicolon hides that of a plot."""
    last = code.strip().splitlines()[-1]
    gives_axes = last.startswith("tn.plot.")
    return code.strip() + ";" * gives_axes


def tutorial_notebook():
    parts = re.split(r"(?ms)^```python\n(.*?)^```$", (DOCS / "tutorial.md").read_text("utf-8"))
    cells = []
    for number, part in enumerate(parts):
        name = f"cell-{number}"  # a random one would change the file every time
        if number % 2:
            cells.append(new_code_cell(code_for_a_notebook(part), id=name))
        elif prose := prose_for_a_notebook(part):
            cells.append(new_markdown_cell(prose, id=name))
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


if __name__ == "__main__":
    nbformat.write(tutorial_notebook(), DOCS / "tutorial.ipynb")
