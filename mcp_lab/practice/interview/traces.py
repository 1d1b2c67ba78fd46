"""Recording a question's trace at the moment that it is first shown."""

import asyncio
import logging
import warnings
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING, Any

from mcp_lab import lessons
from mcp_lab.practice.interview.bank import all_questions

if TYPE_CHECKING:
    from mcp_lab.wire import Recording

Scene = Callable[..., Coroutine[Any, Any, None]]


def scene(question_id: str) -> Scene:
    """The function named after the question, in its lesson's `scenes.py`."""
    [lesson] = [each.lesson for each in all_questions() if each.id == question_id]
    scenes = lessons.module(lesson, "scenes")
    function: Scene = getattr(scenes, question_id.replace("-", "_"))
    return function


@cache
def trace(question_id: str) -> "Recording":
    """Run the scene named after the question, and return what crossed the wire."""
    from mcp import MCPDeprecationWarning

    from mcp_lab.wire import Wire

    wire = Wire()
    # The server's log would give the answer away.
    log = logging.getLogger("mcp")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        # A button's callback cannot await, so the scene gets an event loop of its own.
        with warnings.catch_warnings(), ThreadPoolExecutor(1) as pool:
            warnings.simplefilter("ignore", MCPDeprecationWarning)
            pool.submit(asyncio.run, scene(question_id)(wire)).result()
    finally:
        log.setLevel(level)
    return wire.without("server/discover", "tools/list", "notifications/cancelled")
