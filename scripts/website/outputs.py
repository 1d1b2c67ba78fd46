"""Making a notebook's stored outputs fit for a web page."""

import json
import re
from typing import Any

from markupsafe import Markup, escape

from mcp_lab.lessons import lessons
from scripts.website.phrasebook import Phrasebook

_PICTURE = Markup(
    '<div class="picture" tabindex="0">'
    '<img src="data:image/png;base64,{png}" alt="{alt}" style="--width:{width}px"></div>'
)
# The addresses that lessons make up, and those of the servers that they start.
_LEADS_NOWHERE = re.compile(
    r'<a href="https?://(?:[^/"]*\bexample(?:\.\w+)?|127\.0\.0\.1|localhost)[:/"][^>]*>(.*?)</a>'
)


def prepare(output: dict[str, Any], phrasebook: Phrasebook) -> None:
    data = output.get("data", {})
    if "text/html" in data:
        html = phrasebook.translate("".join(data["text/html"]))
        html = _LEADS_NOWHERE.sub(r"\1", html)
        data["text/html"] = re.sub(
            r'(<a href="[\w./]+)\.ipynb"( target="_blank")?', r'\1.html"', html
        )
    elif "image/png" in data:
        # MyST-NB would drop the alternative text. On a phone, a tap enlarges the picture.
        about = {"alt": "", "width": 720} | output["metadata"].get("image/png", {})
        about["alt"] = Markup(phrasebook.translate(str(escape(about["alt"])))).unescape()
        png = "".join(data["image/png"]).strip()
        output["data"] = {"text/html": _PICTURE.format(png=png, **about)}


def first_comparison() -> tuple[str, str]:
    """The first stored output that draws two recordings side by side, and its lesson's name."""
    for lesson in lessons():
        for cell in json.loads(lesson.read_bytes())["cells"]:
            for output in cell.get("outputs", []):
                html = "".join(output.get("data", {}).get("text/html", ""))
                if html.count('class="wire"') == 2:
                    return html, lesson.stem
    raise LookupError("No lesson stores two diagrams side by side for the front page.")
