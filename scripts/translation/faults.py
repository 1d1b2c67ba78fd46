"""What can be wrong with a translation: it changes a fact, or it is still English."""

import calendar
import re
from collections import Counter

from markdown_it import MarkdownIt

from scripts.translation.pasted import is_still_english

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_MONTHS = calendar.month_name[1:]  # other languages may write these as numbers
_IN_PROSE = {
    "placeholder": r"\{\w*(?:[!:.][^{}\s]*)?\}|%\(\w+\)[sd]|%%",
    "number": r"[0-9]+(?:[.,-][0-9]+)*",
    "bold mark that does not render": r"\*\*",
}
_COMMENT = re.compile(r"(?m)(^|[ \t]+)# .*")
_HTML_TAG = re.compile(r"</?\w[^>]*>")


def faults(english: str, translation: str, language: str) -> list[str]:
    if not translation.strip():
        return ["is empty"]
    if is_still_english(english, translation, language):
        return ["is still English"]
    return differences(english, translation)


def facts(text: str) -> Counter[tuple[str, str]]:
    """What a translation must keep, each as its kind and its value."""
    found: Counter[tuple[str, str]] = Counter()
    for block in _MARKDOWN.parse(text):
        for token in [block, *(block.children or [])]:
            if token.type == "code_inline":
                found["code span", token.content] += 1
            elif token.type in ("fence", "code_block"):
                found["code block", _COMMENT.sub("", token.content)] += 1
            elif token.type in ("link_open", "image"):
                found["link", str(token.attrs.get("href") or token.attrs.get("src"))] += 1
            elif token.type in ("heading_open", "list_item_open", "tr_open"):
                found["element", token.tag] += 1
            elif token.type in ("text", "html_inline", "html_block"):
                found.update(("element", tag) for tag in _HTML_TAG.findall(token.content))
                for kind, pattern in _IN_PROSE.items():
                    found.update((kind, each) for each in re.findall(pattern, token.content))
    # The grader knows a lesson by its title's opening.
    found.update(("title", opening) for opening in re.findall(r"\A# \d\d ·", text))
    return found


def differences(english: str, translation: str) -> list[str]:
    wanted, found = facts(english), facts(translation)
    lost = [f"lacks the {kind} {value!r}" for kind, value in wanted - found]
    named = re.findall("|".join(_MONTHS), english)
    months = Counter(("number", str(_MONTHS.index(name) + 1)) for name in named)
    return lost + [f"adds the {kind} {value!r}" for kind, value in found - wanted - months]
