"""Keeping an answer that prints for ever from flooding the page.

The start of the output is shown as it comes. The rest is held until the check ends, and is then
shown whole, or as its last lines if there was too much to hold.
"""

import logging
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from mcp_lab.notebook.language import _

# Output is weighed in characters. A line and a display cost a page more than their text.
LINE_WEIGHT = 80
DISPLAY_WEIGHT = 1000
SHOWN_AT_ONCE = 8_000
HELD = 200_000
LAST_LINES = 20
LAST_CHARACTERS = 4000
LINE_OR_PART = re.compile(r"[^\n]{1,1000}\n?|\n")


class _Piece(NamedTuple):
    text: str
    weight: int
    show: Callable[[], object]


class OutputLimit:
    """Stands in for stdout, stderr and `display`, from its making until `end`.

    It takes no lock, since a thread may be stopped anywhere in here.
    """

    def __init__(self) -> None:
        self.holding = False
        self._room = SHOWN_AT_ONCE
        self._held: deque[_Piece] = deque()
        self._held_weight = 0
        self._overflowed = False
        self._ended = False
        self._muted: set[threading.Thread] = set()
        self._stand_ins: list[tuple[Any, str, _StandIn]] = []
        for handler in log_handlers():
            # A handler keeps the stream that it was made with.
            if vars(handler).get("stream") in (sys.stdout, sys.stderr):
                self._replace(handler, "stream", _Stream)
        self._replace(sys, "stdout", _Stream)
        self._replace(sys, "stderr", _Stream)
        if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
            self._replace(shell, "display_pub", _Publisher)  # as IPython's `%%capture` does

    def _replace(self, owner: Any, name: str, kind: type["_StandIn"]) -> None:
        stand_in = kind(getattr(owner, name), self)
        self._stand_ins.append((owner, name, stand_in))
        setattr(owner, name, stand_in)

    def take(self, piece: _Piece) -> None:
        if threading.current_thread() in self._muted:
            return
        if self._ended or not self.holding:
            self._room -= piece.weight
            self.holding = not self._ended and self._room <= 0
            piece.show()
            return
        self._held.append(piece)
        self._held_weight += piece.weight
        while self._held_weight > HELD and len(self._held) > 1:
            self._overflowed = True
            self._held_weight -= self._held.popleft().weight

    def end(self, left_behind: Iterable[threading.Thread]) -> None:
        """Show what was held. Threads that could not be stopped stay silent from now on."""
        self._muted = set(left_behind)
        self._ended, self.holding = True, False
        if not self._muted:
            for owner, name, stand_in in self._stand_ins:
                if getattr(owner, name) is stand_in:
                    setattr(owner, name, stand_in.real)
        held, self._held = list(self._held), deque()
        if self._overflowed:
            text = "".join(piece.text for piece in held)[-LAST_CHARACTERS:]
            sys.stderr.flush()
            print("\n" + _("[There was too much output to show. These are its last lines.]"))
            print("\n".join(text.splitlines()[-LAST_LINES:]), flush=True)
        else:
            for piece in held:
                piece.show()


class _StandIn:
    def __init__(self, real: Any, limit: OutputLimit) -> None:
        self.real = real
        self._limit = limit

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real, name)


class _Stream(_StandIn):
    def write(self, text: str) -> int:
        for match in LINE_OR_PART.finditer(text):
            part = match[0]
            weight = len(part) + LINE_WEIGHT * part.endswith("\n")
            self._limit.take(_Piece(part, weight, partial(self.real.write, part)))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def flush(self) -> None:
        if not self._limit.holding:
            self.real.flush()


class _Publisher(_StandIn):
    def publish(self, data: dict[str, Any], *args: Any, **options: Any) -> None:
        text = str(data.get("text/plain", ""))
        show = partial(self.real.publish, data, *args, **options)
        self._limit.take(_Piece(text + "\n", DISPLAY_WEIGHT + len(text), show))

    def clear_output(self, wait: bool = False) -> None:
        self._limit.take(_Piece("", DISPLAY_WEIGHT, partial(self.real.clear_output, wait)))


def log_handlers() -> list[logging.Handler]:
    """The handlers of every logger."""
    handlers = list(logging.root.handlers)
    for logger in list(logging.root.manager.loggerDict.values()):
        if isinstance(logger, logging.Logger):
            handlers += logger.handlers
    return list(dict.fromkeys(handlers))
