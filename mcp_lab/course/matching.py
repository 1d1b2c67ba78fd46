"""Telling which cell is which: in the learner's notebook, and from one edition to the next.

Both are done in rounds, the surest evidence first. A cell that has been paired stays paired.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import SequenceMatcher

from mcp_lab.course.editions import Cell, Edition, checked, digest, pieces, source
from mcp_lab.course.remarks import HEADING

ALIKE = 0.5
"""The likeness from which two cells are taken for versions of one another."""


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    """The share of their lines or sentences that two cells have in common, from 0 to 1."""
    if not one and not other:
        return 0
    return 2 * len(one & other) / (len(one) + len(other))


class _Pairing:
    """Pairs the positions of two lists, `i` on the left and `j` on the right, one to one."""

    def __init__(self, left_count: int, right_count: int) -> None:
        self.pairs: dict[int, int] = {}
        self._free_left = set(range(left_count))
        self._free_right = set(range(right_count))

    def pair_best(self, score: Callable[[int, int], float | None]) -> None:
        """Pair the highest scores first, and of equal ones the earliest. None means no match."""
        candidates = []
        for i in self._free_left:
            for j in self._free_right:
                points = score(i, j)
                if points is not None:
                    candidates.append((-points, i, j))
        for _, i, j in sorted(candidates):
            if i in self._free_left and j in self._free_right:
                self.pairs[i] = j
                self._free_left.remove(i)
                self._free_right.remove(j)

    def pair_where(self, matches: Callable[[int, int], bool]) -> None:
        """Pair those that match, the earliest first."""
        self.pair_best(lambda i, j: 1 if matches(i, j) else None)


def match_cells(cells: Sequence[Cell], edition: Edition) -> dict[int, int]:
    """For each of a learner's cells that began as ours, edited or not, its place in the edition.

    Of a cell and its copies, one is ours, and the rest count as added.
    """
    digests = [digest(source(cell)) for cell in cells]
    cell_pieces = [pieces(cell) for cell in cells]
    exercises = [checked(cell) for cell in cells]
    in_runs = _matching_runs(digests, [ours.digest for ours in edition])

    def same_id(i: int, j: int) -> bool:
        return cells[i].get("id") == edition[j].id

    def same_text(i: int, j: int) -> bool:
        return digests[i] == edition[j].digest and cells[i]["cell_type"] == edition[j].cell_type

    def edited_from(i: int, j: int) -> float | None:
        if cells[i]["cell_type"] != edition[j].cell_type:
            return None
        score = likeness(cell_pieces[i], edition[j].pieces)
        if edition[j].exercise in exercises[i]:
            return score + 1  # Checking the same exercise outranks any likeness.
        return score if score >= ALIKE else None

    pairing = _Pairing(len(cells), len(edition))
    pairing.pair_where(lambda i, j: same_id(i, j) and same_text(i, j))
    pairing.pair_where(same_id)
    # Runs first, so that without ids a copy elsewhere is not taken for the cell in its place.
    pairing.pair_where(lambda i, j: same_text(i, j) and (i, j) in in_runs)
    pairing.pair_where(same_text)
    pairing.pair_best(edited_from)
    return pairing.pairs


def _matching_runs(left: list[str], right: list[str]) -> set[tuple[int, int]]:
    """The pairs of positions that a diff of the two lists would show as unchanged."""
    pairs = set()
    for run in SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks():
        for offset in range(run.size):
            pairs.add((run.a + offset, run.b + offset))
    return pairs


def exercise_at(edition: Edition, place: int) -> str:
    """The exercise that a cell is the starter or the task of, or nothing."""
    if edition[place].cell_type == "markdown" and place + 1 < len(edition):
        return edition[place + 1].exercise
    return edition[place].exercise


def match_editions(
    old: Edition, new: Edition, old_texts: Mapping[int, str], new_texts: Sequence[str]
) -> dict[int, int]:
    """For each cell of the old edition that lives on, changed or not, its place in the new.

    `old_texts` has the old cells that the learner still has, as they left them.
    """
    old_words = [_words(old_texts.get(i, "")) for i in range(len(old))]
    new_words = [_words(text) for text in new_texts]

    def unchanged(i: int, j: int) -> bool:
        same_text = old[i].english_digest == new[j].english_digest
        return same_text and old[i].cell_type == new[j].cell_type

    def same_role(i: int, j: int) -> bool:
        same_type = old[i].cell_type == new[j].cell_type
        return same_type and exercise_at(old, i) == exercise_at(new, j)

    def edited(i: int, j: int) -> float | None:
        score = likeness(old[i].pieces, new[j].pieces)
        return score if same_role(i, j) and score >= ALIKE else None

    def reworded(i: int, j: int) -> float | None:
        if not same_role(i, j):
            return None
        score = likeness(old_words[i], new_words[j])
        heading = HEADING.match(new_texts[j])
        if old[i].cell_type == "markdown" and heading:
            score += heading[0] in old_texts.get(i, "").splitlines()
        return score if score >= ALIKE else None

    pairing = _Pairing(len(old), len(new))
    pairing.pair_where(unchanged)
    # A task or a starter is itself, wherever it has gone and however much it was reworded.
    pairing.pair_where(lambda i, j: exercise_at(old, i) != "" and same_role(i, j))
    pairing.pair_best(edited)
    pairing.pair_best(reworded)

    # What is left was rewritten, if a new cell with its role follows the same paired cell.
    # Exercises move on their own, so they say nothing about their neighbors.
    landmarks = {i: j for i, j in pairing.pairs.items() if not exercise_at(old, i)}
    old_follows = _last_paired(len(old), landmarks)
    new_follows = _last_paired(len(new), {j: j for j in landmarks.values()})

    def rewritten(i: int, j: int) -> float | None:
        if old_follows[i] == new_follows[j] and same_role(i, j):
            return likeness(old_words[i], new_words[j])
        return None

    pairing.pair_best(rewritten)
    return pairing.pairs


def _words(text: str) -> frozenset[str]:
    """Its words of four letters or more. Chinese has no spaces, so each two characters count."""
    words = re.findall(r"[a-z_]{4,}", text.lower())
    return frozenset(words + re.findall(r"(?=([\u4e00-\u9fff]{2}))", text))


def _last_paired(count: int, new_places: dict[int, int]) -> list[int | None]:
    """For each of `count` cells, the new place of the nearest paired cell at or above it."""
    found: list[int | None] = []
    last = None
    for index in range(count):
        if index in new_places:
            last = new_places[index]
        found.append(last)
    return found


def unmoved_cells(places: dict[int, int]) -> set[int]:
    """The largest set of matched cells that are still in our order. The learner moved the rest."""
    chains: list[list[int]] = []  # for each cell so far, the longest chain in order that ends in it
    for index in sorted(places):
        can_precede = [chain for chain in chains if places[chain[-1]] < places[index]]
        longest = max(can_precede, key=len, default=[])
        chains.append([*longest, index])
    longest = max(chains, key=len, default=[])
    return set(longest)
