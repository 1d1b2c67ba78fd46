"""Write docs/troubleshooting.md from the data that `mcp-lab explain` uses."""

import sys
from pathlib import Path

from mcp_lab.explain.troubleshooting import page
from mcp_lab.notebook.language import ENGLISH, using

PAGE = Path(__file__).parent.parent / "docs" / "troubleshooting.md"

if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else PAGE
    with using(ENGLISH):
        target.write_text(page(), encoding="utf-8", newline="\n")
