"""Finding the sentences of verdicts and of feedback, in the code that makes them."""

import ast
from collections.abc import Iterator
from pathlib import Path

from mcp_lab.practice.exercises.sentences import SHARED_CATALOG
from mcp_lab.practice.exercises.wording import sentence_in


def sentences(package: Path) -> Iterator[tuple[str, str, str]]:
    """Each literal, with its catalog and its file. A lesson's go to that lesson's catalog."""
    for file in files(package):
        place = file.relative_to(package)
        catalog = place.parts[1] if place.parts[0] == "lessons" else SHARED_CATALOG
        for sentence in written_in(file):
            if isinstance(sentence, ast.Constant) and isinstance(sentence.value, str):
                yield catalog, sentence.value, f"{place.as_posix()}: a verdict"


def files(package: Path) -> list[Path]:
    found = sorted(package.rglob("*.py"), key=Path.as_posix)
    return [file for file in found if b"from mcp_lab.practice.exercises" in file.read_bytes()]


def written_in(file: Path) -> list[ast.expr]:
    """What a file passes as a sentence, in reading order."""
    passed = filter(None, map(sentence_in, ast.walk(ast.parse(file.read_bytes()))))
    return sorted(passed, key=lambda node: (node.lineno, node.col_offset))
