"""Runs the examples in README.md and docs/, and follows their links.

A page's blocks run in order, in an empty folder with a copy of examples/: every ```python block,
in one namespace, and each ```sh block that has the line <!-- run --> before it.
"""

import builtins
import inspect
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import matplotlib
import pytest
from matplotlib import pyplot

import tinynn as tn

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- run -->\n)?```(\w*)\n(.*?)^```$", re.M | re.S)
WARNS_ON_PURPOSE = {"tutorial.md"}
STATES_ITS_OUTPUT = {"tutorial.md"}  # as `print(...)  # text`


def blocks(page):
    """(language, code) of the blocks to run. Blank lines before the code keep its line numbers."""
    text = page.read_text("utf-8")
    return [
        (block[2], "\n" * text.count("\n", 0, block.start(3)) + block[3])
        for block in BLOCK.finditer(text)
        if block[2] == "python" or (block[2] == "sh" and block[1])
    ]


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """The names that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """Works in a new folder, where the commands `python` and `tinynn` are those under test."""
    commands, work = tmp_path / "bin", tmp_path / "work"
    commands.mkdir()
    for name, arguments in (("python", ""), ("tinynn", "-m tinynn")):
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n'
        (commands / name).write_text(script)
        (commands / name).chmod(0o755)
    shutil.copytree(ROOT / "examples", work / "examples")
    monkeypatch.setenv("PATH", str(commands), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(Path(tn.__file__).parents[1]))
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.chdir(work)
    matplotlib.use("Agg")
    yield
    pyplot.close("all")


def with_its_warnings(page):
    ignore = pytest.mark.filterwarnings("ignore::tinynn.errors.TrainingWarning")
    return pytest.param(page, id=page.name, marks=[ignore] * (page.name in WARNS_ON_PURPOSE))


@pytest.mark.parametrize("page", [with_its_warnings(page) for page in PAGES if blocks(page)])
def test_the_examples_run(page, empty_folder):
    printed = {}

    def record(*values, **options):
        builtins.print(*values, **{**options, "file": (text := io.StringIO())})
        printed[inspect.currentframe().f_back.f_lineno] = text.getvalue().strip()

    namespace = {"__name__": "__main__", "print": record}
    for language, code in blocks(page):
        for package in re.findall(r"import (onnxruntime|shap)\b", code):
            pytest.importorskip(package)  # the newest Python may have none yet
        if language == "python":
            exec(compile(code, page, "exec"), namespace)
            pyplot.close("all")  # as a notebook does after each cell
            continue
        if os.name == "nt":  # later blocks may need what this one makes
            pytest.skip("the rest of the page needs a POSIX shell")
        done = subprocess.run(["sh", "-ec", code], stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode == 0, f"{code.strip()}\n{(done.stdout + done.stderr).decode()}"

    if page.name in STATES_ITS_OUTPUT:
        lines = enumerate(page.read_text("utf-8").splitlines(), 1)
        stated = {n: m[1] for n, line in lines if (m := re.match(r" *print\(.*\)  # (.*)", line))}
        assert stated
        assert {number: printed.get(number) for number in stated} == stated


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (
            anchor and path[-3:] in ("", ".md") and anchor not in anchors(target)
        ):
            broken.append(link)
    assert broken == []
