"""The instructor's lesson that docs/handouts.md works through, made from that page's code."""

import re

from tests.course.course import cell, write
from tests.support import ROOT

PAGE = (ROOT / "docs" / "handouts.md").read_text(encoding="utf-8")
TASK, STARTER, TOML, CHECKS = re.findall(r"(?s)```(?:markdown|python|toml)\n(.*?)```", PAGE)
SOLUTION = TOML.split("'''")[1]
NOTEBOOK = "50_tricks.ipynb"


def write_lesson(root, notebook=NOTEBOOK, exercise="50.1"):
    folder = root / notebook[:2]
    folder.mkdir(parents=True)
    cells = [cell(text.replace("50.1", exercise).strip()) for text in (TASK, STARTER)]
    write(root / notebook, {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    (folder / "exercises.toml").write_text(TOML.replace("50.1", exercise), encoding="utf-8")
    checks = CHECKS.replace("check_1", f"check_{exercise[3:]}")
    (folder / "checks.py").write_text(checks, encoding="utf-8")
    return root
