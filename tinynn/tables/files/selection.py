"""Finds columns by name and, for a model, by position."""

from collections.abc import Collection, Sequence

from ..names import fold
from .layout import Layout, listed
from .options import Expected
from .source import Source


def find_columns(
    wanted: Collection[str], names: Sequence[str | None], source: Source, lists: bool = True
) -> list[int]:
    """The place of each wanted name. A flag's value that is no name may list several."""
    if not wanted:
        return []
    places = {fold(name): place for place, name in enumerate(names) if name is not None}
    if source.options.flags and lists:
        wanted = [
            part
            for name in wanted
            for part in ([name] if fold(name) in places else name.split(","))
        ]
    missing = [name for name in wanted if fold(name) not in places]
    if missing:
        from difflib import get_close_matches

        close = get_close_matches(fold(missing[0]), places, 1)
        present = [name for name in names if name is not None]
        hint = f"Did you mean {names[places[close[0]]]!r}? " if close else ""
        columns = "is no column" if len(missing) == 1 else "are no columns"
        raise source.error(f"there {columns} {listed(missing)}. {hint}It has {listed(present)}.")
    return [places[fold(name)] for name in wanted]


def find_expected(expected: Expected, layout: Layout, source: Source) -> list[int]:
    """The place of each column that a model reads."""
    names = layout.names
    if layout.has_header:
        present = {fold(name) for name in names if name is not None}
        if not expected.numbered or present >= set(map(fold, expected.kinds)):
            return find_columns(expected.kinds, names, source, lists=False)
        source.note("The model knows its columns by position, so the header's names were not used.")
    places = [place for place, name in enumerate(names) if name is not None]
    # The last columns may be blank in these rows, or be no columns at all.
    fewest = sum(place < layout.required for place in places)
    fitting = [each for each in expected.arrangements if fewest <= len(each) <= len(places)]
    choices = [[places[each.index(name)] for name in expected.kinds] for each in fitting]
    if not choices:
        inputs = min(expected.arrangements, key=len)
        counts = " or ".join(map(str, sorted({len(each) for each in expected.arrangements})))
        raise source.error(
            f"it has {fewest} {'columns' if layout.has_header else 'columns and no header'}, but "
            f"the model needs {counts}. It reads {listed(inputs)}."
        )
    if any(choice != choices[0] for choice in choices):
        raise source.error(
            "it has no header and its last column is empty, so it is not clear whether it holds "
            "the target. Add a header, or write NA for a blank."
        )
    if not expected.numbered:
        source.note(f"With no header, the columns were taken to be {listed(fitting[0])}.")
    return choices[0]
