"""Translating a stored output, which is English HTML, by looking its texts up in the catalogs.

A text is found only as a whole: from one tag, mark or end of a sentence to another. Code, wire
text and whatever the catalogs lack are left as they are.
"""

import html
import re
from collections.abc import Mapping
from functools import cache

from mcp_lab.notebook import language as languages

_BETWEEN_BLOCKS = re.compile(
    r"""(?sx)(
        <style>.*?</style> | <pre\b.*?</pre> | <div\ class="lanes">.*?</div>
        | <span\ class="route">.*?</summary>
        | </?(?:div|p|details|ul|ol|li|table|tr|th|td|br)\b[^>]*>
    )"""
)
_PIECE = re.compile(r"(<code>.*?</code>|<[^>]+>|&nbsp;|\s*[·✓✗○]\s*|:(?=\s|<)|(?<=[.?!:])\s+|^\s+)")
_PLACEHOLDER = re.compile(r"\{(\w*)(?:[!:][^{}\s]*)?\}|%\((\w+)\)[sd]")
_VALUE = r"((?:[^<>]|</?code>)+?)"


class Phrasebook:
    def __init__(self, prose: Mapping[str, str], messages: Mapping[str, str]) -> None:
        """`prose` may have `code spans`, and `messages` placeholders and tags too."""
        self._whole = {_html(english): _html(other) for english, other in prose.items()}
        self._patterns: list[tuple[re.Pattern[str], str, str]] = []
        for english in sorted(messages, key=lambda text: -len(_PLACEHOLDER.sub("", text))):
            source, target = (_html(text, tags=True) for text in (english, messages[english]))
            if not _PLACEHOLDER.search(source):
                self._whole[source] = target
            else:
                pattern = _VALUE.join(map(re.escape, _PLACEHOLDER.split(source)[::3]))
                self._patterns.append((re.compile(pattern), source, target))

    @classmethod
    def for_lesson(cls, lesson: str, language: str) -> "Phrasebook":
        """Every lesson's texts, since one lesson quizzes on the rest, but its own come first."""
        names = [file.stem for file in sorted((languages.LOCALES / language).glob("[0-9]*.po"))]
        prose: dict[str, str] = {}
        for name in ["errors", *names, lesson]:
            prose |= catalog(name, language)
        return cls(prose, catalog("ui", language))

    def translate(self, output: str) -> str:
        if not self._whole and not self._patterns:
            return output
        parts = _BETWEEN_BLOCKS.split(output)
        parts[::2] = map(self._block, parts[::2])
        return "".join(parts)

    def _block(self, block: str) -> str:
        """Going from the left, take the longest run of pieces that is a known text."""
        block = block.replace("&#39;", "'").replace("&#34;", '"')
        pieces, done = [piece for piece in _PIECE.split(block) if piece], []
        while pieces:
            runs = ((end, "".join(pieces[:end])) for end in range(len(pieces), 0, -1))
            known = ((end, found) for end, run in runs if (found := self._run(run)))
            end, text = next(known, (1, pieces[0]))
            done.append(text)
            del pieces[:end]
        return "".join(done).replace("。 ", "。")

    def _run(self, run: str) -> str | None:
        found = self._look_up(run.strip())
        return found and run.replace(run.strip(), found)

    def _look_up(self, text: str) -> str | None:
        if text in self._whole:
            return self._whole[text]
        for pattern, source, target in self._patterns:
            if (match := pattern.fullmatch(text)) and (found := self._fill(match, source, target)):
                return found
        return None

    def _fill(self, match: re.Match[str], source: str, target: str) -> str | None:
        values, words = {}, len(re.findall("[A-Za-z]+", _PLACEHOLDER.sub("", source)))
        for name, value in zip(_PLACEHOLDER.findall(source), match.groups(), strict=True):
            known = self._look_up(value)
            # The fewer words a message has, the less it may swallow. Or else "{count} of {total}"
            # would claim any sentence with an "of" in it.
            free = "[^✓✗○]+" if words > 3 else r"\S+|“.*”"
            if not (known or (words and re.fullmatch(free, value))):
                return None
            values["".join(name)] = known or value
        return _PLACEHOLDER.sub(lambda place: values[place[1] or place[2] or ""], target)


def catalog(name: str, language: str) -> dict[str, str]:
    return languages.entries(languages.LOCALES / language / f"{name}.po")


@cache
def _html(text: str, tags: bool = False) -> str:
    """A catalog's text as the lab's templates show it."""
    text = text.strip().replace("%%", "%") if tags else text.strip()
    if not (tags and re.search(r"</\w+>", text)):
        text = html.escape(text, quote=False)
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", text)
