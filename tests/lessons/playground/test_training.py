"""The page trains as the native C does, shows its working, and explains what goes wrong."""

import re
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from plain_c import ROOT, PlainC, by_neuron

import tinynn as tn
from tinynn.lessons import TITLES
from tinynn.lessons.playground.presets import data_sets, presets

pytestmark = pytest.mark.filterwarnings("ignore::tinynn.errors.TrainingWarning")
SEEDED_RANDOM = """() => {
    let state = 42;
    Math.random = () => (state = state * 16807 % 2147483647) / 2147483647;
}"""


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    return PlainC(tmp_path_factory.mktemp("plain"))


def numbers_in(text):
    plain = text.replace("\N{MINUS SIGN}", "-").replace(",", "")
    return [float(found) for found in re.findall(r"(?<![\w.])-?\d+\.?\d*(?:e-?\d+)?", plain)]


def test_every_lesson_has_a_preset_that_draws_and_says_what_to_try(visit):
    assert list(presets())[:-1] == list(TITLES)
    visitor = visit()
    for lesson, preset in presets().items():
        visitor.click(f'nav [value="{lesson}"]')
        assert visitor.text("#hint") == preset["hint"]
        assert_array_equal(
            visitor.parameters(), np.float32(preset["state"]["stages"][0]["parameters"])
        )
        assert visitor.text("#notice") == "" or lesson in ("perceptron", "own-data")
    assert {"h8", "area", "temperature", "The nudge, close up"} <= set(visitor.drawn_text())


@pytest.mark.parametrize(
    ("lesson", "setup", "method", "tolerance"),
    [
        # Without exp, every bit is the same. With it, nudging divides its last bit by eps.
        ("identity", {}, "forward", 0),
        ("doubling", {}, "backprop", 0),
        ("xor", {"activation": "relu", "output": "identity"}, "forward", 0),
        ("backprop", {"activation": "relu", "output": "identity"}, "backprop", 0),
        ("gates", {}, "forward", 3e-3),
        ("xor", {}, "forward", 3e-3),
        ("free play", {}, "backprop", 1e-5),
    ],
)
def test_its_weights_are_those_of_the_native_c(visit, native, lesson, setup, method, tolerance):
    visitor = visit(lesson, 200, setup, {"method": method, "rate": 0.1})
    state = presets()[lesson]["state"]
    setup, [stage] = state["setup"] | setup, state["stages"]
    rows = np.float32(data_sets()[setup["data"]]["rows"])
    shape = setup["hidden"], setup["activation"], setup["output"]
    native.load(rows[:, :-1], rows[:, -1], *shape, stage["parameters"])
    native.descend(200, method, 0.1, stage["settings"]["eps"], stage["settings"]["trainBias"])
    assert np.abs(native.parameters - stage["parameters"]).max() > 0.05
    assert_allclose(visitor.parameters(), native.parameters, rtol=0, atol=tolerance)


def test_step_back_and_reset_give_the_lessons_digits(visit):
    visitor = visit("identity")
    assert "-0.668168" in visitor.text("#arithmetic").replace("\N{MINUS SIGN}", "-")
    seen = []
    for button in ("#step", "#step", "#step", "#back", "#reset", "#back"):
        visitor.click(button, force=True)
        seen.append(f"{visitor.parameters()[0]:.6f}")
    assert seen == ["0.668168", "0.889301", "0.963104", "0.889301", "0.000000", "0.000000"]


def test_run_goes_on_until_it_is_paused_and_passes_are_counted_by_method(visit):
    visitor = visit("xor")
    visitor.click("#run")
    visitor.page.locator("#steps", has_text=re.compile(r"\d\d")).wait_for()
    visitor.click("#run")
    [steps] = numbers_in(visitor.text("#steps"))
    visitor.click("input[value=backprop]")
    visitor.click("#step")
    assert numbers_in(visitor.text("#passes")) == [18 * steps + 2]


@pytest.mark.parametrize("lesson", ["gates", "xor"])
@pytest.mark.parametrize("method", ["forward", "backprop"])
def test_the_working_adds_up_and_quotes_real_lines_of_c(visit, lesson, method):
    visitor = visit(lesson, 3, settings={"method": method, "eps": 0.1})
    count = len(visitor.parameters())
    for parameter in (0, 2, count - 2, count - 1):
        visitor.page.select_option("#chosen", str(parameter))
        visitor.settle()
        lines = {}
        for item in visitor.page.locator("#arithmetic li").all_inner_texts():
            working, code, place = filter(None, item.splitlines())
            file, number = place.split(":")
            source = (ROOT / "csrc" / file).read_text().splitlines()
            assert source[int(number) - 1].strip() == code.strip()
            lines[working.split()[0]] = numbers_in(working.replace(" \N{MINUS SIGN} ", " "))
        if method == "forward":
            after, before, eps, slope = lines["Slope"]
            assert (after - before) / eps == pytest.approx(slope, abs=1e-5)
        else:
            two, output, target, steepness, delta = lines["Delta"]
            assert two * (output - target) * steepness == pytest.approx(delta, rel=2e-3)
            *factors, delta = lines.get("Hand", [delta, delta])
            assert np.prod(factors) == pytest.approx(delta, rel=2e-3)
            assert lines["Slope"][0] == delta
        value, rate, slope, following = lines["Step"]
        assert value - rate * slope == pytest.approx(following, abs=2e-5)
    visitor.click("#step")
    assert visitor.parameters()[-1] == pytest.approx(following, abs=1e-5)


