"""Break a generated line that is too long, in the way that the usual formatters do."""

import re
from itertools import pairwise

WIDTH = 88
# A bracket or a comma. A string matches whole, so that those inside it are passed over.
TOKEN = re.compile(r""""[^"]*"|'[^']*'|[()\[\]{},]""")


def split_long_line(line: str, width: int) -> list[str]:
    """The line, split inside its last pair of brackets if it does not fit."""
    if len(line) <= width or "\n" in line or "#" in line:
        return [line]
    cuts = _cuts_in_last_brackets(line)
    if not cuts:
        return [line]
    opening, inside, closing = line[: cuts[0]], line[cuts[0] : cuts[-1]], line[cuts[-1] :]
    indent = line[: len(line) - len(line.lstrip())]
    inner_lines = [f"{indent}    {inside}"]
    has_commas = len(cuts) > 2
    if has_commas and (len(inner_lines[0]) > width or inside.endswith(",")):
        items = [line[start:end].strip(" ,") for start, end in pairwise(cuts)]
        inner_lines = [f"{indent}    {item}," for item in items if item]
    rows = [opening]
    for inner_line in inner_lines:
        rows += split_long_line(inner_line, width)
    return [*rows, indent + closing]


def _cuts_in_last_brackets(line: str) -> list[int]:
    """Where the last outermost brackets with content open, have a comma, and close."""
    depth = 0
    current: list[int] = []
    last: list[int] = []
    for token in TOKEN.finditer(line):
        if token[0] in "([{":
            depth += 1
            if depth == 1:
                current = [token.end()]
        elif token[0] in ")]}":
            depth -= 1
            if depth == 0 and token.start() > current[0]:
                last = [*current, token.start()]
        elif token[0] == "," and depth == 1:
            current.append(token.end())
    return last
