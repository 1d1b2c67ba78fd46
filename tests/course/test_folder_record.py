"""A kernel and a command read the same record, and only the command refuses a bad one."""

import pytest

from mcp_lab import folder_record
from mcp_lab.course.folder import read_record, save_record
from mcp_lab.folder_record import FOLDER_RECORD, Record
from mcp_lab.lessons import CourseError


@pytest.fixture(autouse=True)
def inside_the_folder(tmp_path, monkeypatch):
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir(tmp_path / "docs")
    monkeypatch.delenv("MCP_LAB_PROGRESS", raising=False)
    save_record(Record("zh", hide_solutions=True), tmp_path)


def test_both_read_what_was_saved_even_with_a_byte_order_mark(tmp_path):
    file = tmp_path / FOLDER_RECORD
    file.write_text(file.read_text("utf-8"), "utf-8-sig")
    assert folder_record.current() == read_record(tmp_path) == Record("zh", hide_solutions=True)


@pytest.mark.parametrize(
    ("content", "reason"),
    [("", "damaged"), ("[]", "damaged"), ('{"format": 1}', "damaged"), ('{"format": 2}', "newer")],
)
def test_a_bad_record_stops_a_command_and_not_a_kernel(tmp_path, content, reason):
    (tmp_path / FOLDER_RECORD).write_text(content)
    assert folder_record.current() is None
    with pytest.raises(CourseError, match=f"is {reason}|a {reason} MCP Lab"):
        read_record(tmp_path)
