"""What `tinynn demo`, `lesson` and `compare` print."""

import re
import sys
from functools import partial

import pytest

import tinynn as tn
from tinynn import comparison
from tinynn.cli.main import main
from tinynn.lessons import TITLES
from tinynn.lessons.page import WIDTH, say

PHRASES = {
    "identity": ["-0.668168 0.668168", "1.949072 0.805093", "w = 0.999950", "b = -0.000050"],
    "doubling": ["23.990957 2901.613281", "0.024319 23.419886", "1.999488 0.000002", "6 1.47"],
    "gates": ["0.362766 0.108214 0.417348 0.735286", "(0, 0) gives 0.5", "0.258224 0.250000"],
    "watering": ["28 40 3.05", "up rate", "4 of the 5 days right. Now 5 are", "We made up five"],
    "perceptron": ["is 1.4", "-3 -1 -1 1 0 0 0 1", "5 2 1 -3 0", "2 of the 4 rows are still wrong"],
    "xor": ["0 1 0.000045 0.999955 1.000000 1", "17 parameters"],
    "backprop": ["delta: 0.295979", "w1 0.887938 0.88", "1 0.385966 0.38596", "100-1 10,501"],
    "own-data": ["1,000 diverged", "3,034 0", "w = 2,78", "one neuron 40,800 46,900"],
}


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command that must succeed silently, in lines that fit any terminal."""
    monkeypatch.setattr(comparison, "_TIMING_SECONDS", 1e-9)
    monkeypatch.setattr(comparison, "_TURN_SECONDS", 1e-9)

    def run(*arguments):
        assert main(list(map(str, arguments))) == 0
        text, errors = capsys.readouterr()
        assert errors == ""
        lines = [line for line in text.splitlines() if not line.startswith("Picture")]
        assert all(line.isascii() and len(line) <= WIDTH for line in lines)
        return " ".join(text.split())

    return run


@pytest.mark.parametrize("name", TITLES)
def test_each_lesson_prints_its_figures(name, run):
    text = run("lesson", name)
    assert [phrase for phrase in PHRASES[name] if phrase not in text] == []


def test_the_large_network_does_overfit(run):
    errors = re.search(r"one neuron (\S+) (\S+) the network (\S+) (\S+)", run("lesson", "own-data"))
    line, line_held_out, network, network_held_out = (
        int(text.replace(",", "")) for text in errors.groups()
    )
    assert network < line / 2 and network_held_out > 1.2 * line_held_out


def test_a_lesson_can_be_named_by_number_and_points_to_the_next(run):
    assert run("lesson", 2) == run("lesson", "Doubling")
    assert run("lesson", 2).endswith("Next: tinynn lesson gates")


def test_with_no_name_every_lesson_runs_and_saves_its_pictures(run, tmp_path, monkeypatch):
    monkeypatch.setattr(tn.plot, "animation", partial(tn.plot.animation, frames=2))
    text = run("lesson", "--plot", tmp_path / "new" / "folder")
    assert re.findall(r"Lesson \d, ([\w-]+)", text) == list(TITLES)
    saved = list((tmp_path / "new" / "folder").iterdir())
    assert all(any(path.stem.startswith(name) for path in saved) for name in TITLES)
    starts = {(path.suffix, path.read_bytes()[:4]) for path in saved}
    assert starts == {(".png", b"\x89PNG"), (".gif", b"GIF8")}


def test_a_lesson_runs_from_python_and_shows_as_text(run):
    text = tn.lesson(1)
    assert repr(text) == text == tn.lesson("identity")
    assert run("lesson", 1).startswith(" ".join(text.split()))


def test_only_pictures_need_matplotlib(run, monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "Lesson 6" in run("lesson", "xor")
    assert main(["lesson", "xor", "--plot", str(tmp_path / "pictures")]) == 1
    assert "pip install matplotlib" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_unknown_lesson_lists_the_real_ones(capsys):
    assert main(["lesson", "calculus"]) == 1
    assert ", ".join(TITLES) in capsys.readouterr().err


def test_the_demo_learns_or_fails_xor_and_then_solves_it(run):
    text = run("demo")
    neuron_or, neuron_xor, network_xor = map(float, re.findall(r"MSE \S+ -> (\S+)", text))
    assert neuron_or < 0.001 and network_xor < 0.001
    assert neuron_xor == 0.25
    assert float(re.search(r"parameter is (\S+)\.", text)[1]) < 1e-3


def test_compare_takes_the_size_and_the_kind_of_training(run):
    assert "5 inputs, 9 rows: 3 iterations" in run(
        "compare", "--inputs=5", "--rows=9", "--epochs=3"
    )
    text = run("compare", "--hidden", 3, 2, "--optimizer=adam", "--batch-size=2", "--iterations=4")
    assert "2-3-2-1, 4 rows: 4 epochs of Adam in batches of 2" in text


def test_a_formula_is_never_split_across_lines():
    assert say("word " * 15 + "`a + b`.").splitlines()[1] == "a + b."
