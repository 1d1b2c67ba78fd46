"""Reduce whatever a learner pastes to the messages in it, without decoration or quoted source."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

# An escape in a JSON log or a repr, which may itself have been escaped up to three more times.
ESCAPE = re.compile(r"""\\{1,8}(u[0-9a-fA-F]{4}|x1b|[nrt"'/])""")
# The backslashes of a path are no escapes. But "x:\nTraceback" is a line break, and no path.
WINDOWS_PATH = re.compile(r"""(?<!\w)[A-Za-z]:\\(?![nrt]\W|n[A-Z])[^\s"']*""")
ENTITY = re.compile(r"&(?:#x27|#39|quot|lt|gt);")
# A color or a cursor movement, or a link or a window title.
TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
TYPOGRAPHY = str.maketrans("‘’“”`\u00a0\ufffd", "''\"\"'  ", "\ufeff\u200b")

GUTTER = re.compile(r"^(?:> ?)*(?: *[|+] |E {3})?")  # a quoted reply, an exception group, pytest
RICH_LOCATION = re.compile(r" [\w.]+\.py:\d+ *$")  # rich's log handler ends a first line with it
# The source is quoted, indented, under a frame of a traceback and under a warning.
FRAME = re.compile(r' *File "[^"]*", line \d+|\S.{0,300}:\d+: \w*Warning: ')
IPYTHON_FRAME = re.compile(r" *(?:Cell In ?\[\d*\], line \d+|File \S.*:\d+(?:, in |$))")
# A line of the source that IPython quotes, or its mark for lines that it leaves out.
NUMBERED = re.compile(r" *(?:-*> *)?\d+(?: |$)| *\(\.\.\.\)")
LAID_OUT = re.compile(r"  |│|-*> ")  # a line that starts like this continues no other
NARROWEST_TERMINAL = 40


@dataclass(frozen=True)
class Paste:
    whole: str
    """All of the text, quoted source included, with escapes and colors undone."""
    readings: list[str]
    """Its messages; then, if different, the same with a terminal's hard wraps undone."""

    @classmethod
    def of(cls, text: str) -> "Paste":
        text = TERMINAL_CODE.sub("", text)  # as they are, and again for those that JSON escaped
        text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        text = WINDOWS_PATH.sub(lambda path: re.sub(r"\\+", "/", path[0]), text)
        text = TERMINAL_CODE.sub("", ESCAPE.sub(_unescape, text)).translate(TYPOGRAPHY)
        return cls(text, _readings(text.splitlines()))


def _readings(lines: list[str]) -> list[str]:
    as_pasted = "\n".join(_messages(lines))
    unwrapped = "\n".join(_messages(_unwrapped(lines)))
    return [as_pasted] if unwrapped == as_pasted else [as_pasted, unwrapped]


def _unwrapped(lines: list[str]) -> list[str]:
    """Join each line that fills the terminal's width to the next one."""
    width = max([NARROWEST_TERMINAL, *map(len, lines)])
    joined: list[str] = []
    for above, line in pairwise(["", *lines]):
        if len(above) == width and not LAID_OUT.match(line):
            joined[-1] += line
        else:
            joined.append(line)
    return joined


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return {"n": "\n", "r": "\r", "t": " "}.get(code, code)


def _messages(lines: list[str]) -> Iterator[str]:
    """Skip the source that Python, IPython, rich and pytest quote around an error."""
    from_pytest = any(line.startswith("E   ") for line in lines)
    frame_indent = None
    in_ipython_frame = False
    for raw in lines:
        if raw.lstrip().startswith("│") or (from_pytest and raw.startswith(("    ", ">   "))):
            continue
        line = GUTTER.sub("", raw)
        indent = len(line) - len(line.lstrip())
        if not line.strip() or (in_ipython_frame and NUMBERED.match(line)):
            continue
        if frame_indent is not None and indent > frame_indent:
            continue
        frame_indent = indent if FRAME.match(line) else None
        in_ipython_frame = bool(IPYTHON_FRAME.match(line))
        yield " ".join(RICH_LOCATION.sub("", line).split())
