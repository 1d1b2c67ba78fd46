"""A widget that holds up a cell, until plain HTML takes its place."""

import ipywidgets as widgets

from mcp_lab.host.controls import close_tree
from mcp_lab.host.live import display_widget
from mcp_lab.host.panel_script import PanelScript


class Waiting:
    def __init__(self, widget: widgets.Widget, text: str) -> None:
        self._script = PanelScript(waiting=True)
        self._box = widgets.VBox([widget, self._script])
        self._output, self._stand_in = display_widget(self._box, {"text/plain": text})

    @property
    def erased(self) -> bool:
        """Whether the person has cleared its output, or deleted its cell."""
        return self._script.erased

    def end(self, bundle: dict[str, str], later_outputs: widgets.Widget | None = None) -> None:
        """Leave `bundle` behind. It outlives the kernel, so a saved notebook still shows it."""
        self._output.update(bundle, raw=True)
        self._stand_in.update({}, raw=True)
        # A page that was reloaded gets neither update, but it may have restored the box.
        parts = self._box.children
        left = widgets.HTML(bundle.get("text/html", ""))
        self._box.children = [left, later_outputs] if later_outputs else [left]
        for part in parts:
            close_tree(part)
