"""The pictures for a class: surface, network, curve and animation."""

import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import tinynn as tn
from tinynn import datasets, plot, reference

pytestmark = pytest.mark.filterwarnings("ignore::tinynn.errors.TrainingWarning")
AND, DOUBLING = datasets.gate("and"), datasets.doubling()


@pytest.fixture
def ax():
    [ax] = plot.offscreen()
    yield ax
    ax.figure.savefig(io.BytesIO(), format="raw", dpi=20)


def path_of(ax):
    return next(line.get_xydata() for line in ax.lines if line.get_gid() == "path")


@pytest.mark.parametrize("module", [tn, reference])
def test_one_moving_parameter_gives_the_loss_curve_and_the_steps_on_it(module, ax):
    neuron = module.Neuron([0.0], activation="identity")
    history = neuron.gradient_descent(*DOUBLING, 5, 0.05, train="weights")
    plot.surface(neuron, *DOUBLING, history, ax)
    w, loss = ax.lines[0].get_data()
    assert loss == pytest.approx(6 * (w - 2) ** 2, abs=1e-4)
    assert path_of(ax)[:, 1] == pytest.approx(history.loss)
    assert list(neuron.parameters) == list(history.parameters[-1])


def test_two_parameters_give_contours_that_are_lowest_around_the_answer(ax):
    X, y = DOUBLING
    neuron = tn.Neuron([0.0], activation="identity")
    history = neuron.gradient_descent(X, y - 1, 300, 0.05)
    plot.surface(neuron, X, y - 1, history, ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("w1", "bias")
    assert np.array_equal(path_of(ax), history.parameters)
    lowest = ax.collections[0].get_paths()[0]
    assert lowest.contains_point((2, -1)) and not lowest.contains_point((0, 0))


def test_a_slice_says_what_it_holds_still(ax):
    plot.surface(tn.Neuron([1, 2], -3), *AND, ax=ax, over=["bias", "w1"])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("bias  (with w2 = 2)", "w1")


@pytest.mark.parametrize(
    "neuron", [tn.Neuron([1, 1], -99, "relu"), tn.Neuron([1e19, 0], 0, "identity")]
)
def test_a_flat_loss_and_one_that_overflows_nearby_are_drawn(neuron, ax):
    assert plot.surface(neuron, *AND, ax=ax).collections


@pytest.mark.parametrize("module", [tn, reference])
def test_the_diagram_joins_each_weight_to_its_own_neurons(module, ax):
    hidden = [module.Neuron([1, -2], 3), module.Neuron([4, 5], 6)]
    network = module.Network.from_neurons([hidden, [module.Neuron([7, 8], 9, "identity")]])
    plot.network(network, ax, names=[r"$\nonsense{$", "b"])
    heights = {text.get_text(): text.get_position()[1] for text in ax.texts}
    assert {*"14578", "-2", "bias\n3", "bias\n9", "sigmoid", "identity"} <= set(heights)
    [negative] = [line for line in ax.lines if line.get_color() == plot.canvas.COLOURS[0]]
    assert list(negative.get_ydata()) == [heights["b"], heights["bias\n3"]]


def test_the_curve_is_the_models_output_over_its_points(ax):
    X, y = DOUBLING
    plot.curve(tn.Neuron([3], 1, "identity"), pd.Series(X[:, 0]), y, ax)
    x, output = ax.lines[0].get_data()
    assert output == pytest.approx(3 * x + 1, abs=1e-5)
    assert np.array_equal(ax.collections[0].get_offsets(), np.column_stack([X, y]))


def test_a_classifiers_curve_has_a_line_for_each_class(ax):
    X, y = pd.DataFrame({"size": np.arange(20.0)}), ["small"] * 10 + ["large"] * 10
    plot.curve(tn.Classifier(n_networks=1).fit(X, y), X, y, ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["large", "small"]
    assert (ax.get_xlabel(), ax.lines[0].get_ydata()[-1].round()) == ("size", 1)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (tn.Neuron.random(2), AND),
        (tn.Network([1, 3, 1], output="identity"), DOUBLING),
        (reference.Neuron([0, 0], 0, "identity"), (AND[0], [0, 1, 2, 3])),
    ],
)
def test_an_animation_saves_as_a_gif_whose_frames_differ(model, data, tmp_path, caplog):
    history = model.gradient_descent(*data, 50, 0.05)
    movie = plot.animation(model, *data, history, frames=3)
    movie.save(tmp_path / "learning.gif", dpi=30)
    with Image.open(tmp_path / "learning.gif") as gif:
        assert gif.n_frames == 3  # Pillow merges equal frames
    assert movie._fig.axes[0].get_title().startswith("iteration 50:")
    assert len(movie._fig.axes) <= 3 and not caplog.text
    assert list(model.parameters) == list(history.parameters[-1])


@pytest.mark.parametrize("module", [tn, reference])
def test_fit_records_each_epochs_parameters_for_an_animation(module, tmp_path):
    network, twin = module.Network([2, 3, 1]), module.Network([2, 3, 1])
    history = network.fit(*AND, 5, batch_size=2, rate=0.1)
    for recorded in history.parameters:
        twin.fit(*AND, 1, batch_size=2, rate=0.1)
        assert list(recorded) == list(twin.parameters)
    movie = plot.animation(network, *AND, history, frames=2)
    movie.save(tmp_path / "learning.gif", dpi=10)
    assert movie._fig.axes[0].get_title().startswith("epoch 5:")


