"""Types and scales a table as a fit does, without training anything."""

import numpy as np

from tinynn.estimators.data.labelled import Labelled
from tinynn.estimators.encode.features import columns_with_features
from tinynn.estimators.options import Options, Parameters
from tinynn.estimators.type.columns import type_columns
from tinynn.tables.encoder import Encoder
from tinynn.tables.table import as_table


def encoder_for(X):
    table = as_table(X)
    options = Options.checked(Parameters(), ("adam",))
    data = Labelled.of(table, np.zeros((table.rows, 1)), np.ones(table.rows))
    columns, _, _ = type_columns(options, data)
    return Encoder(columns_with_features(options, columns), table.named)
