import copy
import pickle
import re

import numpy as np
import pytest
from export_cases import case

import tinynn as tn
from tinynn.estimators.compress import stage
from tinynn.estimators.compress.offers import offers_of
from tinynn.estimators.compress.quantization import quantize
from tinynn.estimators.model.predictor import Predictor


def sensors(rows=1200, seed=0):
    """Counts from five sensors, of which three matter."""
    X = np.random.default_rng(seed).integers(0, 1024, (rows, 5)).astype(float)
    return X, np.sin(X[:, 0] / 200) + (X[:, 1] > 700) + X[:, 0] * X[:, 2] / 5e5


def error(model):
    X, y = sensors(2000, 1)
    return np.sqrt(np.mean((model.predict(X) - y) ** 2)) / y.std()


def constants(model, folder):
    tn.export_c(model, folder / "m.h")
    return int(re.search(r"Constants: (\d+)", (folder / "m.h").read_text())[1])


@pytest.mark.parametrize(("precision", "budget"), [("float32", 600), ("int8", 250)])
def test_a_small_model_fits_and_keeps_the_columns_that_matter(tmp_path, precision, budget):
    model = tn.Regressor(max_bytes=budget, precision=precision).fit(*sensors())
    assert constants(model, tmp_path) <= budget
    assert set(model.left_out_) <= {"x3", "x4"}
    assert error(model) < 0.15
    assert model.validation_score_ == pytest.approx(1 - error(model) ** 2, abs=0.02)


@pytest.mark.parametrize("precision", ["float32", "int8"])
@pytest.mark.filterwarnings("ignore:The model is no better")  # it has two parameters
def test_a_budget_too_small_gives_the_least_that_would_do(tmp_path, precision):
    X, y = sensors(600)
    with pytest.raises(ValueError, match="max_bytes=10 is too small") as refusal:
        tn.Classifier(max_bytes=10, precision=precision).fit(X, y > 1)
    least = int(re.search(r"would do is (\d+)", str(refusal.value))[1])
    model = tn.Classifier(max_bytes=least, precision=precision).fit(X, y > 1)
    assert constants(model, tmp_path) == least


def test_a_model_that_already_fits_is_kept_and_given_layers_stay():
    shape = {"hidden_layer_sizes": (8,), "n_networks": 1}
    plain, roomy, tight = (
        tn.Regressor(**shape, max_bytes=budget).fit(*sensors()) for budget in (None, 9999, 300)
    )
    assert np.array_equal(plain.networks_[0].parameters, roomy.networks_[0].parameters)
    assert tight.networks_[0].sizes[1:] == (8, 1) and tight.left_out_


@pytest.mark.parametrize("settings", [{"max_bytes": 300}, {"precision": "int8", "n_networks": 1}])
def test_the_score_is_the_delivered_models_on_rows_that_nothing_learned_from(settings):
    X, y = sensors(400)
    model = tn.Regressor(**settings)
    outcome = model.train(X, y, None, None, None)
    split = outcome.split
    rows = split.test if len(split.test) else split.folds(1)[0].validation
    model.adopt(outcome.fitted)
    assert model.validation_score_ == pytest.approx(model.score(X[rows], y[rows]), abs=1e-6)
    assert "n_networks" in settings or not np.isin(rows, split.learning).any()


def test_a_small_model_knows_which_columns_had_blanks():
    X, y = sensors(600)
    X[::50, 0] = np.nan
    model = tn.Regressor(max_bytes=150, precision="int8").fit(X, y)
    rows = np.array([[np.nan, 9, 9, 9, 9], [9, np.nan, 9, 9, 9]])
    assert model.outside_range(rows).tolist() == [False, True]


def test_steps_between_few_whole_readings_survive_rounding():
    generator = np.random.default_rng(0)
    X = generator.choice([1.0, 2, 3, 9, 10, 400, 401, 2000], (3000, 2))
    y = (X % 3).prod(axis=1) + generator.normal(0, 0.05, 3000)
    assert tn.Regressor(precision="int8", split="random").fit(X, y).score(X, y) > 0.99


def test_a_dead_neurons_large_weight_does_not_coarsen_the_others(monkeypatch):
    def error_with(weight):
        def with_a_dead_neuron(model, *rest):
            [network] = model.networks
            network.biases[0][0], network.weights[1][0, 0] = -100, weight
            return quantize(model, *rest)

        monkeypatch.setattr(stage, "quantize", with_a_dead_neuron)
        model = tn.Regressor(hidden_layer_sizes=(32,), n_networks=1, precision="int8")
        return error(model.fit(*sensors()))

    assert error_with(50) < 1.1 * error_with(0)


