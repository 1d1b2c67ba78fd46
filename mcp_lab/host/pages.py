"""Whether a running cell's outputs still reach the person, and a way round when they do not.

JupyterLab drops what a cell shows once that cell has been run again, or the page reloaded. The
kernel is told of neither, but each message names the page that sent it, and each request to run
code names its cell.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import ipywidgets as widgets
from IPython.core.getipython import get_ipython
from IPython.display import display

from mcp_lab.notebook import patches
from mcp_lab.notebook.html import notice
from mcp_lab.notebook.language import _
from mcp_lab.notebook.patches import Message

OUTPUT_FIELDS = {
    "stream": ("name", "text"),
    "display_data": ("data", "metadata"),
    "execute_result": ("data", "metadata", "execution_count"),
    "error": ("ename", "evalue", "traceback"),
}


@dataclass
class Redirect:
    """Shows the outputs that are addressed to a page that is gone, in a panel on its successor."""

    page: str
    cell: str | None
    requests: set[str]
    """The ids of the requests that were queued when the panel was answered."""
    widget: widgets.Output = field(default_factory=widgets.Output)
    _places: dict[str, int] = field(default_factory=dict)

    def take(self, kind: str, content: Message) -> None:
        outputs = list(self.widget.outputs)
        display_id = content.get("transient", {}).get("display_id")
        if kind == "update_display_data" and display_id in self._places:
            place = self._places[display_id]
            outputs[place] = outputs[place] | {"data": content["data"]}
        elif kind in OUTPUT_FIELDS:
            if display_id:
                self._places[display_id] = len(outputs)
            fields = {name: content[name] for name in OUTPUT_FIELDS[kind]}
            outputs.append({"output_type": kind, **fields})
        else:
            return
        self.widget.outputs = tuple(outputs)


class Pages:
    def __init__(self, shell: Any) -> None:
        self._kernel = shell.kernel
        self._queue = patches.watch_the_queue(shell.kernel)
        self._redirects: dict[str, Redirect] = {}
        self._request_to_notify: str | None = None
        # An error that nobody can see must not cancel the cell that the person has just run.
        patches.keep_the_queue(shell.kernel, lambda: bool(self._successor(self.message())))
        patches.overhear_outputs(shell.kernel, self._reroute)
        shell.events.register("pre_run_cell", self._before_cell)

    def message(self) -> Message:
        """The message being handled: a request to run a cell, or a click."""
        message: Message = self._kernel.get_parent()
        return message

    def question_is_lost(self, request: Message) -> bool:
        """Whether the person has moved on from a panel that this request shows, or would show."""
        later = self._successor(request)
        if later and self._page(later) != self._page(request):
            self._request_to_notify = later["header"]["msg_id"]
        return later is not None

    def follow(self, request: Message, click: Message) -> widgets.Output | None:
        """Send a request's outputs to the page of this click. Returns any widget that must show."""
        started_on = request["header"]["session"]
        page = click["header"]["session"]
        if started_on in self._redirects:
            self._redirects[started_on].page = page
        elif page != started_on:
            self._redirects[started_on] = Redirect(page, _cell(request), set(self._queue))
            return self._redirects[started_on].widget
        return None

    def _successor(self, request: Message) -> Message | None:
        """A queued request that comes from another page, or that has wiped this one's outputs."""
        redirect = self._redirects.get(request["header"]["session"])
        shown_in = {_cell(request), redirect.cell if redirect else None}
        for later in list(self._queue.values()):
            if not _cell(later):
                continue  # the front end runs code of its own, which belongs to no cell
            if self._page(later) != self._page(request) or _cell(later) in shown_in:
                return later
        return None

    def _page(self, message: Message) -> str:
        page: str = message["header"]["session"]
        return self._redirects[page].page if page in self._redirects else page

    def _reroute(self, output: Message) -> None:
        if redirect := self._redirects.get(output["parent_header"].get("session")):
            redirect.take(output["header"]["msg_type"], output["content"])

    def _before_cell(self, cell: object) -> None:
        header = self.message()["header"]
        redirect = self._redirects.get(header["session"])
        if redirect and header["msg_id"] not in redirect.requests:
            del self._redirects[header["session"]]  # that page is not gone: it is a second tab
        if self._request_to_notify == header["msg_id"]:
            text = _("A question was still waiting when this page was reloaded. It counted as no.")
            display(notice(text), raw=True)


def _cell(request: Message) -> str | None:
    cell: str | None = request["metadata"].get("cellId")
    return cell


@cache
def pages() -> Pages:
    return Pages(get_ipython())
