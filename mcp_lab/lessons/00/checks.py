"""The check for lesson 00: a tool that copes with each of a form's three buttons."""

from collections.abc import Callable
from typing import Any

from mcp_lab.host import Host, Robot
from mcp_lab.practice.exercises.cases import case, expect, require, text_of
from mcp_lab.practice.exercises.crashes import serving
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.wire import Wire


async def check_a(answer: Callable[..., Any]) -> None:
    people = [
        (say("the person submits the name Waffles"), Robot(form={"name": "Waffles"}), "Waffles"),
        (say("the person submits the name Mochi"), Robot(form={"name": "Mochi"}), "Mochi"),
        (say("the person declines, so the answer has no `data`"), Robot(form="decline"), "Puppy"),
        (
            say("the person cancels, so the answer has no `data`"),
            Robot(form="cancel"),
            "Ask me later",
        ),
    ]
    for choice, robot, tag in people:
        wire, host = Wire(), Host(user=robot)
        with case(choice, wire):
            connection = serving(answer, "engrave_tag", wire, elicitation_callback=host.elicit)
            async with connection as client:
                result = await client.call_tool("engrave_tag")
            require(not result.is_error, say("The tool failed: {error}", error=text_of(result)))
            expect(text_of(result), tag, "the tag")
            expect(len(host.history), 1, "the number of questions")
