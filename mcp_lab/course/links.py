"""What a lesson or a page points to: the pictures that it shows, and the files that it links."""

import posixpath
import re
from collections.abc import Callable
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

from mcp_lab.course.editions import Notebook, source

PICTURE_TYPES = {".apng", ".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp"}

# Image("dog.png") or SVG(filename="dog.svg"), in a code cell.
_DISPLAYED = re.compile(r"""\b(?:Image|SVG)\(\s*(?:filename\s*=\s*)?["']([^"'\n]+)""")
# Code is matched so that a link inside it is passed over. Then come a Markdown link that is not a
# picture, [text](address "title"), and an HTML link.
_CODE_OR_LINK = re.compile(
    r"""^```.*?^``` | `[^`\n]+`
      | (?<!!)\[(?P<text>(?:[^][]|\[[^][]*\])*)\]
        \((?P<address><[^>\n]*>|[^\s()]+)(?:\s+"[^"]*")?\)
      | <a\s[^>]*?href=["'](?P<href>[^"']*)["'][^>]*>(?P<inside>.*?)</a>
    """,
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)


class _Images(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.addresses: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img" and (address := dict(attrs).get("src")):
            self.addresses.append(address)


def local_path(address: str) -> str | None:
    """The file that an address names, or None for a web page, an attachment or a heading."""
    # A scheme has two letters or more, since C: is a drive.
    has_scheme_or_host = re.match(r"[A-Za-z][\w+.-]+:|//", address)
    if has_scheme_or_host and not address.startswith("file:"):
        return None
    path = unquote(urlsplit(address.strip()).path).replace("\\", "/")
    return posixpath.normpath(path) if path else None


def pictures(notebook: Notebook, folder: Path) -> list[str]:
    """The path of each picture that a notebook in `folder` shows."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt()
    paths: list[str] = []
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            images = _Images()
            images.feed(markdown.render(source(cell)))
            paths += filter(None, map(local_path, images.addresses))
        elif cell["cell_type"] == "code":
            # One that is not there yet is for the cell to draw.
            code = re.sub(r"(?m)^\s*#.*", "", source(cell))
            displayed = filter(None, map(local_path, _DISPLAYED.findall(code)))
            paths += [path for path in displayed if (folder / path).is_file()]
    return list(dict.fromkeys(paths))


def is_inside(folder: Path, path: str) -> bool:
    """Whether a path stays in a folder, wherever that is moved to and whatever it links to."""
    if Path(path).anchor or ".." in Path(path).parts:
        return False
    return (folder / path).resolve().is_relative_to(folder.resolve())


def is_picture(folder: Path, path: str) -> bool:
    file = folder / path
    return is_inside(folder, path) and file.is_file() and file.suffix.lower() in PICTURE_TYPES


def unlink(markdown: str, is_gone: Callable[[str], bool]) -> str:
    """Markdown in which each link to a file that is gone has become its words."""

    def replace(found: re.Match[str]) -> str:
        path = local_path((found["address"] or found["href"] or "").strip("<>"))
        if path and is_gone(path):
            return found["text"] or found["inside"] or ""
        return found[0]

    return _CODE_OR_LINK.sub(replace, markdown)


def label(markdown: str, needs_label: Callable[[str], bool], form: str) -> str:
    """Markdown in which the links to some files are put in a `form`, such as "{link} (new)"."""
    pieces, done = [], 0
    for found in _CODE_OR_LINK.finditer(markdown):
        path = local_path((found["address"] or found["href"] or "").strip("<>"))
        if path and needs_label(path):
            pieces += [markdown[done : found.start()], form.format(link=found[0])]
            done = found.end()
            # A full-width bracket brings its own space.
            if form.endswith("）") and re.match(r" \w", markdown[done:]):
                done += 1
    return "".join(pieces) + markdown[done:]
