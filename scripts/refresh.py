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


def tidy(notebook: Any) -> str:
    """The notebook as JSON, with stable cell ids and none of this computer's paths."""
    import nbformat

    notebook.metadata = nbformat.from_dict(METADATA)
    taken: set[str] = set()
    for cell in notebook.cells:
        cell.id = cell.source
        while cell.id == cell.source or cell.id in taken:
            cell.id = hashlib.sha256(cell.id.encode()).hexdigest()[:8]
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


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("lessons", nargs="*", type=find_lesson)
    parser.add_argument("--from", dest="source", type=Path)
    args = parser.parse_args()
    clear_ambient_settings()
    import_jsonschema_quickly()
    import nbformat
    from nbclient.exceptions import CellExecutionError

    for path in [from_text(args.source)] if args.source else args.lessons or lessons():
        notebook = nbformat.read(path, as_version=4)
        try:
            execute(notebook)
        except CellExecutionError as error:
            outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
            shown = [output for output in outputs if output.output_type == "error"][-1:]
            detail = "\n".join(line for output in shown for line in output.traceback)
            sys.exit(f"{path.name} failed, and its outputs were not stored.\n{detail or error}")
        path.write_text(tidy(notebook), encoding="utf-8", newline="\n")
        print(f"Refreshed {path.name}")


if __name__ == "__main__":
    main()
