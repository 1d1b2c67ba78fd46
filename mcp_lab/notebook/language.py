"""The learner's language, and English text looked up in it. See docs/translating.md.

The English text is the key, so a translation of an older wording is never found.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from mcp_lab import folder_record

ENGLISH = "en"
LOCALES = Path(__file__).parent.with_name("locales")

_CHOSEN: ContextVar[str] = ContextVar("language", default="")


def available() -> list[str]:
    """English, and each language that has a folder of catalogs."""
    return [ENGLISH, *sorted({file.parent.name for file in LOCALES.glob("*/*.po")})]


def known(name: str) -> str | None:
    """The language that a name such as `ZH`, `zh-Hans` or `zh_CN.UTF-8` means, if we have it.

    Another region will do, and another script will not: `zh-TW` does not mean `zh`.
    """
    wanted = name.strip().replace("-", "_").casefold()
    for language in available():
        if wanted == language.casefold():
            return language
    try:
        written = _language_and_script(wanted)
    except ValueError:
        return None
    for language in available():
        if written == _language_and_script(language):
            return language
    return None


def _language_and_script(name: str) -> tuple[str, str | None]:
    """Such as `zh` and `Hant` for `zh_TW`, where the script is the region's usual one."""
    from babel.core import get_global, parse_locale

    language, region, script = parse_locale(name)[:3]
    usual = get_global("likely_subtags")
    full_name = usual.get(f"{language}_{region}") or usual.get(language, language)
    return language, script or parse_locale(full_name)[2]


def locale(language: str) -> str:
    """A language with its usual region, such as `zh_CN`, which is how JupyterLab names it."""
    from babel.core import get_global

    parts = get_global("likely_subtags").get(language, language).split("_")
    return f"{parts[0]}_{parts[-1]}" if len(parts) > 1 else language


def current() -> str:
    """The language of the working folder that this process is in, or else serves.

    Outside any, it is the one that MCP_LAB_LANG names, or English. `using` overrides both.
    """
    if chosen := _CHOSEN.get():
        return chosen
    return _current_language(folder_record.search_places(), os.environ.get("MCP_LAB_LANG", ""))


@contextmanager
def using(language: str) -> Iterator[None]:
    """Speak `language` for the length of the block, as for a folder or a learner elsewhere."""
    token = _CHOSEN.set(language)
    try:
        yield
    finally:
        _CHOSEN.reset(token)


@cache
def _current_language(places: tuple[str, ...], requested: str) -> str:
    """Every translated string asks, so the record is read again only when `places` change."""
    if record := folder_record.current():
        return record.language
    if not requested:
        return ENGLISH
    return known(requested) or ENGLISH


def translate(text: str, catalog: str, language: str | None = None) -> str:
    """`text` from a catalog: a lesson's number, or a name such as "ui". Or else English."""
    language = language or current()
    if language == ENGLISH:
        return text
    return entries(LOCALES / language / f"{catalog}.po").get(text, text)


def _(text: str) -> str:
    """A literal string of the interface, translated. Call it when the string is shown."""
    return translate(text, "ui")


def ngettext(one: str, many: str, count: int) -> str:
    """The form that English uses for `count`, translated. Each form is an entry of its own."""
    return translate(one if count == 1 else many, "ui")


def listed(items: Iterable[str]) -> str:
    """The items that are not empty, with the language's own comma between them."""
    comma = _("{first}, {second}").format(first="", second="")
    return comma.join(filter(None, items))


def gap() -> str:
    """What follows a full stop or a colon: a space, or nothing after full-width punctuation."""
    return _("{sentence} {next_sentence}").format(sentence="", next_sentence="")


def N_(text: str) -> str:
    """Mark a constant for extraction, and leave it in English until it is shown."""
    return text


@cache
def entries(file: Path) -> dict[str, str]:
    """The finished translations in a catalog, by their English text."""
    from babel.messages.pofile import read_po

    if not file.is_file():
        return {}
    # Read as text, since an editor may have added a byte order mark.
    with file.open(encoding="utf-8-sig") as lines:
        messages = read_po(lines)
    translations = {}
    for message in messages:
        if message.id and message.string and not message.fuzzy:
            translations[str(message.id)] = str(message.string)
    return translations
