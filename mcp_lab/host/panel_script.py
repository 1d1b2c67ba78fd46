"""The widget that carries panel_script.js to the browser."""

from pathlib import Path

from anywidget import AnyWidget
from traitlets import Bool


class PanelScript(AnyWidget):
    """Looks after the box that it is put in, and shows nothing itself."""

    _esm = Path(__file__).with_name("panel_script.js").read_text(encoding="utf-8")
    waiting = Bool().tag(sync=True)
    """Whether a cell waits on the box, which then comes into view and takes the focus."""
    erased = Bool().tag(sync=True)
    """Set by the browser when a waiting box has been taken off the page."""