def test_fit_records_no_parameters_that_are_too_many_or_cannot_be_drawn():
    assert tn.Network([3, 1]).fit(np.eye(3), [0, 1, 1], 2).parameters is None
    history = tn.Network([2, 1000, 1]).fit(*AND, 501)
    assert history.parameters is None and len(history.loss) == 501


def test_a_late_oscillation_does_not_take_the_frames_from_the_learning(tmp_path):
    steps = np.arange(3001)
    path = 1 - np.exp(-steps / 200) + 0.02 * (-1) ** steps * (steps > 2000)
    history = tn.History(np.ones(3001), steps, parameters=np.column_stack([path, path]))
    movie = plot.animation(tn.Neuron([1]), *DOUBLING, history, frames=5)
    assert sum(entry < 1000 for entry in movie.new_frame_seq()) == 4
    movie.save(tmp_path / "learning.gif", dpi=10)


def test_an_animation_plays_in_a_notebook():
    neuron = tn.Neuron([0, 0], 0, "step")
    page = plot.animation(neuron, *AND, neuron.perceptron_rule(*AND), frames=2)._repr_html_()
    data = base64.b64decode(re.search('src="data:image/gif;base64,(.*)"', page)[1])
    assert Image.open(io.BytesIO(data)).n_frames == 2


def test_what_cannot_be_drawn_is_refused_by_cause():
    neuron, network = tn.Neuron.random(2), tn.Network([2, 40, 1])
    wide, history = tn.Neuron.random(3), neuron.gradient_descent(*AND, 1)
    rows = np.eye(3), [0, 1, 1]
    for message, call in {
        "needs a Neuron, not a Network": lambda: plot.surface(network, *AND),
        "over must be one of": lambda: plot.surface(neuron, *AND, over="w3"),
        "one or two parameters": lambda: plot.surface(neuron, *AND, over=["w1", "w2", "bias"]),
        "not steps": lambda: plot.animation(network, *AND, network.fit(*AND, steps=1)),
        "another model": lambda: plot.animation(network, *AND, history),
        "one or two inputs": lambda: plot.animation(wide, *rows, wide.gradient_descent(*rows, 1)),
        "room for 32": lambda: plot.network(network),
        r"shape \(rows, 1\)": lambda: plot.curve(neuron, *AND),
    }.items():
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_a_model_of_the_wrong_width_is_told_the_shape_of_x():
    with pytest.raises(ValueError, match=r"X has shape \(5, 1\), but the model has 2 inputs"):
        plot.curve(tn.Neuron([1, 2]), *DOUBLING)
    with pytest.raises(ValueError, match=r"X has shape \(4, 2\), but the model has 1 input"):
        plot.boundary(tn.Network([1, 1]), *AND)


def test_your_own_activation_is_drawn_and_reported_by_its_name(ax):
    def bump(z):
        return 1 / (1 + z * z)

    plot.activations(["sigmoid", bump], ax)
    z, output = ax.lines[1].get_data()
    assert ax.lines[1].get_label() == "bump" and output == pytest.approx(bump(z))
    assert tn.report(reference.Neuron([1, 1], 0, bump), *AND).startswith("Neuron, bump\n")
    with pytest.raises(ValueError, match=r"reference\.Neuron and Network take your own"):
        tn.Neuron([1, 1], 0, bump)


def test_frames_go_where_the_picture_changes_and_not_where_the_weights_grow(tmp_path):
    steps = np.arange(1001)
    # The step slides across the points by iteration 100. After that it only gets steeper.
    weight = 10 + np.maximum(steps - 100, 0)
    path = np.column_stack([weight, -weight * np.minimum(steps, 100) / 30])
    history = tn.History(np.ones(1001), steps, parameters=path)
    movie = plot.animation(tn.Neuron([1]), *DOUBLING, history, frames=10)
    assert sum(entry <= 100 for entry in movie.new_frame_seq()) >= 8
    movie.save(tmp_path / "learning.gif", dpi=10)


def test_a_neuron_that_says_half_everywhere_has_no_boundary(ax):
    plot.boundary(tn.Neuron([0.000925, 0.000975], -0.0016), *datasets.gate("xor"), ax)
    assert len(ax.collections) == 2  # the two classes' points


@pytest.mark.parametrize("module", [tn, reference])
def test_the_nudges_line_has_the_slope_that_training_would_use(module, ax):
    neuron = module.Neuron([0.5], 1, "identity")
    plot.nudge(neuron, *DOUBLING, ax, eps=0.5, over="bias")
    [(x, y)] = [line.get_data() for line in ax.lines if line.get_gid() == "secant"]
    assert np.diff(y) / np.diff(x) == pytest.approx([neuron.gradient(*DOUBLING, 0.5)[1]])
    assert list(neuron.parameters) == [0.5, 1]


@pytest.mark.parametrize("module", [tn, reference])
def test_a_neurons_picture_shows_its_sum_output_and_delta(module, ax):
    plot.neuron(module.Neuron([0.5, -1], 0.25), [3, 1], ax, names=[r"$\bad{$", "b"], target=0)
    texts = [text.get_text() for text in ax.texts]
    assert {"sum\n0.75", "output\n0.6792", "$\\bad{$\n3"} <= set(texts)
    assert texts[-1].endswith("= 0.296")
    with pytest.raises(ValueError, match=r"one row.*shape \(4, 2\)"):
        plot.neuron(module.Neuron([1, 1]), AND[0])
