"""Every English text that a translator is asked for, by catalog."""

import ast
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from babel.messages.extract import extract

from mcp_lab import lessons
from mcp_lab.course.copies import CATALOG_PAGES, blocks
from mcp_lab.explain.catalog import data, entries
from mcp_lab.explain.troubleshooting import SYMPTOMS
from mcp_lab.migration.changes import TABLE
from mcp_lab.practice.exercises import all_exercises
from mcp_lab.practice.interview.bank import all_questions
from scripts.translation.titles import titles
from scripts.translation.verdicts import sentences

ROOT = Path(__file__).parent.parent.parent
KEYWORDS = {"_": None, "N_": None, "gettext": None, "ngettext": (1, 2)}
DATA_FILES = {"migration/guide.toml": ("ui", {"when", "topic", "advice"})}
"""Other TOML files in the package: the catalog of each, and the keys whose values are prose."""

Text = tuple[str, str, str]
"""A catalog, an English text, and where the learner meets it."""


def english() -> dict[str, dict[str, str]]:
    """Each catalog's texts in reading order, with the first place where each appears."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    package = ROOT / "mcp_lab"
    marked = marked_strings(package), marked_strings(ROOT / "scripts" / "website", "site")
    for texts in (_lessons(), _errors(), _pages(), _data(package), sentences(package), *marked):
        for catalog, text, place in texts:
            if text.strip():
                found[catalog].setdefault(text, place)
    return dict(found)


def page(name: str) -> Path:
    return ROOT / name if name == "README.md" else ROOT / "docs" / name


def _lessons() -> Iterator[Text]:
    for lesson in lessons.lessons():
        for kind, source in lessons.cells(lesson.name):
            if kind == "markdown":
                yield lesson.name[:2], source, lesson.name
            else:
                for caption in _captions(source):
                    yield "ui", caption, f"{lesson.name}: a figure's caption"
        code = [source for kind, source in lessons.cells(lesson.name) if kind == "code"]
        for title in titles(code):
            yield "titles", title, lesson.name
    for exercise in all_exercises():
        yield exercise.lesson, exercise.title, f"exercise {exercise.id}: title"
        for hint in exercise.hints:
            yield exercise.lesson, hint, f"exercise {exercise.id}: hint"
    for question in all_questions():
        yield "ui", question.topic, "an interview topic"
        options = [text for option in question.options for text in (option.text, option.why)]
        if question.kind == "api":
            options = [option.why for option in question.options]  # the labels are in ui.po
        follow_up = (question.follow_up, question.follow_up_answer, *question.follow_up_points)
        for text in (question.ask, *options, question.answer, *question.points, *follow_up):
            yield question.lesson, text, f"question {question.id}"


def _captions(cell: str) -> Iterator[str]:
    """Each literal that a cell passes as `alt=`, or assigns to `alt`."""
    if not re.search(r"\balt ?=", cell):
        return  # most cells, and with them the magics that `ast` cannot parse
    for node in ast.walk(ast.parse(cell)):
        match node:
            case ast.keyword("alt", ast.Constant(str(caption))) | ast.Assign(
                [ast.Name("alt")], ast.Constant(str(caption))
            ):
                yield caption


def _errors() -> Iterator[Text]:
    for entry in entries():
        for field in ("title", "cause", "fix"):
            yield "errors", getattr(entry, field), f"{entry.id}: {field}"
        yield "errors", entry.section, "a section of the troubleshooting page"
        if entry.section == SYMPTOMS:
            yield "errors", entry.example, f"{entry.id}: the symptom"
    for feature in data()["feature"]:
        yield "errors", feature["otherwise"], f"what a server can do without {feature['feature']}"
    for kind, template in data()["template"].items():
        for field in ("title", "cause", "fix"):
            yield "errors", template.get(field, ""), f"{kind}: {field}"
        for row in TABLE.get(kind, []):
            yield "errors", row["fix"], f"{kind} {row['old'][0]}: fix"


def _pages() -> Iterator[Text]:
    for name in CATALOG_PAGES:
        for block in blocks(page(name).read_text(encoding="utf-8")):
            if not block.startswith("```") or " # " in block:  # of code, only the comments
                yield "docs", block, name


def _data(package: Path) -> Iterator[Text]:
    def prose(value: object, keys: set[str], key: str = "") -> Iterator[str]:
        if isinstance(value, dict):
            for name, inner in value.items():
                yield from prose(inner, keys, name)
        elif isinstance(value, list):
            for inner in value:
                yield from prose(inner, keys, key)
        elif isinstance(value, str) and key in keys:
            yield value

    for name, (catalog, keys) in DATA_FILES.items():
        for text in prose(tomllib.loads((package / name).read_text(encoding="utf-8")), keys):
            yield catalog, text, name


def marked_strings(package: Path, catalog: str = "ui") -> Iterator[Text]:
    """What `_()`, `N_()`, `ngettext()` and `{% trans %}` mark in a package."""
    options = {"trimmed": "true", "newstyle_gettext": "true", "silent": "false"}
    for file in sorted([*package.rglob("*.py"), *package.rglob("*.html")], key=Path.as_posix):
        content = file.read_bytes()
        if file.suffix == ".py" and not re.search(rb"mcp_lab.notebook|def N_\(", content):
            continue
        method = "python" if file.suffix == ".py" else "jinja2.ext:babel_extract"
        for _, found, *_ in extract(method, BytesIO(content), KEYWORDS, options=options):
            for text in [found] if isinstance(found, str) else found:
                yield catalog, text or "", file.relative_to(package).as_posix()
