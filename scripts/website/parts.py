"""A lesson cut into code cells and single blocks of Markdown, each beside its English."""

from dataclasses import dataclass
from typing import Any

from mcp_lab.course.copies import blocks
from mcp_lab.course.editions import source
from scripts.translation.faults import differences

Cell = dict[str, Any]


@dataclass(frozen=True)
class Part:
    cell: Cell
    original: Cell

    @property
    def is_code(self) -> bool:
        return bool(self.cell["cell_type"] == "code")

    @property
    def english(self) -> str:
        return source(self.original)


def split(cells: list[Cell], originals: list[Cell]) -> list[Part]:
    parts = []
    for cell, original in zip(cells, originals, strict=True):
        if cell["cell_type"] != "markdown":
            parts.append(Part(cell, original))
            continue
        translated, english = blocks(source(cell)), blocks(source(original))
        while len(translated) > len(english):
            translated = _join_two(translated, english)
        while len(english) > len(translated):
            english = _join_two(english, translated)
        for text, english_text in zip(translated, english, strict=True):
            block = markdown_cell(text) | {"metadata": cell["metadata"]}
            parts.append(Part(block, markdown_cell(english_text)))
    return parts


def _join_two(longer: list[str], shorter: list[str]) -> list[str]:
    """A translator may add or split a paragraph. Join the two that best bring the rest in line."""

    def misfit(joined: list[str]) -> int:
        return sum(len(differences(*pair)) for pair in zip(joined, shorter, strict=False))

    choices = []
    for index in range(len(longer) - 1):
        two = "\n\n".join(longer[index : index + 2])
        choices.append([*longer[:index], two, *longer[index + 2 :]])
    return min(choices, key=misfit)


def markdown_cell(text: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": str(text)}


def code_cell(code: str) -> Cell:
    cell = markdown_cell(code)
    return cell | {"cell_type": "code", "execution_count": None, "outputs": []}
