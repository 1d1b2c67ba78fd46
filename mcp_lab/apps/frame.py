"""An app as live widgets: its frame, inside a border and a Close button that are the host's."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ipywidgets as widgets
from anywidget import AnyWidget
from IPython.core.getipython import get_ipython
from traitlets import Int, Unicode

from mcp_lab.apps.bridge import TALLEST
from mcp_lab.apps.page import Page
from mcp_lab.apps.visit import Visit
from mcp_lab.host.pages import pages
from mcp_lab.host.panel import frame
from mcp_lab.host.person import POLL_SECONDS
from mcp_lab.host.waiting import Waiting
from mcp_lab.notebook import patches
from mcp_lab.notebook.html import render
from mcp_lab.notebook.language import _


class Sandbox(AnyWidget):
    _esm = Path(__file__).with_name("frame.js").read_text(encoding="utf-8")
    proxy = Unicode().tag(sync=True)
    html = Unicode().tag(sync=True)
    fingerprint = Unicode().tag(sync=True)
    label = Unicode().tag(sync=True)
    tallest = Int(TALLEST).tag(sync=True)
    carrier = Unicode().tag(sync=True)
    """The id of the plain widget that carries the kernel's messages. frame.js says why."""


class AppPanel:
    """Shows a page, and calls `on_message` with the text of each message from it."""

    def __init__(self, page: Page, network: bool, on_message: Callable[[str], object]) -> None:
        patches.acknowledge_widget_changes()
        patches.wake_for_interrupts(get_ipython())
        self._loop = asyncio.get_running_loop()
        self._request = pages().message()
        self._ended: asyncio.Future[tuple[str, patches.Message]] = self._loop.create_future()
        self._on_message = on_message
        self._later_outputs: widgets.Widget | None = None
        proxy = render("apps/proxy.html", policy=page.policy(network=network))
        label = _("A server's app")
        self._started = False
        self._carrier = widgets.HTML(render("apps/starting.html")).add_class("app-starting")
        sandbox = Sandbox(
            proxy=proxy,
            html=page.html,
            fingerprint=page.fingerprint,
            label=label,
            carrier=self._carrier.model_id,
        )
        sandbox.on_msg(lambda widget, event, buffers: self._from_browser(event))
        close = widgets.Button(description=_("Close")).add_class("button-Close")
        close.on_click(lambda button: self._from_browser({"ended": "closed"}))
        heading = widgets.HTML(render("apps/heading.html", page=page, network=network))
        # The app comes last, so that the host's question, which follows it, is close by.
        parts = [
            widgets.HBox([heading, close]).add_class("buttons"),
            widgets.HTML(render("apps/waiting.html")),
            self._carrier,
            sandbox,
        ]
        self._box = frame(parts).add_class("waiting").add_class("app")
        self._waiting = Waiting(self._box, page.uri)

    def send(self, text: str) -> None:
        self._carrier.send({"text": text})

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Mark a tool call as waiting. The style sheet then makes room for a question about it."""
        self._box.add_class("calling")
        try:
            yield
        finally:
            self._box.remove_class("calling")

    async def ended(self) -> str:
        """Wait for the app to end, and say how: "closed", "unstarted", "lost" or "flood"."""
        while not self._ended.done():
            await asyncio.wait([self._ended], timeout=POLL_SECONDS)
            if self._ended.done():
                break
            if self._waiting.erased or pages().question_is_lost(self._request):
                return "lost" if self._started else "unstarted"
        ending, message = self._ended.result()
        self._later_outputs = pages().follow(self._request, message)
        return ending if self._started else "unstarted"

    def leave(self, visit: Visit) -> None:
        bundle = {"text/plain": repr(visit), "text/html": visit._repr_html_()}
        self._waiting.end(bundle, self._later_outputs)

    def _from_browser(self, event: dict[str, Any]) -> None:
        # JupyterLab can deliver a widget's messages on a thread other than the cell's.
        self._loop.call_soon_threadsafe(self._handle, event, pages().message())

    def _handle(self, event: dict[str, Any], message: patches.Message) -> None:
        if message["header"]["session"] != self._request["header"]["session"]:
            event = {"ended": "lost"}  # a reloaded page would never see the host's questions
        if "started" in event:
            self._started = True
        elif "text" in event:
            self._on_message(event["text"])
        elif not self._ended.done():
            self._ended.set_result((event["ended"], message))
