from pathlib import Path

import numpy as np
import pytest

from tinynn.cli.task_choice import guess_task


def target(rows, first=0):
    """Return a target in which the values from `first` on have so many rows each."""
    return np.repeat(np.arange(first, first + len(rows), dtype=float), rows)


@pytest.mark.parametrize(
    ("rows", "first", "task"),
    [
        ([420, 80, 40, 22, 14, 9, 6, 5, 3, 1], 0, "regression"),
        ([300, 40, 8, 2], 0, "regression"),
        ([40, 85, 80, 55, 25, 10, 4, 1], 0, "regression"),
        ([400, 20, 22, 19, 21, 18, 20, 23, 17, 20], 0, None),
        ([245, 29, 29, 24, 29, 43, 26, 22, 26, 27], 0, None),
        ([300, 40, 20, 9, *[0] * 12, 1], 0, None),
        ([200, 90, 40, 20, 8, 3], 1, None),
        ([50] * 10, 0, "classification"),
        ([400, 30, 20], 0, "classification"),
        ([70, 76, 17, 13, 9, 29], 1, "classification"),
        ([10, 53, 681, 638, 199, 18], 3, "classification"),
    ],
)
def test_counts_are_told_from_classes_or_left_to_the_user(rows, first, task):
    assert guess_task(target(rows, first)).task == task


def save(visits, x):
    rows = [f"{each:.3f},{count:.0f}\n" for each, count in zip(x, visits, strict=True)]
    Path("t.csv").write_text("x,visits\n" + "".join(rows))


def test_visits_that_are_mostly_0_are_predicted_in_about_their_number(run):
    generator = np.random.default_rng(0)
    x = generator.normal(size=600)
    visits = generator.poisson(np.exp(0.9 * x - 0.9)).clip(max=9)
    save(visits, x)
    assert "regression, as it looks like a count" in run("train", "t.csv", "-o", "m.tnn")[0]
    predicted = np.array(run("predict", "m.tnn", "t.csv")[0].split()[1:], float)
    assert predicted.sum() == pytest.approx(visits.sum(), rel=0.1)


def test_the_question_names_both_flags(refusal):
    visits = target([400, 20, 22, 19, 21, 18, 20, 23, 17, 20])
    save(visits, np.arange(len(visits)) / 7)
    message = refusal("train", "t.csv", "-o", "m.tnn")
    assert "0 to 9, could be counts or classes. Pass --task regression" in message
    assert "--task classification" in message
