"""The user at the notebook: a person who clicks, or the lesson's script when there is none."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import ipywidgets as widgets
from IPython.core.getipython import get_ipython
from IPython.display import display

from mcp_lab.host import kernel
from mcp_lab.host.pages import pages
from mcp_lab.host.panel import Panel
from mcp_lab.host.questions import Answer, Question
from mcp_lab.host.record import Record
from mcp_lab.host.script import Press, press
from mcp_lab.notebook import patches
from mcp_lab.notebook.html import notice
from mcp_lab.notebook.language import _

POLL_SECONDS = 0.2
"""How often a waiting panel looks whether the person has moved on."""


class Person:
    def __init__(self, unattended: Iterable[str | Press] = ()) -> None:
        self._script = [press(step) if isinstance(step, str) else step for step in unattended]

    async def ask(self, question: Question) -> Answer:
        if not kernel.person_present():
            answer = self._play_script(question)
            display(Record(question, answer, "script" if answer else "nobody"))
        elif blocker := kernel.click_blocker():
            answer = None
            display(Record(question, None, "blocked", advice=blocker))
        else:
            answer = await self._wait_for_click(question)
        return answer or Answer(question.silence)

    def _play_script(self, question: Question) -> Answer | None:
        """Play the steps that fit this panel until one is accepted, as a person retries a form."""
        answers: list[Answer] = []
        panel = Panel(question, answers.append)
        try:
            for step in [step for step in self._script if step.button in question.buttons]:
                self._script.remove(step)
                panel.play(step)
                if answers:
                    return answers[0]
            return None
        finally:
            panel.close()

    async def _wait_for_click(self, question: Question) -> Answer | None:
        from mcp_lab.host.waiting import Waiting

        patches.acknowledge_widget_changes()
        patches.wake_for_interrupts(get_ipython())
        loop = asyncio.get_running_loop()
        request = pages().message()
        clicked: asyncio.Future[tuple[Answer, patches.Message]] = loop.create_future()

        def settle(answer: Answer, click: patches.Message) -> None:
            if not clicked.done():
                clicked.set_result((answer, click))

        panel = Panel(
            question, lambda answer: loop.call_soon_threadsafe(settle, answer, pages().message())
        )
        waiting = Waiting(panel.widget, question.title)
        record = Record(question, None, "withdrawn")
        later_outputs = None
        try:
            while not clicked.done():
                await asyncio.wait([clicked], timeout=POLL_SECONDS)
                if not clicked.done() and (pages().question_is_lost(request) or waiting.erased):
                    record = Record(question, None, "lost")
                    if waiting.erased:
                        display(record)
                    return None
            answer, click = clicked.result()
            record = Record(question, answer, "person")
            later_outputs = pages().follow(request, click)
            return answer
        finally:
            waiting.end(
                {"text/plain": repr(record), "text/html": record._repr_html_()}, later_outputs
            )

    @contextmanager
    def waiting_for(self, model: str) -> Iterator[None]:
        """Show that a model is at work."""
        if not kernel.person_present():
            yield
            return
        from mcp_lab.host.waiting import Waiting

        text = _("{model} is working. To stop it, interrupt the kernel (■ in the toolbar).")
        text = text.format(model=model)
        waiting = Waiting(widgets.HTML(notice(text, busy=True)["text/html"]), text)
        try:
            yield
        finally:
            waiting.end({})
