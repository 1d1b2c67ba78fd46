"""Making a notebook's outputs fit for a web page."""

import json
import re
from pathlib import Path
from typing import Any

from markupsafe import Markup

from mcp_lab.notebook.language import N_, translate
from scripts.website import instructions
from scripts.website.parts import Cell

UNCHECKED = N_("Your answer is checked in the notebook. Here are the hints and a solution.")
FIRST_PORT = 50001

_PICTURE = Markup(
    '<div class="picture" tabindex="0">'
    '<img src="data:image/png;base64,{png}" alt="{alt}" style="--width:{width}px"></div>'
)
# The addresses that lessons make up, and those of the servers that they start.
_LEADS_NOWHERE = re.compile(
    r'<a href="https?://(?:[^/"]*\bexample(?:\.\w+)?|127\.0\.0\.1|localhost)[:/"][^>]*>(.*?)</a>'
)
# What a view says for itself comes first: a verdict, or a line above some questions.
_OPENING = re.compile(r'(?s)</style>\s*(?:<div class="card[^>]*>\s*)?<p>(.*?)</p>')
_NOT_ATTEMPTED = "<b>○"
_CHOSEN_PORT = re.compile(r"(127\.0\.0\.1|localhost)(:|%3A)(\d{5})\b")


def prepare(cell: Cell, original: Cell, language: str) -> None:
    for output, english in zip(_views(cell), _views(original), strict=False):
        output["text/html"] = _reword_opening(_html(output), _html(english), language)
    for output in cell["outputs"]:
        data = output.get("data", {})
        if "text/html" in data:
            html = _LEADS_NOWHERE.sub(r"\1", _html(data))
            data["text/html"] = re.sub(
                r'(<a href="[\w./]+)\.ipynb"( target="_blank")?', r'\1.html"', html
            )
        elif "image/png" in data:
            # MyST-NB would drop the alternative text. On a phone, a tap enlarges the picture.
            about = {"alt": "", "width": 720} | output["metadata"].get("image/png", {})
            png = "".join(data["image/png"]).strip()
            output["data"] = {"text/html": _PICTURE.format(png=png, **about)}


def _views(cell: Cell) -> list[dict[str, Any]]:
    return [each["data"] for each in cell["outputs"] if "text/html" in each.get("data", {})]


def _html(data: dict[str, Any]) -> str:
    return "".join(data["text/html"])


def _reword_opening(html: str, english: str, language: str) -> str:
    """A view's opening line speaks to someone who has a kernel."""
    opening, english_opening = _OPENING.search(html), _OPENING.search(english)
    if not opening or not english_opening:
        return html
    rest = html[opening.end(1) :]
    if opening[1].startswith(_NOT_ATTEMPTED):
        words = translate(UNCHECKED, "site", language)
        line = str(Markup('<span class="muted" data-pagefind-ignore>{}</span>').format(words))
        # So that the solution gets a copy button.
        rest = re.sub(r"(?s)<pre>.*?</pre>", r'<div class="highlight">\g<0></div>', rest)
    else:
        line = instructions.label(opening[1], english_opening[1], language)
    return html[: opening.start(1)] + line + rest


def renumber_ports(notebook: str) -> str:
    """Number the ports that the system chose for a lesson's servers, in order of appearance."""
    ports: dict[str, int] = {}

    def replace(found: re.Match[str]) -> str:
        port = ports.setdefault(found[3], FIRST_PORT + len(ports))
        return f"{found[1]}{found[2]}{port}"

    return _CHOSEN_PORT.sub(replace, notebook)


def first_comparison(notebooks: Path) -> tuple[str, str] | None:
    """The first output that draws two recordings side by side, and its lesson's name."""
    for lesson in sorted(notebooks.glob("*.ipynb")):
        for cell in json.loads(lesson.read_bytes())["cells"]:
            for view in _views(cell) if cell["cell_type"] == "code" else []:
                if _html(view).count('class="wire"') == 2:
                    return _html(view), lesson.stem
    return None
