import subprocess
import sys

from mcp_lab.explain.catalog import entries
from tests.support import ROOT


def test_the_page_is_current(tmp_path):
    fresh = tmp_path / "page.md"
    subprocess.run([sys.executable, ROOT / "scripts" / "troubleshooting.py", fresh], check=True)
    stored = ROOT / "docs" / "troubleshooting.md"
    assert stored.read_text("utf-8") == fresh.read_text("utf-8"), "Run scripts/troubleshooting.py"


def test_every_entry_names_a_real_lesson():
    lessons = {path.stem for path in (ROOT / "notebooks").glob("*.ipynb")}
    assert {entry.lesson for entry in entries()} <= lessons


def test_every_error_can_be_found_on_the_page_by_its_text():
    page = (ROOT / "docs" / "troubleshooting.md").read_text("utf-8")
    assert [entry.id for entry in entries() if entry.example not in page] == []