@pytest.mark.parametrize(
    ("lesson", "steps", "setup", "settings", "words"),
    [
        ("doubling", 100, {}, {"rate": 1}, "It diverges"),
        ("doubling", 100, {}, {"rate": 1000, "method": "backprop"}, "It diverges"),
        ("xor", 100, {"activation": "relu", "output": "identity"}, {"rate": 100}, "It diverges"),
        ("doubling", 3, {}, {"rate": 0.18}, "overshot the valley"),
        ("doubling", 50, {}, {"rate": 0.01, "eps": 10}, "Lower eps"),
        ("identity", 50, {}, {"eps": 0.5}, "Lower eps"),
        ("gates", 1, {}, {"eps": 1e-9}, "too small to change a weight"),
        ("own-data", 100, {}, {}, "It diverges"),
        ("own-data", 30, {}, {"rate": 5e-5}, "lost in rounding"),
        ("own-data", 0, {"output": "sigmoid"}, {}, "cannot reach"),
        ("gates", 0, {"data": "watering"}, {}, "where the sigmoid is flat"),
        ("perceptron", 5, {}, {}, "no slope to follow"),
    ],
)
def test_trouble_is_explained_and_never_drawn_as_nan(visit, lesson, steps, setup, settings, words):
    visitor = visit(lesson, steps, setup, settings)
    assert words in visitor.text("#notice")
    assert not re.search("NaN|Infinity|∞", " ".join([visitor.text("body"), *visitor.drawn_text()]))
    assert np.isfinite(visitor.parameters()).all()


def test_the_working_shows_enough_digits_to_tell_two_losses_apart(visit):
    working = visit("own-data", steps=3).text("#arithmetic")
    after, before, slope = re.search(r"Slope \((\S+) . (\S+)\) / 0.001 = (\S+)", working).groups()
    assert (float(after) - float(before)) / 0.001 == pytest.approx(float(slope), rel=0.05)


def test_the_lesson_on_own_data_ends_in_overfitting(visit):
    visitor = visit("own-data", 50, {"scale": True}, {"rate": 0.1})
    assert visitor.text("#notice") == ""
    visitor.page.evaluate(SEEDED_RANDOM)
    visitor.page.select_option("#hidden", "8")
    visitor.page.select_option("#speed", "100000")
    visitor.click("input[value=backprop]")
    visitor.click("#run")
    assert visitor.text("#notice").startswith("Overfitting")
    assert visitor.text("#steps") == "100,000"


def repeated_in_python(visitor):
    """The model that the copied code trains, with its parameters in the page's order."""
    names = {}
    exec(visitor.copied("#copy-python"), names)
    model = names["model"]
    return by_neuron(model) if isinstance(model, tn.Network) else model.parameters


def test_python_repeats_a_run_with_changes_on_the_way_to_the_last_bit(visit):
    visitor = visit("doubling", 4)
    visitor.enter("#rate", 0.01)
    visitor.click("#trainBias")
    visitor.click("#step", times=2)
    visitor.enter("#parameter-0", -1.5)
    visitor.click("input[value=backprop]")
    visitor.click("#step", times=3)
    visitor.click("#back")
    assert_array_equal(repeated_in_python(visitor), visitor.parameters())


@pytest.mark.parametrize(
    ("lesson", "setup", "settings", "tolerance"),
    [
        ("xor", {}, {}, 5e-3),
        ("backprop", {"scale": True, "holdOut": True}, {"rate": 0.5}, 1e-4),
        ("own-data", {"scale": True}, {"rate": 0.1}, 1e-3),
        ("doubling", {}, {"rate": 1}, 0),  # it stops short of diverging
    ],
)
def test_python_repeats_each_kind_of_run(visit, lesson, setup, settings, tolerance):
    visitor = visit(lesson, 100, setup, settings)
    assert_allclose(repeated_in_python(visitor), visitor.parameters(), rtol=0, atol=tolerance)
