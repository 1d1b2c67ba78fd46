"""Bringing one lesson up to date around the learner's work. docs/updates.md has the rules.

Three things take part: the learner's notebook, the old edition that it began as, and a fresh copy
of the new edition. The result has the order of the new edition. Whatever the learner added stays
with the cell that it followed, or with the exercise that it led up to.

An `index` is a position among the learner's cells, an `old_place` is one in the old edition, and a
`place` is one in the new edition.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from mcp_lab.course import editions, notes
from mcp_lab.course.editions import (
    METADATA,
    Cell,
    Edition,
    Fingerprint,
    Notebook,
    digest,
    pieces,
    source,
)
from mcp_lab.course.matching import ALIKE, match_cells, match_editions, unmoved_cells
from mcp_lab.course.needs import allowed_to_fail, keep_running
from mcp_lab.course.placing import TOP, Places
from mcp_lab.course.remarks import HEADING, remark_in


@dataclass
class Merged:
    notebook: Notebook
    worked_in: bool
    """Whether the earlier file held anything of the learner's, outputs included."""
    conflicts: int
    """How many cells both the learner and the course have changed."""
    changed_tasks: list[str]
    """The exercises that the learner has answered, and whose task is now worded differently."""
    same_in_english: bool
    """Whether the two editions differ only in their translation."""


@dataclass
class _Group:
    """One of the learner's cells, with the cells after it that they split off from it."""

    index: int
    cell: Cell
    split_off: list[Cell] = field(default_factory=list)

    def outdated(self) -> list[Cell]:
        """Its cells, once the lesson no longer runs our version of them."""
        return [allowed_to_fail(cell) for cell in [self.cell, *self.split_off]]

    @property
    def text(self) -> str:
        return "\n\n".join(source(cell) for cell in [self.cell, *self.split_off])


def merge(theirs: Notebook, old: Edition, fresh: Notebook, language: str) -> Merged:
    """Update `theirs`, which began as the edition `old`, to the working copy `fresh`."""
    new = editions.from_lines(fresh["metadata"][METADATA]["cells"])
    outdated = editions.outdated_answers(theirs, old, new)
    merger = _CellMerger(theirs["cells"], old, fresh["cells"], new, set(outdated), language)
    cells = keep_running(merger.merged_cells(), theirs["cells"], new, language)
    cells = _with_unique_ids(cells, new)

    stamp = dict(fresh["metadata"][METADATA])
    if outdated:
        stamp["older"] = outdated
    notebook = theirs | {
        "cells": cells,
        "metadata": fresh["metadata"] | theirs.get("metadata", {}) | {METADATA: stamp},
        "nbformat_minor": max(theirs.get("nbformat_minor", 0), 5),  # cells have ids
    }
    return Merged(
        notebook,
        worked_in=_holds_work(theirs, old),
        conflicts=merger.conflicts,
        changed_tasks=merger.changed_tasks,
        same_in_english=_in_english(old) == _in_english(new),
    )


def _in_english(edition: Edition) -> list[Fingerprint]:
    return [replace(cell, digest=cell.english_digest) for cell in edition]


def _holds_work(notebook: Notebook, edition: Edition) -> bool:
    """Whether a notebook's cells differ in any way from those that were handed out."""
    if len(notebook["cells"]) != len(edition):
        return True
    for cell, ours in zip(notebook["cells"], edition, strict=True):
        our_metadata = {"tags": list(ours.tags)} if ours.tags else {}
        if not ours.is_untouched(cell) or cell.get("outputs"):
            return True
        if cell.get("metadata", {}) != our_metadata:
            return True
    return False


