"""Where in the new edition the cells go that a learner added. merge.py explains the terms."""

import re
from collections.abc import Sequence

from mcp_lab.course.editions import Cell, Edition, Fingerprint, source
from mcp_lab.course.matching import exercise_at
from mcp_lab.course.needs import relies_on

TOP = -1
"""The place that is followed by the cells above all of ours."""


class Places:
    def __init__(self, old: Edition, new: Edition, new_place_of: dict[int, int]) -> None:
        self.old, self.new, self.new_place_of = old, new, new_place_of
        self.paired = set(new_place_of.values())

    @property
    def reordered(self) -> bool:
        places = [self.new_place_of[old_place] for old_place in sorted(self.new_place_of)]
        return places != sorted(places)

    def below(self, old_place: int) -> int:
        """The place to follow, for what followed a cell of the old edition."""
        if old_place == TOP:
            return TOP
        if old_place in self.new_place_of and exercise_at(self.old, old_place):
            return self.new_place_of[old_place]
        # If the cell was cut, the nearest content above it will do. An exercise will not, since it
        # may have gone anywhere.
        for above in range(old_place, TOP, -1):
            if not exercise_at(self.old, above) and (place := self._end_of(above)) is not None:
                return place
        return TOP

    def _end_of(self, old_place: int) -> int | None:
        """Where a cell ends in the new edition, which may have split it or joined it to another."""
        given = self.old[old_place]
        place = self.new_place_of.get(old_place)
        if place is None:
            return self._holder_of(given)
        if not given.pieces & self.new[place].pieces:  # The pairing was only a guess.
            holder = self._holder_of(given)
            return place if holder is None else holder

        moved_out = given.pieces - self.new[place].pieces
        above_the_next = self.new_place_of.get(old_place + 1, 0) - 1
        is_free = above_the_next != TOP and above_the_next not in self.paired
        if is_free and self.new[above_the_next].pieces & moved_out:
            return above_the_next
        last = place
        for later in range(place + 1, len(self.new)):
            if exercise_at(self.new, later):
                continue
            if later in self.paired:
                break
            if self.new[later].pieces & moved_out:
                last = later
        return last

    def _holder_of(self, given: Fingerprint) -> int | None:
        """The new cell that has most of an old one in it, if any has over a third."""
        holder, most = None, len(given.pieces) // 3
        if len(given.pieces) == 2:  # One line in common may be chance.
            most = 1
        for place, cell in enumerate(self.new):
            shared = len(cell.pieces & given.pieces)
            if (
                shared > most
                and cell.cell_type == given.cell_type
                and not exercise_at(self.new, place)
            ):
                holder, most = place, shared
        return holder

    def lead_in(
        self, added: Sequence[Cell], above: int, old_place: int, task: Cell, answer: Cell | None
    ) -> int:
        """How many of the last of the cells `added` above a task belong to its exercise.

        `above` is the old place of the cell that they follow.
        """
        if not exercise_at(self.old, old_place) or self.old[old_place].exercise:
            return 0
        starter = self.old[old_place + 1]
        earlier = self.old[above] if above != TOP and self.old[above].exercise else None
        for index, cell in enumerate(added):
            if _speaks_of(cell, starter) and not (earlier and _speaks_of(cell, earlier)):
                return len(added) - index
            # Earlier exercises stay above, so only a helper below other content has to come along.
            if answer and not earlier and relies_on(answer, cell):
                return len(added) - index
        # With no other sign, what follows an answer is about that answer, and what stands above
        # the close of a section is about that section.
        if earlier or not source(task).lstrip().startswith("#"):
            return 0
        return len(added)


def _speaks_of(cell: Cell, starter: Fingerprint) -> bool:
    """Whether a cell has an exercise's id, with or without its first 0, or its answer's name."""
    number = re.escape(starter.exercise.removeprefix("0"))
    if re.search(rf"(?<![\d.])0?{number}(?![\da-z])", source(cell)):
        return True
    # In prose, a name such as `follow` may be just a word.
    name = starter.answer_name
    if cell["cell_type"] != "code" and "_" not in name:
        name = f"`{name}`"
    return bool(name and re.search(rf"(?<!\w){name}(?!\w)", source(cell), re.ASCII))
