"""A language's glossary as a page for readers: its terms, without the rules for translators."""

import re

from mcp_lab.notebook.language import LOCALES, N_, translate

PAGE = "glossary"
TITLE = N_("Glossary")
OPENING = N_(
    "The specification, the SDK and most interviews use the English terms. This page gives the"
    " word that the course uses for each."
)
COLUMNS = N_("English"), N_("In this course")
GROUPS = (
    N_("The course"),
    N_("The protocol"),
    N_("Operations and security"),
    N_("Going further"),
    N_("Events and Skills"),
)
"""The headings of the glossary's tables, listed so that the catalog has them."""


def page(language: str) -> str | None:
    """The page's Markdown, if the language has a glossary."""
    file = LOCALES / language / "glossary.md"
    if not file.is_file():
        return None
    lines = [f"# {translate(TITLE, 'site', language)}", "", translate(OPENING, "site", language)]
    columns = " | ".join(translate(each, "site", language) for each in COLUMNS)
    for group, rows in terms(file.read_text(encoding="utf-8-sig")).items():
        lines += ["", f"## {translate(group, 'site', language)}", ""]
        lines += [f"| {columns} |", "|:---|:---|"]
        lines += [f"| {english} | {translated} |" for english, translated in rows]
    return "\n".join(lines) + "\n"


def terms(glossary: str) -> dict[str, list[tuple[str, str]]]:
    """The first two columns of each table under "Terms", by heading, in alphabetical order."""
    section = glossary.partition("\n## Terms\n")[2].partition("\n## ")[0]
    pieces = re.split(r"(?m)^### (.+)$", section)
    groups = {}
    for group, table in zip(pieces[1::2], pieces[2::2], strict=True):
        rows = [line.split("|") for line in table.splitlines() if line.startswith("|")]
        pairs = []
        for row in rows[2:]:
            pairs += _pairs(row[1].replace(" †", ""), row[2])
        groups[group] = sorted(pairs, key=lambda pair: pair[0].casefold())
    return groups


def _pairs(english: str, translated: str) -> list[tuple[str, str]]:
    """A row may list several terms, and their translations in the same order."""
    names, words = english.split(";"), re.split("[;；]", translated)
    if len(names) != len(words):
        names, words = [english], [translated]
    return [(name.strip(), word.strip()) for name, word in zip(names, words, strict=True)]
