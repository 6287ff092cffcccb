import io
import sys

import numpy as np
import pandas as pd
import pytest

import tinynn as tn
from tinynn import datasets, plot, reference
from tinynn.history import History

FORMULA = r"$\nonsense{$"  # drawing this as mathtext raises


@pytest.fixture
def ax():
    return plot.offscreen()[0]


def draw(ax):
    ax.figure.savefig(io.BytesIO(), format="raw", dpi=20)


def texts(artists):
    return [artist.get_text() for artist in artists]


def outline(ax):
    """The points of the boundary lines."""
    lines = [found for found in ax.collections if not hasattr(found, "get_sizes")]
    return np.concatenate([path.vertices for found in lines for path in found.get_paths()])


def dots(ax):
    return [found.get_offsets().tolist() for found in ax.collections if hasattr(found, "get_sizes")]


@pytest.mark.parametrize("module", [tn, reference])
def test_the_loss_curve_is_the_history(module, ax):
    history = module.Neuron.random(2).gradient_descent(*datasets.gate("or"), 2000, 5.0)
    assert plot.loss(history, ax) is ax
    assert list(ax.lines[0].get_ydata()) == list(history.loss)
    assert (ax.get_xlabel(), ax.get_yscale()) == ("iteration", "log")


def test_validation_loss_is_drawn_with_the_restored_point(ax):
    X, y = datasets.moons()
    history = tn.Network([2, 4, 1]).fit(X[:150], y[:150], 8, validation=(X[150:], y[150:]))
    plot.loss(history, ax)
    assert list(ax.lines[1].get_ydata()) == list(history.validation_loss)
    assert list(ax.lines[2].get_xdata()) == [history.best]
    assert texts(ax.get_legend().get_texts()) == ["training", "validation"]


def test_runs_share_a_legend_of_literal_labels(ax):
    for label in (FORMULA, "_private"):
        plot.loss(History([1.0, 0.0], [0, 1]), ax, label=label)
    draw(ax)
    assert texts(ax.get_legend().get_texts()) == [FORMULA, "_private"]


def test_activation_curves_are_what_the_engine_computes(ax):
    plot.activations(ax=ax)
    assert len(ax.lines) == 6
    for line in ax.lines:
        network = tn.Network([1, 1], output=line.get_label())
        network.parameters = [1, 0]
        z, output = line.get_data()
        np.testing.assert_allclose(network.forward(z[:, None])[:, 0], output, atol=1e-5)


@pytest.mark.parametrize("activation", ["step", "sigmoid"])
def test_a_neurons_boundary_is_its_line(activation, ax):
    plot.boundary(tn.Neuron([2, 1], -2.5, activation), *datasets.gate("and"), ax)
    np.testing.assert_allclose(outline(ax) @ [2, 1], 2.5, atol=1e-4)
    assert dots(ax) == [[[0, 0], [0, 1], [1, 0]], [[1, 1]]]


def test_targets_of_minus_one_and_one_are_cut_at_zero(ax):
    plot.boundary(tn.Neuron([1, 0], -0.25, "tanh"), [[0, 0], [1, 1]], [-1, 1], ax)
    np.testing.assert_allclose(outline(ax)[:, 0], 0.25, atol=1e-4)


def test_the_boundary_of_several_classes_runs_where_the_best_two_tie(ax):
    X, y = datasets.spirals(30, classes=3)
    network = tn.Network([2, 5, 3], output="softmax")
    plot.boundary(network, X, np.eye(3)[y], ax)
    _, second, best = np.sort(network.forward(outline(ax))).T
    assert np.abs(best - second).max() < 0.01
    assert dots(ax) == [X[y == label].tolist() for label in range(3)]


def test_amounts_get_a_colour_bar(ax):
    X, _ = datasets.moons(20)
    plot.boundary(tn.Neuron([1, 1], activation="identity"), X, X.sum(axis=1), ax)
    assert ax.figure.axes[1].get_ylabel() == "target"