class _CellMerger:
    def __init__(
        self,
        their_cells: list[Cell],
        old: Edition,
        fresh_cells: list[Cell],
        new: Edition,
        outdated_exercises: set[str],
        language: str,
    ) -> None:
        self.old = old
        self.new = new
        self.fresh_cells = fresh_cells
        self.outdated_exercises = outdated_exercises
        self.language = language
        self.conflicts = 0
        self.changed_tasks: list[str] = []

        # Notes about our cells are taken out, and written again for the new edition. A note about
        # a cell that is gone has no place there, so it stays, as if the learner had added it.
        self.cells: list[Cell] = []
        self.earlier_notes: set[notes.Subject] = set()
        for cell in their_cells:
            subject = notes.subject(cell)
            if subject and subject.kind != "gone":
                self.earlier_notes.add(subject)
            else:
                self.cells.append(cell)

        self.old_place_of = match_cells(self.cells, old)  # by index
        old_texts = {at: source(self.cells[index]) for index, at in self.old_place_of.items()}
        new_texts = [source(cell) for cell in fresh_cells]
        self.new_place_of = match_editions(old, new, old_texts, new_texts)  # by old place
        self.old_version: dict[int, Fingerprint] = {}  # by place
        for old_place, place in self.new_place_of.items():
            self.old_version[place] = old[old_place]

    def merged_cells(self) -> list[Cell]:
        places = Places(self.old, self.new, self.new_place_of)
        before: dict[int, list[Cell]] = defaultdict(list)
        at: dict[int, list[Cell]] = {}
        after: dict[int, list[Cell]] = defaultdict(list)
        # A cell that the learner moved stays there, unless we have changed the order too. Then it
        # could land above what it needs.
        in_our_order = (
            set(self.old_place_of) if places.reordered else unmoved_cells(self.old_place_of)
        )
        above = TOP  # the old place of the last cell of ours
        added: list[Cell] = []  # what has followed it
        for group in self._groups():
            old_place = self.old_place_of.get(group.index)
            if old_place is None:
                added.append(group.cell)
                continue
            place = self.new_place_of.get(old_place)
            typed_above, typed_below = self._take_out_remark(group, old_place)
            added += typed_above
            if place is None:
                kept = self._removed_by_us(group, self.old[old_place])
            else:
                kept = self._updated(group, place)
            if group.index not in in_our_order:
                added += kept + typed_below
                if place is not None:
                    at[place] = []
                continue

            if place is not None:
                count = places.lead_in(added, above, old_place, group.cell, self._answer(old_place))
                if self._had_note("both", place):
                    # The cell above that note is the learner's version, and stays next to ours.
                    count = min(max(count, 1), len(added))
                staying = len(added) - count
                added, before[place] = added[:staying], added[staying:]
                at[place], kept = kept, []
            after[places.below(above)] += added
            above, added = old_place, kept + typed_below
        after[places.below(above)] += added

        cells = after[TOP]
        for place in range(len(self.new)):
            cells += before[place]
            if place in at:
                cells += at[place]
            else:
                cells += self._new_or_deleted(place)
            cells += after[place]
        return cells

    def _take_out_remark(self, group: _Group, old_place: int) -> tuple[list[Cell], list[Cell]]:
        """Make a cell of what was typed into a text that we have since changed or cut.

        It is returned as the cells to go above and below. The group is left with our old text.
        """
        old, place = self.old[old_place], self.new_place_of.get(old_place)
        if group.cell["cell_type"] != "markdown" or old.is_untouched(group.cell):
            return [], []
        if place is not None and not self._is_reworded(old, self.new[place]):
            return [], []
        if place is not None and self.new[place].is_untouched(group.cell):
            return [], []
        whole = group.cell | {"source": group.text}
        if old.is_untouched(whole):  # It was only split.
            group.cell, group.split_off = whole, []
            return [], []
        remark = remark_in(whole, old)
        if remark is None:
            return [], []
        typed = group.cell | notes.text_cell(remark.typed) | {"id": ""}  # with any attachments
        group.cell, group.split_off = group.cell | {"source": remark.ours}, []
        if not remark.typed.strip():
            return [], []
        return ([typed], []) if remark.is_above else ([], [typed])

    def _is_reworded(self, old: Fingerprint, new: Fingerprint) -> bool:
        """Whether our text has changed, other than by a change of language."""
        if old.digest == new.digest:
            return False
        if old.english_digest != new.english_digest:
            return True
        for subject in self.earlier_notes:
            if subject.kind == "translation" and subject.cell_digest.startswith(old.english_digest):
                return False  # Their cell is in another language than the rest.
        return old.english_digest not in (old.digest, new.digest)  # The translation was revised.

    def _answer(self, task_place: int) -> Cell | None:
        """The learner's cell for the starter that followed a task in the old edition."""
        for index, old_place in self.old_place_of.items():
            if old_place == task_place + 1:
                return self.cells[index]
        return None

    def _folded(self, group: _Group) -> Cell:
        return notes.folded(group.cell | {"id": ""}, group.text, self.language)

    def _groups(self) -> list[_Group]:
        groups: list[_Group] = []
        for index, cell in enumerate(self.cells):
            if groups and self._is_split_from(index, groups[-1]):
                groups[-1].split_off.append(cell)
            else:
                groups.append(_Group(index, cell))
        return groups

    def _is_split_from(self, index: int, above: _Group) -> bool:
        """Whether an added cell is mostly lines from our cell above it, which has been edited."""
        if index in self.old_place_of or above.index not in self.old_place_of:
            return False
        ours = self.old[self.old_place_of[above.index]]
        if ours.is_untouched(above.cell):
            return False
        if self.cells[index]["cell_type"] != above.cell["cell_type"]:
            return False
        lines = pieces(self.cells[index])
        return len(lines & ours.pieces) > ALIKE * len(lines)

    def _removed_by_us(self, group: _Group, old: Fingerprint) -> list[Cell]:
        """What is left of a cell that the lesson no longer has."""
        if old.is_untouched(group.cell):
            return []
        if _has_heading(group.cell):
            return [self._folded(group)]
        note = notes.note("gone", old.english_digest, self.language)
        return [*group.outdated(), note]

    def _updated(self, group: _Group, place: int) -> list[Cell]:
        """What becomes of a cell that both the learner's notebook and the new edition have."""
        old, new = self.old_version[place], self.new[place]
        theirs, fresh = group.cell, self.fresh_cells[place]
        edited = not old.is_untouched(theirs) and not new.is_untouched(theirs)
        # A starter is never given twice: run, it would replace the answer with an empty one.
        if edited and self._is_reworded(old, new) and not new.exercise:
            self.conflicts += 1
            if _has_heading(theirs):
                return [fresh, self._folded(group)]
            return [*group.outdated(), self._note("both", place), fresh]

        cells = []
        if self._had_note("both", place):
            cells.append(self._note("both", place))
        cells += self._task_note(place)
        # Their cell is kept even if it is just like ours, since it has their outputs.
        content = theirs if edited or new.is_untouched(theirs) else fresh
        cells.append(content | {"id": new.id, "metadata": _merged_metadata(theirs, old, new)})
        cells += group.split_off
        if edited:
            cells += self._starter_note(place)
            cells += self._translation_note(theirs, place)
        return cells

    def _translation_note(self, theirs: Cell, place: int) -> list[Cell]:
        """Our text for an edited cell, for as long as theirs is in another language."""
        old, new = self.old_version[place], self.new[place]
        edited_digest = old.digest
        for subject in self.earlier_notes:
            english_digest, _, earlier_digest = subject.cell_digest.partition("_")
            if subject.kind == "translation" and english_digest == old.english_digest:
                edited_digest = earlier_digest
        prose = source(self.fresh_cells[place])
        if new.cell_type != "markdown" or edited_digest == new.digest or prose in source(theirs):
            return []
        return [notes.translation(new.english_digest, edited_digest, self.language, prose)]

    def _new_or_deleted(self, place: int) -> list[Cell]:
        """What stands for a cell of the new edition that the learner's notebook lacks."""
        old, new = self.old_version.get(place), self.new[place]
        # If its exercise is answered in another cell, a starter is only shown, in a note.
        if old and any(new.is_answered_in(cell) for cell in self.cells):
            return self._task_note(place) + self._starter_note(place)
        if new.exercise and any(new.exercise in editions.checked(cell) for cell in self.cells):
            return [self._note("starter", place)]
        if old and old.english_digest == new.english_digest:
            return []  # The learner deleted it, and it has not changed since.
        return [self.fresh_cells[place]]

    def _task_note(self, place: int) -> list[Cell]:
        """A note if the task has changed since it was answered, or if it had that note before."""
        old, new = self.old_version[place], self.new[place]
        changed = old.task_digest != new.task_digest and new.exercise in self.outdated_exercises
        if changed:
            self.changed_tasks.append(new.exercise)
        if changed or self._had_note("task", place):
            return [self._note("task", place)]
        return []

    def _starter_note(self, place: int) -> list[Cell]:
        """A note if this is a starter that has changed, or if it had that note before."""
        old, new = self.old_version[place], self.new[place]
        changed = new.exercise != "" and old.english_digest != new.english_digest
        if changed:
            self.conflicts += 1
        if changed or self._had_note("starter", place):
            return [self._note("starter", place)]
        return []

    def _had_note(self, kind: notes.Kind, place: int) -> bool:
        return notes.Subject(kind, self.old_version[place].english_digest) in self.earlier_notes

    def _note(self, kind: notes.Kind, place: int) -> Cell:
        new = self.new[place]
        code = source(self.fresh_cells[place]) if kind == "starter" else ""
        return notes.note(kind, new.english_digest, self.language, new.exercise, code)


