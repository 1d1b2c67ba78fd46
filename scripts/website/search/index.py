"""Handing the sections to Pagefind.

Pagefind gets a list of each section's words, and keeps the text itself only to be quoted. Left to
itself, it splits a Chinese page with one dictionary and the query with another, and so misses such
words as 根目录 and 密钥. It also finds `sampling/createMessage` only by how that starts.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from markupsafe import Markup

from scripts.website.search.sections import Section

WEIGHTS = {"heading": 4, "prose": 1, "code": 0.6, "wire": 0.2}
"""How much a word counts, on Pagefind's scale of 0 to 10."""
READY_MADE_INTERFACES = "pagefind-*ui.*", "pagefind-highlight.js"

# static/search/query.js splits a query in the same way.
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")
"""Kana and Chinese characters."""
_NAME = re.compile(r"\w+(?:[./:'’-]\w+)*")
_JOINT = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_LONGEST_NAME = 100
"""Anything longer is a token or a hash, which nobody types."""

_WORDS = Markup('<p data-pagefind-weight="{weight}">{words}</p>')
_RECORD = Markup(
    '<html><meta data-pagefind-meta="section[content]" content="{shown}"><body>{body}</body></html>'
)


def words(text: str) -> list[str]:
    """Pagefind matches how a word starts, so a name is also listed from each of its parts on.

    Chinese is listed as each pair of neighboring characters, which needs no dictionary.
    """
    found = []
    for name in _NAME.findall(_UNSPACED.sub(" ", text)):
        if len(name) <= _LONGEST_NAME:
            parts = [part.lower() for part in _JOINT.split(name) if part]
            found += ["".join(parts[start:]) for start in range(len(parts))]
    for run in _UNSPACED.findall(text):
        found += [run[start : start + 2] for start in range(len(run))]
    return found


def write_index(sections: list[Section], out: Path) -> None:
    with tempfile.TemporaryDirectory() as records:
        for number, section in enumerate(sections):
            Path(records, f"{number}.html").write_text(_record(section), encoding="utf-8")
        command = [sys.executable, "-m", "pagefind", "--silent", "--force-language=en"]
        subprocess.run([*command, f"--site={records}", f"--output-path={out}"], check=True)
    for pattern in READY_MADE_INTERFACES:
        for file in out.glob(pattern):
            file.unlink()


def _record(section: Section) -> str:
    passages = list(dict.fromkeys(section.passages))
    body = Markup()
    for passage in passages:
        body += _WORDS.format(weight=WEIGHTS[passage.kind], words=" ".join(words(passage.text)))
    shown = {
        "page": section.page,
        "title": section.title,
        "anchor": section.anchor,
        "passages": [[each.kind, each.text] for each in passages],
    }
    return _RECORD.format(shown=json.dumps(shown, ensure_ascii=False), body=body)
