import pytest

from tinynn.tables.name_hints import COUNTER, ID, TIME, UNIX_TIME, name_hint


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("customerId", ID),
        ("ORDER ID", ID),
        ("Unnamed: 0", ID),
        ("index", ID),
        ("price_index", COUNTER),
        ("uptime (ms)", TIME),
        ("created_at", UNIX_TIME),
        ("humid", None),
        ("row_position", None),
        ("years_served", None),
    ],
)
def test_only_a_whole_last_word_is_a_hint(name, hint):
    assert name_hint(name) == hint
