"""Finds a file's columns by name and, for a model, by position."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ..names import fold, listed
from ..values.reading import Reading
from .file_table import FileTable, Vocabulary
from .source import Source

_NAMES_SHOWN = 12


@dataclass(frozen=True)
class Expected:
    """Describes the columns that a model reads."""

    readings: Mapping[str, Reading]
    categories: Mapping[str, Collection[str]] = field(default_factory=dict)  # folded
    # The lists of names that a file with no header may hold, in order of preference.
    arrangements: Sequence[Sequence[str]] = ()
    numbered: bool = False  # the model knows its columns by position only
    optional: Collection[str] = ()  # columns to copy as written, if a file has them

    def vocabulary(self) -> Vocabulary:
        """Return the model's names and categories, by which its table is found in a file."""
        names = set() if self.numbered else {fold(name) for name in self.readings}
        return Vocabulary(names, set().union(*self.categories.values()))

    def places_in(self, table: FileTable, extra: Collection[str] = ()) -> dict[str, int]:
        """Find each column that the model reads, and each `extra` one: by name, or by position."""
        names = [*self.readings, *extra]
        present = {fold(name) for name in table.names if name is not None}
        has_all_names = present.issuperset(fold(name) for name in self.readings)
        by_name = table.has_header and (has_all_names or not self.numbered)
        places = {} if by_name else self._by_position(table, names)
        others = [name for name in names if name not in places]
        found = find_columns(others, table.names, table.source, split_lists=False)
        places.update(zip(others, found, strict=True))
        return places

    def _by_position(self, table: FileTable, names: list[str]) -> dict[str, int]:
        source = table.source
        places = [place for place, name in enumerate(table.names) if name is not None]
        # The last columns may be blank in these rows, or be no columns at all.
        fewest = sum(place < table.required for place in places)
        names = [name for name in names if name in self.arrangements[0]]
        possible = [each for each in self.arrangements if set(names) <= set(each)]
        fitting = [each for each in possible if fewest <= len(each) <= len(places)]
        if not fitting:
            has = f"{fewest} columns" if table.has_header else f"{fewest} columns and no header"
            needs = " or ".join(str(count) for count in sorted({len(each) for each in possible}))
            reads = listed(min(possible, key=len), _NAMES_SHOWN)
            raise source.error(f"it has {has}, but the model needs {needs}. It reads {reads}.")
        first, *others = ({name: places[each.index(name)] for name in names} for each in fitting)
        if any(other != first for other in others):
            raise source.error(
                "it has no header and its last column is empty, so it is not clear whether it "
                "holds the target. Add a header, or write NA for a blank."
            )
        if table.has_header:
            note = "The model knows its columns by position, so their names were not used."
            source.notes.add(note)
        elif not self.numbered:
            taken = listed(fitting[0], _NAMES_SHOWN)
            source.notes.add(f"With no header, the columns were taken to be {taken}.")
        table.required = max(table.required, max(first.values()) + 1)
        return first


def find_columns(
    wanted: Collection[str], names: Sequence[str | None], source: Source, split_lists: bool = True
) -> list[int]:
    """Return the place of each wanted name. A flag's value that is no name may list several."""
    if not wanted:
        return []
    places = {fold(name): place for place, name in enumerate(names) if name is not None}
    single_names = []
    for name in wanted:
        is_list = split_lists and source.options.flags and fold(name) not in places
        single_names += name.split(",") if is_list else [name]
    if missing := [name for name in single_names if fold(name) not in places]:
        raise _no_such_columns(missing, [name for name in names if name], source)
    return [places[fold(name)] for name in single_names]


def _no_such_columns(missing: list[str], names: list[str], source: Source) -> ValueError:
    from difflib import get_close_matches

    spelled = {fold(name): name for name in names}
    close = get_close_matches(fold(missing[0]), spelled, n=1)
    hint = f"Did you mean {spelled[close[0]]!r}? " if close else ""
    columns = "is no column" if len(missing) == 1 else "are no columns"
    present = listed(names, _NAMES_SHOWN)
    return source.error(f"there {columns} {listed(missing)}. {hint}It has {present}.")
