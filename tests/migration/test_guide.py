import pytest

from mcp_lab.host import live
from mcp_lab.migration import guide_view
from mcp_lab.migration.guide import plan, situations


@pytest.mark.parametrize("situation", situations(), ids=lambda each: each.id)
def test_each_situation_alone_gets_its_own_advice(situation):
    assert plan([situation.id]) == [situation]


def test_a_ban_on_keys_overrules_the_advice_to_add_one():
    assert [step.id for step in plan(["sampling", "no_key", "logs"])] == ["no_key", "logs"]


def test_a_new_project_with_no_key_is_not_sent_to_sampling():
    [step] = plan(["new", "no_key"])
    assert step.id == "no_key" and "A new server should not adopt it" in step.advice


def test_the_plan_follows_the_checkboxes():
    panel = guide_view.GuidePanel()
    assert "Check everything" in panel.plan.value
    panel.boxes["location"].value = True
    assert "<code>ListRoots</code>" in panel.plan.value
    panel.boxes["location"].value = False
    assert "ListRoots" not in panel.plan.value


def test_a_static_page_shows_every_situation(monkeypatch):
    shown = []
    monkeypatch.setattr(live, "display", lambda bundle, raw: shown.append(bundle))
    guide_view.decision_guide()
    assert list(shown[0]) == ["text/plain", "text/html"]
    assert shown[0]["text/html"].count("· ") == len(situations()) == 6
