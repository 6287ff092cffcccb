"""scikit-learn's models at their defaults, with the preprocessing that a raw table needs."""

from typing import Any

import pandas as pd
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler


def split_columns(X: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The numeric columns, and the categories. IDs and free text would only hurt the peers."""
    numbers = list(X.select_dtypes(["number", "bool"]))
    others = X.drop(columns=numbers).select_dtypes(exclude="datetime")
    return numbers, [name for name in others if X[name].nunique() <= min(255, X[name].count() / 2)]


def mlp(X: pd.DataFrame, classify: bool, **options: Any) -> Any:
    numbers, categories = split_columns(X)
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories),
    )
    if classify:
        return make_pipeline(encoder, MLPClassifier(random_state=0, **options))
    network = MLPRegressor(random_state=0, **options)
    return make_pipeline(encoder, TransformedTargetRegressor(network, transformer=StandardScaler()))


def boosted_trees(X: pd.DataFrame, classify: bool) -> Any:
    numbers, categories = split_columns(X)
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=float("nan"))
    trees = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
    return make_pipeline(
        make_column_transformer((codes, categories), ("passthrough", numbers)),
        trees(categorical_features=list(range(len(categories))) or None, random_state=0),
    )