def _has_heading(cell: Cell) -> bool:
    return cell["cell_type"] == "markdown" and bool(HEADING.search(source(cell)))


def _merged_metadata(theirs: Cell, old: Fingerprint, new: Fingerprint) -> dict[str, object]:
    """Whatever the learner set on their cell, with our new tags in place of our old ones."""
    metadata = dict(theirs.get("metadata", {}))
    tags = list(new.tags)
    for tag in metadata.pop("tags", []):
        if tag not in old.tags and tag not in new.tags:
            tags.append(tag)
    if tags:
        metadata["tags"] = tags
    return metadata


def _with_unique_ids(cells: list[Cell], new: Edition) -> list[Cell]:
    """Give an id to each cell that lacks one, or shares it. Our own cell has the first claim."""
    by_id = {fingerprint.id: fingerprint for fingerprint in new}
    ours, others = [], []
    for index, cell in enumerate(cells):
        fingerprint = by_id.get(cell.get("id", ""))
        if fingerprint and fingerprint.is_untouched(cell):
            ours.append(index)
        else:
            others.append(index)

    taken: set[str] = set()
    for index in ours + others:
        cell_id = cells[index].get("id", "")
        while not cell_id or cell_id in taken:
            cell_id = digest(f"{cell_id}{index}{source(cells[index])}")
        taken.add(cell_id)
        cells[index] = cells[index] | {"id": cell_id}
    return cells