def test_a_classifier_is_drawn_with_its_column_and_class_names(ax):
    X, y = datasets.moons(60)
    table = pd.DataFrame({FORMULA: X[:, 0], "depth": 100 * X[:, 1]})
    labels = np.array([FORMULA, "_b"])[y]
    model = tn.Classifier(n_networks=1, steps=100).fit(table, labels)
    plot.boundary(model, table, labels, ax)
    draw(ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == (FORMULA, "depth")
    assert texts(ax.get_legend().get_texts()) == [FORMULA, "_b"]
    on_line = pd.DataFrame(outline(ax), columns=table.columns)
    np.testing.assert_allclose(model.predict_proba(on_line), 0.5, atol=0.02)


def test_a_regressor_is_drawn_by_its_names_whatever_their_order(ax):
    first, second = np.random.default_rng(0).uniform(0, 1, (2, 100))
    model = tn.Regressor((2,), solver="lm").fit({"a": first, "b": second}, first)
    plot.boundary(model, {"b": second, "a": first}, first, ax)
    draw(ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("b", "a")
    np.testing.assert_allclose(outline(ax)[:, 1], (first.min() + first.max()) / 2, atol=0.01)


def test_an_estimator_without_a_plane_of_answers_is_refused(ax):
    X, _ = datasets.moons(60)
    table = {"a": X[:, 0], "code": np.arange(60) % 3}
    coded = tn.Regressor((2,), solver="lm", categorical=["code"]).fit(table, X[:, 0])
    with pytest.raises(ValueError, match="'code' as a category"):
        plot.boundary(coded, table, X[:, 0], ax)
    with pytest.raises(ValueError, match="one target"):
        plot.boundary(tn.Regressor((2,), solver="lm").fit(X, X), X, X, ax)


def test_confusion_counts_actual_down_and_predicted_across(ax):
    plot.confusion([FORMULA, FORMULA, FORMULA, "b"], [FORMULA, "b", "b", "c"], ax)
    draw(ax)
    assert texts(ax.get_xticklabels()) == texts(ax.get_yticklabels()) == [FORMULA, "b", "c"]
    counts = {text.get_position(): text.get_text() for text in ax.texts}
    assert counts == {(0, 0): "1", (1, 0): "2", (2, 1): "1"}
    assert ax.get_title() == "1 of 4 right"


def test_confusion_sorts_numbers_as_numbers(ax):
    plot.confusion([10, 9, 2], np.array([10.0, 2.0, 2.0]), ax)
    assert texts(ax.get_xticklabels()) == ["2", "9", "10"]


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64])
def test_confusion_counts_arrays_as_it_does_lists(dtype):
    actual, guesses = np.random.default_rng(0).integers(0, [[4], [6]], (2, 200))
    sides = (actual.astype(dtype), 2 * guesses - 2)
    pictures = []
    for given in (sides, [side.tolist() for side in sides]):
        ax = plot.confusion(*given, *plot.offscreen())
        counts = {text.get_position(): text.get_text() for text in ax.texts}
        pictures.append((counts, texts(ax.get_xticklabels()), ax.get_title()))
    assert pictures[0] == pictures[1]


def test_confusion_pools_a_crowd_of_classes(ax):
    plot.confusion(range(50_000), range(1, 50_001), ax)
    assert ax.images[0].get_array().shape == (30, 30)
    assert ax.get_title() == "0 of 50,000 right"


def test_predictions_are_paired_with_the_truth_on_equal_scales(ax):
    plot.predicted([1, 2, 3], [[1.5], [2], [9]], ax)
    assert ax.lines[0].get_xydata().tolist() == [[1, 1.5], [2, 2], [3, 9]]
    assert ax.get_xlim() == ax.get_ylim()


def test_without_axes_a_new_pyplot_figure_is_made():
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    first, second = plot.activations("relu"), plot.activations("relu")
    assert first.figure is not second.figure is plt.gcf()
    plt.close("all")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.boundary(tn.Neuron([1]), *datasets.gate("not")), r"\(rows, 2\), not \(2, 1"),
        (lambda: plot.boundary(tn.Neuron([1, 1]), [[0, 0]], [0, 1]), r"y has shape \(2,\)"),
        (lambda: plot.boundary(tn.Neuron([1, 1]), [["a", 0]], [0]), "columns of numbers"),
        (lambda: plot.predicted([1, 2], [1]), r"\(2,\) and predicted has shape \(1,\)"),
        (lambda: plot.confusion([], []), "at least one row"),
        (lambda: plot.activations("sigmod"), "sigmoid"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_missing_matplotlib_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        plot.activations()
