import numpy as np
import pytest

import tinynn as tn
from tinynn.explanations.page.axes import clock_axis, date_axis, number_axis
from tinynn.explanations.values import as_given, rounded, spell_cell


def test_cells_come_back_as_they_were_written(quick):
    rows = np.arange(60)
    X = {
        "cost": [f"${row - 20.5}" for row in rows * 7 % 60],
        "share": [f"{row % 9}%" for row in rows],
        "lap": [f"1:{row * 11 % 60:02}:05" for row in rows],
        "stamp": 1.7e9 + rows * 13 % 60 / 4,
        "day": np.datetime64("2024-02-29") + rows * 17 % 60,
    }
    y = (rows * 17 % 60) + (rows * 7 % 60) + rows % 9
    encoder = tn.Regressor(split="random", **quick).fit(X, y).snapshot().predictor.encoder
    cells = encoder.cells(X)
    spelled = [spell_cell(*pair) for pair in zip(encoder.used, cells[1].tolist(), strict=True)]
    assert spelled == ["-$13.5", "1%", "1:11:05", "1700000003.25", "2024-03-17"]
    days = as_given(encoder.used[-1], np.append(cells[:, -1], np.nan))
    assert (days[:-1] == X["day"]).all() and np.isnat(days[-1])


@pytest.mark.parametrize(
    ("value", "scale", "text"),
    [
        (12345.678, 3000, "12,346"),
        (0.012345, 0.01, "0.0123"),
        (-0.001, 50, "0.0"),
        (1_700_000_012.34, 60, "1,700,000,012.3"),
        (1.2345e-12, 1e-12, "1.23e-12"),
        (1.2345e20, 1e20, "1.23e+20"),
        (0.0, 0.0, "0.00"),
    ],
)
def test_a_number_gets_the_digits_that_its_spread_calls_for(value, scale, text):
    assert rounded(value, scale) == text


def seconds(date):
    return float(np.datetime64(date, "s").astype(int))


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (number_axis(1988, 2011), "1990 1995 2000 2005 2010"),
        (number_axis(-0.25, 0.6), "-0.2 0.0 0.2 0.4 0.6"),
        (number_axis(0, 2_400_000), "0 0.5m 1m 1.5m 2m"),
        (number_axis(2, 50_000, median=30), "10 100 1000 10k"),
        (number_axis(3, 3), "2.7 2.8 2.9 3.0 3.1 3.2 3.3"),
        (clock_axis(0, 86_000), "0:00 6:00 12:00 18:00"),
        (date_axis(seconds("1958-03"), seconds("2004-06")), "1960 1970 1980 1990 2000"),
        (
            date_axis(seconds("2024-01-20"), seconds("2024-05-03")),
            "2024-02 2024-03 2024-04 2024-05",
        ),
    ],
)
def test_axes_have_round_ticks(axis, labels):
    assert " ".join(label for _, label in axis.ticks) == labels
