"""Names of files, and text, as a Windows shell and console deliver them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import tinynn as tn


def write_log(name, first):
    rows = [f"{x},{2 * x + x % 3}" for x in range(first, first + 40)]
    Path(name).write_text("\n".join(["x,温度", *rows]), "utf-8")


def test_wildcards_are_expanded_in_order(run):
    os.mkdir("logs[1]")
    write_log("logs[1]/b.csv", 40)
    write_log("logs[1]/a.csv", 0)
    run("train", "logs[1]/*.csv", "-o", "m.tnn")
    expanded, _ = run("predict", "m.tnn", "logs[1]/?.csv")
    spelled_out, _ = run("predict", "m.tnn", "logs[1]/a.csv", "logs[1]/b.csv")
    assert expanded == spelled_out
    assert len(expanded.splitlines()) == 81


def test_a_wildcard_that_matches_nothing_is_named(refusal):
    assert "*.csv" in refusal("train", "*.csv", "-o", "m.tnn")


def test_an_output_that_a_wildcard_matches_is_not_overwritten(run, refusal):
    write_log("a.csv", 0)
    run("train", "a.csv", "-o", "m.tnn")
    assert "is an input" in refusal("predict", "m.tnn", "*.csv", "-o", "a.csv")


@pytest.mark.parametrize("encoding", ["cp437", "cp1251"])
def test_a_narrow_code_page_stops_no_command_and_spoils_no_data(encoding):
    write_log("a.csv", 0)
    settings = {"PYTHONIOENCODING": encoding, "PYTHONPATH": str(Path(tn.__file__).parents[1])}
    for command in ("train a.csv -o m.tnn", "info m.tnn", "predict m.tnn a.csv"):
        arguments = [sys.executable, "-m", "tinynn", *command.split()]
        done = subprocess.run(arguments, env=os.environ | settings, capture_output=True)
        assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("温度\n".encode())
