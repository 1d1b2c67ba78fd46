"""The table that `course_progress()` shows."""

from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from IPython.core.formatters import DisplayFormatter

from mcp_lab.host import kernel
from mcp_lab.practice import overview
from mcp_lab.practice.exercises.catalog import find


def test_it_links_the_exercises_and_steps_in_the_order_of_the_lesson(monkeypatch):
    ids = ["05.a", "05.1", "05.b", "05.9", "05.10"]
    exercises = [replace(find("05.1"), id=each) for each in ids]
    monkeypatch.setattr(overview, "all_exercises", lambda: exercises)
    page = BeautifulSoup(
        overview.Overview(frozenset({"05.b", "05.9"}))._repr_html_(), "html.parser"
    )
    links = page.select(".lesson a")
    assert [a.text for a in links] == ["Lesson 05", *ids]
    assert {a["href"] for a in links} == {"05_sampling.ipynb"}
    assert [a.text for a in page.select(".passed a")] == ["05.b", "05.9"]


@pytest.mark.parametrize(
    ("present", "passed", "is_table"),
    [(False, [], False), (True, [], True), (False, ["05.1"], True)],
)
def test_only_an_empty_table_that_nobody_sees_is_left_out(monkeypatch, present, passed, is_table):
    monkeypatch.setattr(kernel, "person_present", lambda: present)
    formatter = DisplayFormatter()
    formatter.active_types = formatter.format_types
    shown, _metadata = formatter.format(overview.Overview(frozenset(passed)))
    assert ("05.1" in shown["text/html"]) == is_table
    assert ("exercises passed" in shown["text/plain"]) == is_table
