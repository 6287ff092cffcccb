"""Lists the only words of a column's name that can change a model.

Values decide what a column is. A name breaks two ties that values cannot: whether whole numbers
that are all different are an ID, and whether plain numbers that are in order are a time.
"""

import re

ID = "ID"  # the column names its rows
COUNTER = "counter"  # it names its rows, unless it is a count that predicts the target
TIME = "time"  # it says when each row was recorded
MONTH = "month"  # it does so together with a year
UNIX_TIME = "Unix time"  # it is a time only if its numbers are as large as a Unix time

_LAST_WORDS = {
    ID: ("id", "uuid", "idx", "rownames"),
    COUNTER: ("index", "row", "no", "nr", "number", "serial", "key"),
    TIME: ("year", "timestamp", "stamp", "ts", "uptime", "millis", "micros"),
    MONTH: ("month",),
    UNIX_TIME: ("time", "date", "datetime", "epoch", "unix", "unixtime", "at"),
}
# Spreadsheets and pandas give these whole names to a column of row numbers.
_ROW_NUMBER_NAMES: tuple[list[str], ...] = (["index"], ["row"], ["unnamed", "0"])
_UNITS = ("s", "ms", "us", "ns", "utc")


def name_hint(name: str) -> str | None:
    """Return what the last word of a name suggests, such as ID for `customerId`, or None."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = re.findall(r"[^\W_]+", spaced.lower())
    if words in _ROW_NUMBER_NAMES or name.strip() in ("", "#"):
        return ID
    if not words:
        return None
    while len(words) > 1 and words[-1] in _UNITS:
        words.pop()
    for hint, last_words in _LAST_WORDS.items():
        if words[-1] in last_words:
            return hint
    return None
