"""The sentences of a verdict, which are made in English and shown in the learner's language.

One verdict can have two readers, since an instructor reads the reason for a learner's mark. So a
sentence keeps its wording and its values apart until it is shown.
"""

import re
from collections.abc import Iterable
from typing import Any, Self

from mcp_lab.notebook.language import translate

SHARED_CATALOG = "checks"
"""For the sentences that belong to no lesson."""

_PLACEHOLDER = re.compile(r"(\{\w+(?:[!:][^{}\s]*)?\})")
_HAN, _LATIN = r"[\u3400-\u9fff]", r"[!-~]"
_NEEDS_A_SPACE = re.compile(f"{_HAN}{_LATIN}|{_LATIN}{_HAN}")


class Sentence(str):
    """English text that can be translated later. Any `str` made from it no longer can."""

    template: str
    parts: dict[str, str]
    """What stands for each of the template's placeholders, such as `{name!r}`."""

    def __new__(cls, template: str, parts: dict[str, str] | None = None) -> Self:
        parts = parts or {}
        pieces = [parts.get(piece, piece) for piece in _PLACEHOLDER.split(template)]
        sentence = super().__new__(cls, "".join(pieces))
        sentence.template, sentence.parts = template, parts
        return sentence


def say(template: str, /, **values: object) -> Sentence:
    """Write `say("It gave {got!r}.", got=got)` in place of an f-string.

    A value is shown as it is, unless it is a `Sentence`. Other braces need no escaping.
    """
    parts: dict[str, str] = {}
    for placeholder in _PLACEHOLDER.findall(template):
        name = re.split(r"\W", placeholder)[1]
        if name not in values:
            continue
        value = values[name]
        if isinstance(value, Sentence) and placeholder == "{" + name + "}":
            parts[placeholder] = value
        elif isinstance(value, Sentence) and placeholder.format(**values) == f"'{value}'":
            parts[placeholder] = Sentence("'{text_0}'", {"{text_0}": value})  # an outcome, quoted
        else:
            parts[placeholder] = placeholder.format(**values)
    return Sentence(template, parts)


def as_sentence(text: str) -> Sentence:
    """A plain text is a sentence with no values. If no catalog has it, it is shown as written."""
    return text if isinstance(text, Sentence) else Sentence(text)


def joined(texts: Iterable[str], separator: str = "\n") -> Sentence:
    """Like `separator.join` of the texts that are not empty, each still to be translated."""
    parts = {f"{{text_{place}}}": text for place, text in enumerate(texts) if text}
    return Sentence(separator.join(parts), parts)


def translated(text: str, lesson: str = "") -> str:
    """A `Sentence` in the current language, from its lesson's catalog or the shared one."""
    if not isinstance(text, Sentence):
        return text
    template = translate(text.template, lesson or SHARED_CATALOG)
    if template == text.template:
        template = translate(text.template, SHARED_CATALOG)
    shown, after_a_sentence = "", False
    for piece in filter(None, _PLACEHOLDER.split(template)):
        part = text.parts.get(piece, piece)
        words = translated(part, lesson)
        if template != text.template and (after_a_sentence or isinstance(part, Sentence)):
            words = _space_between(shown, words) + words
        if after_a_sentence and shown.endswith("。"):
            words = words.lstrip(" ")
        shown, after_a_sentence = shown + words, isinstance(part, Sentence)
    return shown


def _space_between(before: str, after: str) -> str:
    """Chinese is set off from Latin letters, and a translator cannot know how a part will end."""
    return " " if _NEEDS_A_SPACE.fullmatch(before[-1:] + after[:1]) else ""


def to_json(text: str, limit: int | None = None) -> Any:
    """A text as data, with each of its pieces cut to `limit` characters."""
    if not isinstance(text, Sentence):
        return text[:limit]
    parts = {placeholder: to_json(part, limit) for placeholder, part in text.parts.items()}
    return {"template": text.template[:limit], "parts": parts}


def from_json(data: Any) -> str:
    """Raises TypeError for anything that `to_json` does not write."""
    match data:
        case str():
            return data
        case {"template": str(template), "parts": dict(parts)}:
            return Sentence(template, {name: from_json(part) for name, part in parts.items()})
    raise TypeError("not a sentence")
