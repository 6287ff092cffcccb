"""Reads a column of text as categories, and decides which of its words are blanks."""

from dataclasses import replace

from ..cells import Text
from ..names import listed
from .conventions import Origin
from .kinds import BLANKS, BLANKS_AMONG_WORDS, SPREADSHEET_ERRORS, spellings
from .reading import Reading, Typed
from .text_column import PROBED_LABELS


def read_words(name: str, text: Text, reading: Reading, origin: Origin) -> Typed:
    """Return the column without its blanks, and a reading that remembers how they were written."""
    told = spellings(frozenset(), reading.blanks, origin.options.not_blanks)
    guessed = [word for word in _usual_blanks(name, text, origin) if word not in told]
    blanks = told.union(guessed)
    if not blanks.isdisjoint(text.labels):
        text = text.relabelled(["" if label in blanks else label for label in text.labels])
    if name not in origin.categories:
        _note_findings(name, text, guessed, origin)
    return Typed(text, replace(reading, kind="category", blanks=(*reading.blanks, *guessed)))


def _usual_blanks(name: str, text: Text, origin: Origin) -> list[str]:
    """Return the labels, such as NA, that are blanks in a format without nulls of its own."""
    if origin.has_nulls:
        return []
    usual = BLANKS_AMONG_WORDS.difference(origin.categories.get(name, ()))
    found = sorted(spellings(usual, (), origin.options.not_blanks).intersection(text.labels))
    without_na = [word for word in found if word.lower() != "na"]
    told_na = "na" in (word.lower() for word in origin.options.blanks)
    if found == without_na or told_na or name in origin.categories or not _are_short_codes(text):
        return found
    blank = origin.options.spell("blanks", "NA")
    origin.note(f"Kept 'NA' in column {name!r} as a code ({blank} blanks it).", "NA kept", name)
    return without_na


def _are_short_codes(text: Text) -> bool:
    """Return whether the labels are mostly like EU and AS, among which NA is one more."""
    words = [word for word in text.labels[:PROBED_LABELS] if word.lower() not in BLANKS]
    pairs = sum(len(word) == 2 and word.isalpha() and word.lower() != "no" for word in words)
    letters = sum(len(word) == 1 for word in words)
    return pairs > 0 and pairs + letters >= 0.6 * len(words)


def _note_findings(name: str, text: Text, guessed: list[str], origin: Origin) -> None:
    where = f"in column {name!r}"
    if guessed:
        keep = origin.options.spell("not_blanks", guessed[0])
        note = f"Read {listed(guessed)} {where} as blank ({keep} keeps it)."
        origin.note(note, kind=f"blank {guessed}", column=name)
    errors = sorted(SPREADSHEET_ERRORS.intersection(text.labels))
    if errors:
        blank = origin.options.spell("blanks", errors)
        note = f"Kept a spreadsheet's error {listed(errors)} {where} as text ({blank} blanks it)."
        origin.note(note, kind="spreadsheet errors", column=name)
