"""Whose code a traceback blames: the reader's own, or a package that they installed."""

import re
from collections.abc import Iterator

HEADER = "Traceback (most recent call last)"
FRAME = re.compile(
    r"""File\ "([^"\n]{1,500})",\ line\ \d      # Python
      | File\ (\S[^\n]{0,500}?\.py):\d+         # IPython
      | ^(\S{1,500}\.py):\d+:\ in\              # pytest
      | Cell\ In\ ?\[ | ^_\ _\ _                # a cell, and a frame that pytest shows in full
    """,
    re.MULTILINE | re.VERBOSE,
)
INSTALLED = re.compile(r"(?:site|dist)-packages/(\w+)")
STANDARD_LIBRARY = re.compile(r"^<frozen |/lib/python3[\d.]*t?/|/Lib/")
# These raise on behalf of whoever called them.
NOT_TO_BLAME = {
    "anyio",
    "httpx",
    "httpx2",
    "mcp",
    "mcp_lab",
    "mcp_types",
    "pydantic",
    "typing_extensions",
}


def raised_in_packages(text: str) -> Iterator[tuple[str, str]]:
    """Each traceback whose failing frame is in an installed package, after that package's name."""
    for traceback in dict.fromkeys(text.split(HEADER)):
        for parts in reversed(FRAME.findall(traceback)):
            path = "".join(parts).replace("\\", "/")
            if installed := INSTALLED.search(path):
                if installed[1] not in NOT_TO_BLAME:
                    yield installed[1], traceback
                    break
            elif not STANDARD_LIBRARY.search(path):
                break
