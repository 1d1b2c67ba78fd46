"""Showing a widget so that a saved notebook still makes sense when the kernel has gone."""

from collections.abc import Callable
from typing import Any

from IPython.display import DisplayHandle, display

from mcp_lab.host.kernel import person_present
from mcp_lab.notebook.html import render
from mcp_lab.notebook.patches import acknowledge_widget_changes


def show_live(make_widget: Callable[[], Any], *, text: str, html: str) -> None:
    """Display a widget that holds up no cell, or `text` and `html` where nobody can click."""
    still = {"text/plain": text, "text/html": html}
    if not person_present():
        display(still, raw=True)
        return
    from ipywidgets import VBox

    acknowledge_widget_changes()
    display_widget(VBox([make_widget()]), still)


def display_widget(widget: Any, still: dict[str, str]) -> tuple[DisplayHandle, DisplayHandle]:
    """Display a widget, and after it the line that takes its place when its kernel has gone.

    That line's output also carries panel_script.js. As a widget of its own, the script would show
    an error, or hold up the panel, wherever it could not be loaded.
    """
    name = f"mcp-lab-box-{widget.model_id}"
    widget.add_class("mcp-lab-box").add_class(name)
    stand_in = {"text/html": render("host/stand_in.html", box=name)}
    return (
        display(widget._repr_mimebundle_() | still, raw=True, display_id=True),
        display(stand_in, raw=True, display_id=True),
    )
