"""Updating, filling in and checking one language's PO files."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.pofile import read_po, write_po

from mcp_lab.course.copies import in_language
from mcp_lab.notebook import language as languages
from scripts.translation import sources
from scripts.translation.faults import faults

Texts = Mapping[str, str]
"""One catalog's English texts, each with its place."""

_HEADING = re.compile(r"(?m)^=== *(\S+).*\n?")


def path(language: str, name: str) -> Path:
    return languages.LOCALES / language / f"{name}.po"


def read(language: str, name: str) -> Catalog:
    if not path(language, name).exists():
        locale = languages.locale(language)
        return Catalog(locale, header_comment="# MCP Lab", project="MCP Lab", fuzzy=False)
    with path(language, name).open(encoding="utf-8-sig") as lines:
        return read_po(lines, abort_invalid=True)


def updated(language: str, name: str, texts: Texts) -> Catalog:
    """A catalog with today's texts. The translation of a reworded one is kept, marked fuzzy."""
    catalog, template = read(language, name), Catalog()
    for text, place in texts.items():
        # Babel takes any "50% of" for a format string, and a translator's tools would object.
        message = template.add(text, auto_comments=[place])
        message.flags.clear()
    catalog.update(template, update_creation_date=False)
    return catalog


def save(language: str, name: str, catalog: Catalog) -> None:
    buffer = BytesIO()
    write_po(buffer, catalog, width=0, ignore_obsolete=True, include_previous=True)
    path(language, name).parent.mkdir(parents=True, exist_ok=True)
    path(language, name).write_bytes(buffer.getvalue())
    languages.entries.cache_clear()


def by_label(catalog: Catalog) -> dict[str, Message]:
    """The entries by label. Its hash keeps a translation from landing on a text that has moved."""
    entries = [message for message in catalog if message.id]
    labeled = {}
    for number, message in enumerate(entries, start=1):
        digest = hashlib.sha256(str(message.id).encode()).hexdigest()
        labeled[f"{number}-{digest[:4]}"] = message
    return labeled


def is_shown(message: Message) -> bool:
    """Whether a learner sees this entry's translation, and not its English."""
    return bool(message.string) and not message.fuzzy


def work_needed(language: str, message: Message) -> list[str]:
    if not message.string:
        return ["is missing"]
    if message.fuzzy:
        return ["is stale"]
    return faults(str(message.id), str(message.string), language)


def listing(language: str, catalog: Catalog, everything: bool = False) -> Iterator[str]:
    """The entries that need work, in the form that `fill` reads."""
    for label, message in by_label(catalog).items():
        needed = work_needed(language, message)
        if needed or everything:
            notes = "; ".join([*message.auto_comments, *needed])
            yield f"=== {label} ({notes})\n{message.id}\n"
            if message.string:
                yield f"=== was\n{message.string}\n"


def fill(language: str, catalog: Catalog, plain: str) -> list[str]:
    """Take in each sound translation from a plain file, and say what is wrong with the rest."""
    entries, refused = by_label(catalog), []
    parts = _HEADING.split(plain)
    if len(parts) == 1:
        return ["no line starts with === and an entry's label"]
    for label, body in zip(parts[1::2], parts[2::2], strict=True):
        if label == "was":
            continue
        if label not in entries:
            refused.append(f"{label} is not an entry's label; list the entries again")
            continue
        message, translation = entries[label], body.strip()
        english = str(message.id)
        if wrong := faults(english, translation, language):
            refused.append(f"{label} {'; '.join(wrong)}")
            continue
        message.string = english.replace(english.strip(), translation)  # with its outer spaces
        message.flags.discard("fuzzy")
        message.previous_id = []
    return refused


def readme(language: str) -> tuple[Path, str]:
    """Where a language's README goes, and its text. A link to itself leads to the English."""
    english = sources.page("README.md")
    file = english.with_suffix(f".{languages.locale(language).replace('_', '-')}.md")
    to_itself = rf"\[[^\]]*\]\({re.escape(file.name)}\)"
    return file, re.sub(to_itself, "[English](README.md)", in_language(english, language))


def untranslated(language: str, name: str, texts: Texts) -> list[str]:
    """The texts that a learner sees in English, since their entries are missing or stale."""
    shown = languages.entries(path(language, name))
    return [text for text in texts if text not in shown]


def behind(language: str, english: Mapping[str, Texts]) -> Iterator[str]:
    """Where a language lags behind the English. This is reported, and fails nothing."""
    for name, texts in english.items():
        if count := len(untranslated(language, name, texts)):
            yield f"{name}.po: {count} missing or stale, and shown in English"
    for file in sorted((languages.LOCALES / language).glob("*.po")):
        if file.stem not in english:
            yield f"{file.name} is not one of the course's catalogs"
    file, text = readme(language)
    if not file.exists() or file.read_text(encoding="utf-8") != text:
        yield f"{file.name} is stale; `update {language} docs` writes it again"


def faulty(language: str, english: Mapping[str, Texts]) -> Iterator[str]:
    """Each fault in a translation that a learner would see."""
    for name, texts in english.items():
        for label, message in by_label(read(language, name)).items():
            if message.id in texts and is_shown(message):
                for fault in faults(str(message.id), str(message.string), language):
                    yield f"{name}.po: {label} {fault}"
