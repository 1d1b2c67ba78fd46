"""Telling which cell is which: in the learner's notebook, and from one edition to the next."""

from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher

from mcp_lab.course.editions import Cell, Edition, checked, digest, pieces, source

ALIKE = 0.5


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def recognize(cells: Sequence[Cell], old: Edition) -> dict[int, int]:
    """For each cell that began as ours, edited or not, its place in the edition.

    Of a cell and its copies, one is ours, and the rest count as added.
    """
    digests = [digest(source(cell)) for cell in cells]
    parts, checks = list(map(pieces, cells)), list(map(checked, cells))

    def same_id(i: int, j: int) -> bool:
        return cells[i].get("id") == old[j].id

    def same_text(i: int, j: int) -> bool:
        return digests[i] == old[j].digest and cells[i]["cell_type"] == old[j].kind

    def edited(i: int, j: int) -> float:
        if cells[i]["cell_type"] != old[j].kind:
            return 0
        score = likeness(parts[i], old[j].pieces)
        return score + 1 if old[j].exercise in checks[i] else score * (score >= ALIKE)

    found: dict[int, int] = {}
    everything = range(len(cells)), range(len(old))
    _pair(found, *everything, lambda i, j: same_id(i, j) and same_text(i, j))
    _pair(found, *everything, same_id)
    # Runs first, so that without ids a copy elsewhere is not taken for the cell in its place.
    runs = SequenceMatcher(None, digests, [given.digest for given in old], autojunk=False)
    in_runs = {(i + n, j + n) for i, j, size in runs.get_matching_blocks() for n in range(size)}
    _pair(found, *everything, lambda i, j: same_text(i, j) * (1 + ((i, j) in in_runs)))
    _pair(found, *everything, edited)
    return found


def successors(old: Edition, new: Edition) -> dict[int, int]:
    """For each cell of the old edition that lives on, changed or not, its place in the new."""

    def alike(i: int, j: int) -> float:
        if old[i].kind != new[j].kind or old[i].exercise != new[j].exercise:
            return -1
        return likeness(old[i].pieces, new[j].pieces)

    found: dict[int, int] = {}
    everything = range(len(old)), range(len(new))
    _pair(found, *everything, lambda i, j: old[i].key == new[j].key and old[i].kind == new[j].kind)
    _pair(found, *everything, lambda i, j: old[i].exercise == new[j].exercise != "")
    tasks = {(i - 1, j - 1) for i, j in found.items() if old[i].exercise}
    _pair(found, *everything, lambda i, j: (i, j) in tasks and alike(i, j) >= 0)
    _pair(found, *everything, lambda i, j: alike(i, j) * (alike(i, j) >= ALIKE))

    # What is left was rewritten, if a new cell of its kind stands between the same neighbors.
    def gaps(count: int, paired: dict[int, int]) -> list[int]:
        last = -1
        return [last := paired.get(index, last) for index in range(count)]

    was, now = gaps(len(old), found), gaps(len(new), {j: j for j in found.values()})
    _pair(found, *everything, lambda i, j: (was[i] == now[j]) * (1 + alike(i, j)))
    return found


def in_order(found: dict[int, int]) -> set[int]:
    """The largest set of recognized cells that are in our order. The learner moved the rest."""
    chains: list[list[int]] = [[]]
    for index in sorted(found):
        before = (chain for chain in chains if not chain or found[chain[-1]] < found[index])
        chains.append(max(before, key=len) + [index])
    longest = max(chains, key=len)
    return set(longest)


def _pair(
    found: dict[int, int],
    left: Iterable[int],
    right: Iterable[int],
    score: Callable[[int, int], float],
) -> None:
    """Add to `found` the free pairs that score above zero: the best first, then the earliest."""
    free = set(right) - set(found.values())
    scored = ((score(i, j), i, j) for i in left if i not in found for j in free)
    for _, i, j in sorted((-points, i, j) for points, i, j in scored if points > 0):
        if i not in found and j in free:
            found[i] = j
            free.remove(j)
