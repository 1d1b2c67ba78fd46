"""Breaking prose into lines for a terminal, in a language with spaces or without."""

import re

from rich.cells import cell_len, chop_cells

_WIDE = "\u3000-\u9fff\uff00-\uffef"
_OPENING, _CLOSING = "（“", "，。、：；？！）”"
# A line may break after a word or a wide character. Punctuation stays with what it belongs to.
_PIECE = re.compile(rf"[{_OPENING}]*(?:[^\s{_WIDE}]+|\S)[{_CLOSING}]*\s*")


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` columns. Rich would take a Chinese sentence for one word."""
    lines = [""]
    for piece in _PIECE.findall(text):
        if cell_len((lines[-1] + piece).rstrip()) <= width:
            lines[-1] += piece
        else:
            lines += chop_cells(piece, width)
    return [line.rstrip() for line in lines if line.strip()]
