"""Finds a file's columns by name and, for a model, by position."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ..names import fold, listed
from ..values.reading import Reading
from .layout import Layout
from .source import Source


@dataclass(frozen=True)
class Expected:
    """The columns that a model reads."""

    readings: Mapping[str, Reading]
    categories: Mapping[str, Collection[str]] = field(default_factory=dict)  # folded
    # The lists of names that a file with no header may hold, in order of preference.
    arrangements: Sequence[Sequence[str]] = ()
    numbered: bool = False  # the model knows its columns by position only

    def layout_of(self, source: Source) -> Layout:
        names = () if self.numbered else set(map(fold, self.readings))
        return Layout(source, names, set().union(*self.categories.values()))

    def places_in(self, layout: Layout, extra: Collection[str] = ()) -> dict[str, int]:
        """The place of each column that it reads and each `extra` one: by name, or by position."""
        names, source = [*self.readings, *extra], layout.source
        present = {fold(name) for name in layout.names if name is not None}
        by_name = not self.numbered or present >= set(map(fold, self.readings))
        found = {} if layout.has_header and by_name else self._by_position(layout, names)
        rest = [name for name in names if name not in found]
        found.update(zip(rest, find_columns(rest, layout.names, source, False), strict=True))
        return found

    def _by_position(self, layout: Layout, names: list[str]) -> dict[str, int]:
        source = layout.source
        places = [place for place, name in enumerate(layout.names) if name is not None]
        # The last columns may be blank in these rows, or be no columns at all.
        fewest = sum(place < layout.required for place in places)
        names = [name for name in names if name in self.arrangements[0]]
        possible = [each for each in self.arrangements if set(names) <= set(each)]
        fitting = [each for each in possible if fewest <= len(each) <= len(places)]
        choices = [{name: places[each.index(name)] for name in names} for each in fitting]
        if not choices:
            counts = " or ".join(map(str, sorted(set(map(len, possible)))))
            raise source.error(
                f"it has {fewest} columns{' and no header' * (not layout.has_header)}, but the "
                f"model needs {counts}. It reads {listed(min(possible, key=len), 12)}."
            )
        if any(choice != choices[0] for choice in choices):
            raise source.error(
                "it has no header and its last column is empty, so it is not clear whether it "
                "holds the target. Add a header, or write NA for a blank."
            )
        if layout.has_header:
            source.note("The model knows its columns by position, so their names were not used.")
        elif not self.numbered:
            source.note(f"With no header, the columns were taken to be {listed(fitting[0], 12)}.")
        layout.required = max(layout.required, max(choices[0].values()) + 1)
        return choices[0]


def find_columns(
    wanted: Collection[str], names: Sequence[str | None], source: Source, lists: bool = True
) -> list[int]:
    """The place of each wanted name. A flag's value that is no name may list several."""
    places = {fold(name): at for at, name in enumerate(names if wanted else ()) if name is not None}
    if source.options.flags and lists:
        parts = ([name] if fold(name) in places else name.split(",") for name in wanted)
        wanted = [name for part in parts for name in part]
    if missing := [name for name in wanted if fold(name) not in places]:
        from difflib import get_close_matches

        close = get_close_matches(fold(missing[0]), places, 1)
        hint = f"Did you mean {names[places[close[0]]]!r}? " if close else ""
        columns = "is no column" if len(missing) == 1 else "are no columns"
        present = listed(list(filter(None, names)), 12)
        raise source.error(f"there {columns} {listed(missing)}. {hint}It has {present}.")
    return [places[fold(name)] for name in wanted]
