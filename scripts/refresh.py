"""Re-execute lessons and store their outputs.

python scripts/refresh.py                   every lesson
python scripts/refresh.py 05 06             these lessons
python scripts/refresh.py --from 05_x.py    write the lesson from jupytext text, then execute it
"""

import argparse
import hashlib
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from mcp_lab.lessons import find_lesson, lessons, originals
from mcp_lab.notebook.patches import import_jsonschema_quickly
from scripts.harness.ambient import clear_ambient_settings
from scripts.harness.notebooks import execute

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def tidy(notebook: Any) -> str:
    """The notebook as JSON, with stable cell ids and none of this computer's paths."""
    import nbformat

    notebook.metadata = nbformat.from_dict(METADATA)
    taken: set[str] = set()
    for cell in notebook.cells:
        cell.id = short_hash(cell.source)
        while cell.id in taken:  # two cells have the same source
            cell.id = short_hash(cell.id)
        taken.add(cell.id)
        tags = cell.metadata.get("tags")
        cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
    text: str = nbformat.writes(notebook) + "\n"
    for real, shown in (
        (sys.prefix, "/path/to/.venv"),
        (sys.base_prefix, "/path/to/python"),
        (str(originals().parent), "/path/to/mcp-lab"),
    ):
        inside_home = real.replace(str(Path.home()), "~", 1)
        for spelling in (real, inside_home):
            text = re.sub(re.escape(json.dumps(spelling)[1:-1]) + r"(?=[/\\])", shown, text)
    return text


def from_text(source: Path) -> Path:
    import jupytext

    target = originals() / f"{source.stem}.ipynb"
    target.write_text(tidy(jupytext.read(source)), encoding="utf-8", newline="\n")
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", target], check=True)
    return target


def last_traceback(notebook: Any) -> str:
    for cell in reversed(notebook.cells):
        for output in reversed(cell.get("outputs", [])):
            if output.output_type == "error":
                return "\n".join(output.traceback)
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("lessons", nargs="*", type=find_lesson)
    parser.add_argument("--from", dest="source", type=Path)
    args = parser.parse_args()
    clear_ambient_settings()
    import_jsonschema_quickly()
    import nbformat
    from nbclient.exceptions import CellExecutionError

    paths = args.lessons or lessons()
    if args.source:
        paths = [from_text(args.source)]
    for path in paths:
        notebook = nbformat.read(path, as_version=4)
        try:
            execute(notebook)
        except CellExecutionError as error:
            detail = last_traceback(notebook) or error
            sys.exit(f"{path.name} failed, and its outputs were not stored.\n{detail}")
        path.write_text(tidy(notebook), encoding="utf-8", newline="\n")
        print(f"Refreshed {path.name}")


if __name__ == "__main__":
    main()
