"""Labelling what a lesson tells its reader to press or run, which cannot be done on a web page.

The English decides where a label goes. A translation gets it at the same point of the same block.
"""

import re

from markupsafe import Markup

from mcp_lab.notebook.language import N_, translate

LABEL = N_("In the notebook:")

_INSTRUCTION = re.compile(
    r"""(?x)
      (?<!you\ )\b[Pp]ress\ \*\*
    | (?<!you\ )\b[Rr]un\ (the|this|both|either)\ (\S+\ )?(cell|check)s?\b
    | \b([Ii]nterrupt\ the\ kernel|flip\ the\ panel|While\ you\ are\ here|VS\ Code)
    | ^(Run|Edit|Change\ the|Sort\ by|Try\ to\ get|Choose\ a|This\ time,\ \*\*edit)\b
    | ^Try\ `
    | ^Open\ (a\ terminal|that\ file|\*\*`)    # not "Open the arrow", which works here too
    """
)
# After a sentence's last mark and what closes with it, or after the bullet of a list item.
_BEFORE_SENTENCE = re.compile(r"""(?m)[.?!][)*"]*\s+(?=[A-Z*`(])|[。？！][）”]*|^(?:-|\d+\.) """)
_LIST_ITEM = re.compile(r"(?m)^(?=(?:-|\d+\.) )")


def label(text: str, english: str, language: str) -> str:
    """A block of Markdown or a line of HTML, with a label before its first instruction."""
    if english.startswith(("#", "|", "```", ">")):
        return text
    items, english_items = _LIST_ITEM.split(text), _LIST_ITEM.split(english)
    if len(items) != len(english_items):
        return _label_once(text, english, language)
    labelled = ""
    for item, english_item in zip(items, english_items, strict=True):
        labelled += _label_once(item, english_item, language)
    return labelled


def _label_once(text: str, english: str, language: str) -> str:
    english_starts, starts = _sentence_starts(english), _sentence_starts(text)
    for number, start in enumerate(english_starts):
        end = [*english_starts, len(english)][number + 1]
        if not _INSTRUCTION.search(" ".join(english[start:end].split())):
            continue
        if len(starts) == len(english_starts):
            place = starts[number]
        else:
            about = start / len(english) * len(text)
            place = min(starts, key=lambda each: abs(each - about))
        tag = Markup('<span class="in-notebook">{}</span> ').format(
            translate(LABEL, "site", language)
        )
        return text[:place] + str(tag) + text[place:]
    return text


def _sentence_starts(text: str) -> list[int]:
    starts = [found.end() for found in _BEFORE_SENTENCE.finditer(text) if found.end() < len(text)]
    return starts if _LIST_ITEM.match(text) else [0, *starts]
