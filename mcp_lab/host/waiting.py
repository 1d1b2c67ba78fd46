"""A widget that holds up a cell, until plain HTML takes its place."""

import math
from collections import Counter
from time import monotonic
from typing import Any

import ipywidgets as widgets

from mcp_lab.host.controls import close_tree
from mcp_lab.host.live import display_widget
from mcp_lab.host.pages import pages
from mcp_lab.notebook.html import notice
from mcp_lab.notebook.language import _
from mcp_lab.notebook.patches import acknowledge_widget_changes

REDRAW_SECONDS = 3
"""How long a box may be off the page and still come back, as when its cell is moved."""


class Waiting:
    def __init__(self, widget: widgets.Widget, text: str) -> None:
        acknowledge_widget_changes()
        self._views_by_page: Counter[str] = Counter()
        self._erased_at = math.inf
        # panel_script.js presses this where ipywidgets does not notice that a view has gone.
        report = widgets.Button(layout={"display": "none"}).add_class("report-erased")
        report.on_click(self._erase)
        self._box = widgets.VBox([widget, report], _view_count=0).add_class("mcp-lab-waiting")
        self._box.observe(self._count_views, "_view_count")
        self._output, self._stand_in = display_widget(self._box, {"text/plain": text})

    @property
    def erased(self) -> bool:
        """Whether the person has cleared its output, or deleted its cell."""
        return monotonic() >= self._erased_at

    def _erase(self, button: widgets.Button) -> None:
        self._erased_at = monotonic()

    def _count_views(self, change: Any) -> None:
        # By page, because one that is reloaded never takes its views off the count.
        page = pages().message()["header"]["session"]
        self._views_by_page[page] += change.new - change.old
        shown = self._views_by_page[page] > 0
        self._erased_at = math.inf if shown else monotonic() + REDRAW_SECONDS

    def end(self, bundle: dict[str, str], later_outputs: widgets.Widget | None = None) -> None:
        """Leave `bundle` behind. It outlives the kernel, so a saved notebook still shows it."""
        self._box.unobserve(self._count_views, "_view_count")
        self._box.remove_class("mcp-lab-waiting")
        # Given an empty bundle, VS Code would keep the old output.
        self._stand_in.update({"text/html": "<span></span>"}, raw=True)
        self._output.update(bundle, raw=True)
        # A page that was reloaded gets neither update, but it may have restored the box.
        parts = self._box.children
        left = [widgets.HTML(bundle.get("text/html", ""))]
        if later_outputs:
            text = _(
                "This page was reloaded while the cell ran, so your answer and its result will not"
                " be saved with the notebook. To keep them, run the cell again."
            )
            left += [widgets.HTML(notice(text)["text/html"]), later_outputs]
        self._box.children = left
        for part in parts:
            close_tree(part)