def test_a_lone_wild_reading_does_not_coarsen_the_others():
    X, y = sensors()
    X[0, 0] = 1e15
    assert error(tn.Regressor(precision="int8").fit(X, y)) < 0.1


def test_a_small_model_follows_the_trend_of_its_teacher_past_the_last_date():
    generator, days = np.random.default_rng(0), np.arange(800)
    heat = 15 + 10 * np.sin(days / 58.1) + generator.normal(0, 3, 800)
    y = days / 40 - (heat - 20) ** 2 / 20 + generator.normal(0, 1, 800)
    dates = np.datetime64("2020-01-01") + days
    past, future = ({"day": dates[part], "heat": heat[part]} for part in np.split(days, [400]))
    full, small = (tn.Regressor(max_bytes=n).fit(past, y[:400]) for n in (None, 1500))
    assert 0 < np.abs(small.predict(future) - full.predict(future)).mean() < 0.6  # of the noise


def test_a_column_is_worth_what_it_does_to_the_output_and_not_its_weights():
    X = sensors(500)[0][:, :2]
    encoder = tn.Regressor(hidden_layer_sizes=()).fit(X, X.sum(axis=1)).snapshot().predictor.encoder
    wide, second = tn.Network([encoder.encoding.features, 3, 1]), encoder.encoding.sources == 1
    wide.weights[0][:] = ~second, 9 * second, 9 * second  # the last two neurons cancel
    wide.weights[1][:] = 1, 1, -1
    wide.biases[0][:] = 0
    offers = offers_of(Predictor(encoder, [wide]), X)
    gains = {offer.position: offer.curves.gains.max() for offer in offers}
    assert gains[0] > 100 * gains.get(1, 0)


def test_integers_take_a_column_that_is_one_number_or_blank():
    X, y = sensors(300)
    X[:, 3] = np.where(y > 1, np.nan, 5.0)
    assert tn.Classifier(precision="int8", n_networks=1).fit(X, y > 1).score(X, y > 1) > 0.95


def test_a_small_model_of_noise_does_not_score():
    X, y = sensors(300)[0], np.random.default_rng(5).normal(size=300)
    with pytest.warns(tn.TrainingWarning, match="no better"):
        assert tn.Regressor(max_bytes=4000, precision="int8").fit(X, y).validation_score_ < 0.05


def test_integers_lose_under_two_percent_beside_floats_of_the_same_shape():
    shape = {"hidden_layer_sizes": (16, 8), "n_networks": 1}
    floats, integers = (
        tn.Regressor(**shape, precision=p).fit(*sensors()) for p in ("float32", "int8")
    )
    assert floats.networks_[0].sizes == integers.networks_[0].sizes
    assert error(integers) < 1.02 * error(floats)
    assert "in 8 bits" in integers.summary()


@pytest.mark.parametrize("name", ["int8_classes", "int8_targets", "int8_daily"])
def test_a_model_in_integers_is_saved_and_copied_whole(tmp_path, name):
    model = case(name).model
    tn.save(model, tmp_path / "m.tnn")
    for other in (
        tn.load(tmp_path / "m.tnn"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert np.array_equal(case(name)._replace(model=other).expected(), case(name).expected())


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data["layers"].pop(),
        lambda data: data["tables"].pop(),
        lambda data: data["tables"][0].__setitem__(3, data["tables"][0][3][::-1]),
        lambda data: data["layers"][0].__setitem__(0, data["layers"][0][0] * 0.5),
        lambda data: data["links"][0].__setitem__(1, 99),
        lambda data: data["scales"].__setitem__(0, 0),
    ],
)
def test_damaged_integers_are_refused(damage):
    data = case("int8_classes").model.to_dict()
    damage(data["integers"])
    with pytest.raises(ValueError, match="integers are malformed"):
        tn.Classifier.from_dict(data)


def test_probabilities_add_up_and_an_infinite_reading_is_refused():
    model, X = case("int8_classes")
    shares = model.predict_proba(X)
    assert np.allclose(shares.sum(axis=1), 1)
    with pytest.raises(ValueError, match="infinite"):
        model.predict(X | {"size": X["size"] * np.inf})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"max_bytes": 0}, "max_bytes"),
        ({"precision": "int4"}, "precision"),
        ({"precision": "int8", "activation": "tanh"}, "relu"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        tn.Regressor(**settings).fit(*sensors(50))
