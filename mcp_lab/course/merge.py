"""Bringing one lesson up to date around the learner's work. docs/updates.md has the rules.

The new edition is the frame. Each of its cells has a slot, and whatever the learner added or moved
follows the slot of the cell that it followed before.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from mcp_lab.course import editions, notes
from mcp_lab.course.editions import METADATA, Cell, Edition, Notebook, digest, pieces, source
from mcp_lab.course.matching import ALIKE, in_order, recognize, successors


@dataclass
class Merged:
    notebook: Notebook
    worked_in: bool = False
    """Whether the earlier file held anything of the learner's, outputs included."""
    conflicts: int = 0
    changed_tasks: list[str] = field(default_factory=list)


def merge(theirs: Notebook, old: Edition, fresh: Notebook, language: str) -> Merged:
    """Update `theirs`, which began as the edition `old`, to the working copy `fresh`."""
    return _Merge(theirs, old, fresh, language).run()


class _Merge:
    def __init__(self, theirs: Notebook, old: Edition, fresh: Notebook, language: str) -> None:
        self.theirs, self.old, self.fresh, self.language = theirs, old, fresh, language
        self.new: Edition = editions.stamp(fresh)["cells"]
        self.heirs = successors(old, self.new)
        self.forebears = {j: old[i] for i, j in self.heirs.items()}
        self.outdated = editions.outdated_answers(theirs, old, self.new)
        self.result = Merged({})

        # Notes about our cells are taken out, and written again for the new edition.
        self.cells: list[Cell] = []
        self.noted: set[tuple[str, str]] = set()
        for cell in theirs["cells"]:
            subject = notes.subject(cell)
            if subject and subject[0] != "gone":
                self.noted.add(subject)
            else:
                self.cells.append(cell)
        self.origins = recognize(self.cells, old)

    def run(self) -> Merged:
        cells = _with_unique_ids(self._arrange(), self.new)
        ours = self.fresh["metadata"][METADATA] | (
            {"older": self.outdated} if self.outdated else {}
        )
        self.result.notebook = self.theirs | {
            "cells": cells,
            "metadata": self.fresh["metadata"] | self.theirs.get("metadata", {}) | {METADATA: ours},
            "nbformat_minor": max(self.theirs.get("nbformat_minor", 0), 5),  # cells have ids
        }
        self.result.worked_in = not self._is_pristine()
        return self.result

    def _is_pristine(self) -> bool:
        return len(self.theirs["cells"]) == len(self.old) and all(
            given.is_untouched(cell)
            and not cell.get("outputs")
            and cell.get("metadata", {}) == ({"tags": list(given.tags)} if given.tags else {})
            for cell, given in zip(self.theirs["cells"], self.old, strict=True)
        )

    def _arrange(self) -> list[Cell]:
        slots: dict[int, list[Cell]] = {}
        followers: dict[int, list[Cell]] = defaultdict(list)
        unmoved, anchor = in_order(self.origins), -1
        for index, split_off in self._groups():
            cell, origin = self.cells[index], self.origins.get(index)
            if origin is None:
                followers[anchor].append(cell)
            elif (slot := self.heirs.get(origin)) is None:
                followers[anchor] += self._dropped(cell, split_off, origin)
            elif index in unmoved:
                slots[slot] = self._renewed(cell, split_off, slot)
                if ("both", self.old[origin].key) in self.noted and followers[anchor]:
                    slots[slot].insert(0, followers[anchor].pop())  # their version stays by ours
                anchor = self._last_part(origin, slot)
            else:
                slots[slot] = []
                followers[anchor] += self._renewed(cell, split_off, slot)

        cells = followers[-1]
        for slot in range(len(self.new)):
            cells += (slots[slot] if slot in slots else self._absent(slot)) + followers[slot]
        return cells

    def _groups(self) -> list[tuple[int, list[Cell]]]:
        """Each cell by its index, with the cells after it that the learner split off from it."""
        groups: list[tuple[int, list[Cell]]] = []
        for index, cell in enumerate(self.cells):
            origin = self.origins.get(groups[-1][0]) if groups else None
            if index not in self.origins and origin is not None:
                given, parts = self.old[origin], pieces(cell)
                edited = not given.is_untouched(self.cells[groups[-1][0]])
                if edited and len(parts & given.pieces) > ALIKE * len(parts):
                    groups[-1][1].append(cell)
                    continue
            groups.append((index, []))
        return groups

    def _last_part(self, origin: int, slot: int) -> int:
        """Where a cell of ours ends in the new edition, which may have split it."""
        moved_out = self.old[origin].pieces - self.new[slot].pieces
        last = slot
        for later in range(slot + 1, len(self.new)):
            if later in self.forebears:
                break
            if self.new[later].pieces & moved_out:
                last = later
        return last

    def _dropped(self, cell: Cell, split_off: list[Cell], origin: int) -> list[Cell]:
        given = self.old[origin]
        if given.is_untouched(cell):
            return []
        return [cell, *split_off, notes.note("gone", given.key, self.language)]

    def _renewed(self, cell: Cell, split_off: list[Cell], slot: int) -> list[Cell]:
        was, given, ours = self.forebears[slot], self.new[slot], self.fresh["cells"][slot]
        above = self._note("both", slot) if ("both", was.key) in self.noted else []
        if was.is_untouched(cell) or given.is_untouched(cell):
            kept = cell if given.is_untouched(cell) else ours
            middle = [_in_slot(kept, cell, was, given), *split_off]
            return [*above, *self._task_note(slot), *middle]
        if given.exercise or was.digest == given.digest:
            # A second starter that ran would replace the learner's answer with an empty one.
            middle = [_in_slot(cell, cell, was, given), *split_off]
            return [*above, *self._task_note(slot), *middle, *self._starter_note(slot)]
        self.result.conflicts += 1
        return [cell, *split_off, *self._note("both", slot), ours]

    def _absent(self, slot: int) -> list[Cell]:
        """A cell that is new, or that the learner deleted. That one returns if it has changed."""
        was, given = self.forebears.get(slot), self.new[slot]
        if any(map(given.is_answered_in, self.cells)) and was:
            return self._task_note(slot) + self._starter_note(slot)
        if given.exercise and any(given.exercise in editions.checked(c) for c in self.cells):
            return self._note("starter", slot)
        return [] if was and was.key == given.key else [self.fresh["cells"][slot]]

    def _task_note(self, slot: int) -> list[Cell]:
        was, given = self.forebears[slot], self.new[slot]
        if was.task != given.task and given.exercise in self.outdated:
            self.result.changed_tasks.append(given.exercise)
        elif ("task", was.key) not in self.noted:
            return []
        return self._note("task", slot)

    def _starter_note(self, slot: int) -> list[Cell]:
        was, given = self.forebears[slot], self.new[slot]
        if given.exercise and was.key != given.key:
            self.result.conflicts += 1
        elif ("starter", was.key) not in self.noted:
            return []
        return self._note("starter", slot)

    def _note(self, kind: notes.Kind, slot: int) -> list[Cell]:
        given = self.new[slot]
        code = source(self.fresh["cells"][slot]) if kind == "starter" else ""
        return [notes.note(kind, given.key, self.language, given.exercise, code)]


def _in_slot(content: Cell, theirs: Cell, was: editions.Given, given: editions.Given) -> Cell:
    """`content` under our id and tags, with whatever the learner set on their cell."""
    metadata = dict(theirs.get("metadata", {}))
    own = [tag for tag in metadata.pop("tags", []) if tag not in was.tags + given.tags]
    if tags := [*given.tags, *own]:
        metadata["tags"] = tags
    return content | {"id": given.id, "metadata": metadata}


def _with_unique_ids(cells: list[Cell], new: Edition) -> list[Cell]:
    """Give an id to each cell that lacks one, or shares it. Our own cell has the first claim."""
    ours = {given.id: given for given in new}

    def claim(index: int) -> bool:
        given = ours.get(cells[index].get("id", ""))
        return not (given and given.is_untouched(cells[index]))

    taken: set[str] = set()
    for index in sorted(range(len(cells)), key=claim):
        name = cells[index].get("id", "")
        while not name or name in taken:
            name = digest(f"{name}{index}{source(cells[index])}")
        taken.add(name)
        cells[index] = cells[index] | {"id": name}
    return cells
