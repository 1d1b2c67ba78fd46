"""A line under the cell that says which case a slow check has reached."""

import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mcp_lab.notebook.html import notice
from mcp_lab.notebook.language import _
from mcp_lab.practice.exercises.sentences import translated


@contextmanager
def status_line(lesson: str) -> Iterator[Callable[[str], None]]:
    """Yield a function that shows a case's name. The line is blank once the block ends."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        yield lambda case: None
        return
    # Taken now: while a check runs, the shell has a stand-in that holds output back.
    publish, transient = shell.display_pub.publish, {"display_id": uuid.uuid4().hex}

    def show(case: str) -> None:
        text = _("Checking: {case}").format(case=translated(case, lesson).replace("`", ""))
        publish(notice(text, busy=True), transient=transient, update=True)

    publish(notice(_("Starting your server…"), busy=True), transient=transient)
    try:
        yield show
    finally:
        publish({"text/plain": "", "text/html": ""}, transient=transient, update=True)
