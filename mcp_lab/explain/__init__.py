"""Name the cause, the fix and the lesson for the MCP errors in a piece of text."""

from mcp_lab.explain.catalog import Explanation, entries, from_template
from mcp_lab.explain.frames import raised_in_packages
from mcp_lab.explain.paste import Paste
from mcp_lab.explain.renames import renamed

__all__ = ["Explanation", "explain"]


def explain(text: str) -> list[Explanation]:
    """Explain each known error in a message, log or traceback, the most specific first.

    The explanations are in the learner's language.
    """
    paste = Paste.of(text)
    found = _known(paste)
    if any(each.blames_caller for each in found):
        for package, traceback in raised_in_packages(paste.whole):
            theirs = [each for each in _known(Paste.of(traceback)) if each.blames_caller]
            if theirs:
                found = [each for each in found if each not in theirs]
                found.insert(0, from_template("old-package", package=package))
    return list(dict.fromkeys(found))


def _known(paste: Paste) -> list[Explanation]:
    found = list(renamed(paste))
    replaced = set()
    for entry in entries():
        if entry.id in replaced or (entry.last_resort and found):
            continue
        if entry.is_in(paste):
            found.append(entry.explanation())
            replaced.add(entry.replaces)
    return found
