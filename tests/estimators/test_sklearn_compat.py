"""The estimators among scikit-learn's tools, and without them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import tinynn as tn

X, Y = load_iris(return_X_y=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [tn.Classifier(), tn.Regressor()], ids=repr)
def test_check_estimator_passes_but_for_sample_weight_equivalence(estimator):
    results = check_estimator(estimator, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    failed.pop("check_sample_weight_equivalence_on_dense_data", None)
    assert len(results) > 40
    assert not failed


def test_a_search_over_a_pipeline_finds_the_better_setting():
    pipeline = make_pipeline(StandardScaler(), tn.Classifier(n_networks=1))
    search = GridSearchCV(pipeline, {"classifier__drop": [[1, 2, 3], None]}, scoring="neg_log_loss")
    assert search.fit(X, Y).best_params_ == {"classifier__drop": None}


def test_cross_validation_takes_a_frame_with_text():
    frame = pd.DataFrame({"width": X[:, 1], "kind": np.array(["a", "b", "c"])[Y]})
    assert cross_val_score(tn.Classifier(n_networks=1), frame, Y).mean() > 0.98


def test_a_clone_has_the_parameters_and_shows_those_changed():
    model = clone(tn.Classifier((8,), class_weight="balanced"))
    assert repr(model) == "Classifier(hidden_layer_sizes=(8,), class_weight='balanced')"
    with pytest.raises(ValueError, match="no parameter 'alpha'"):
        model.set_params(alpha=1)


def test_both_estimators_have_the_same_defaults():
    classifier = {**tn.Classifier().get_params(), "loss": "auto"}
    assert classifier == {**tn.Regressor().get_params(), "class_weight": None}


def test_fitting_imports_no_peer():
    script = (
        "import sys, tinynn as tn\n"
        "tn.Classifier().fit([[0], [1]], ['a', 'b']).predict([[1]])\n"
        "assert not {'sklearn', 'pandas', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.filterwarnings("ignore")
def test_a_search_on_a_local_dask_cluster_gives_the_same_scores():
    distributed = pytest.importorskip("distributed")
    import joblib

    search = GridSearchCV(tn.Classifier(n_jobs=1), {"n_networks": [1, 2]}, cv=2, n_jobs=-1)
    search.set_params(scoring="neg_log_loss")
    expected = clone(search).set_params(n_jobs=1).fit(X, Y).cv_results_["mean_test_score"]
    cluster = distributed.LocalCluster(
        1, threads_per_worker=2, processes=False, host="127.0.0.1", protocol="tcp://",
        dashboard_address="127.0.0.1:0",
    )  # fmt: skip
    with cluster, distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        search.fit(X, Y)
    assert np.array_equal(search.cv_results_["mean_test_score"], expected)


def test_scikit_learn_before_1_6_can_tell_the_kind_of_estimator():
    kinds = [estimator._estimator_type for estimator in (tn.Classifier(), tn.Regressor())]
    assert kinds == ["classifier", "regressor"]


def test_weights_and_groups_are_routed_through_a_search_and_a_pipeline():
    groups, weights = np.arange(150) % 10, 1.0 * (Y < 2)
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        assert make_pipeline(scaler, tn.Classifier(n_networks=1)).fit(X, Y).score(X, Y) > 0.9
        model = tn.Classifier(n_networks=1).set_fit_request(sample_weight=True)
        piped = make_pipeline(scaler, clone(model)).fit(X, Y, sample_weight=weights, groups=groups)
        model.set_score_request(sample_weight=True)
        search = GridSearchCV(model, {"random_state": [0]}, cv=GroupKFold(2))
        search.fit(X, Y, sample_weight=weights, groups=groups)
    assert search.best_score_ > 0.95
    for fitted in (search.best_estimator_, piped[-1]):
        assert fitted.n_rows_ == 100 and "new groups" in fitted.summary()
