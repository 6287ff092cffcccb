import io
import sys

import pytest

import tinynn as tn
from tinynn._native import jobs
from tinynn.training import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def drawn(monkeypatch, screen, call, delay=-1):
    monkeypatch.setattr(progress, "DELAY", delay)
    monkeypatch.setattr(sys, "stderr", screen)
    call()
    return screen.getvalue()


def count_to_seven(enabled=None):
    with progress.bar(10, "epoch", enabled) as show:
        show(7)


@pytest.mark.parametrize(
    ("screen", "enabled", "shown"),
    [(Terminal, None, 1), (Terminal, False, 0), (io.StringIO, None, 0), (io.StringIO, True, 1)],
)
def test_the_bar_is_for_terminals_unless_asked_for(monkeypatch, screen, enabled, shown):
    text = drawn(monkeypatch, screen(), lambda: count_to_seven(enabled))
    assert "7/10" in text if shown else text == ""


def test_a_notebook_gets_the_bar(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    assert "7/10" in drawn(monkeypatch, io.StringIO(), count_to_seven)


def test_a_short_run_shows_nothing(monkeypatch):
    assert drawn(monkeypatch, Terminal(), count_to_seven, delay=3600) == ""


def test_the_bar_is_wiped_when_the_run_ends(monkeypatch):
    *_, last_line, after = drawn(monkeypatch, Terminal(), count_to_seven).split("\r")
    assert last_line.isspace() and after == ""


@pytest.mark.parametrize(
    ("settings", "total", "unit"),
    [({"epochs": 40}, "/40 ", "epochs"), ({"epochs": 2}, "/4 ", "steps")],
)
def test_fit_counts_epochs_unless_they_are_too_few(monkeypatch, settings, total, unit):
    run = jobs.run

    def run_and_report(call, work, show=None):
        if show:
            show(1)
        return run(call, work)

    monkeypatch.setattr(jobs, "run", run_and_report)
    net, data = tn.Network([2, 1]), tn.datasets.gate("or")
    text = drawn(
        monkeypatch, Terminal(), lambda: net.fit(*data, **settings, batch_size=2, warn=False)
    )
    assert total in text and unit in text
