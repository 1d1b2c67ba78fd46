"""Opens Binder on a fresh copy of lesson 00.

Binder makes the repository the home folder, so Jupyter reads this file there and nowhere else.
"""

import os
from pathlib import Path

from mcp_lab.course.launch import use_page_defaults
from mcp_lab.course.update import update
from mcp_lab.lessons import lessons
from mcp_lab.notebook.language import ENGLISH, available

# A Binder link can choose a page but cannot set a variable, so each language has a folder.
for language in available():
    name = "mcp-course" if language == ENGLISH else f"mcp-course-{language}"
    update(Path.home() / name, language)
os.environ["MCP_LAB_FOLDER"] = str(Path.home() / "mcp-course")
use_page_defaults()

c = get_config()  # noqa: F821
c.LabApp.default_url = f"/lab/tree/mcp-course/{lessons()[0].name}"
