"""A Chinese working folder in a real JupyterLab."""

from importlib.util import find_spec

import pytest
from playwright.sync_api import expect

from mcp_lab.lessons import find_lesson
from scripts.harness.lab import BROWSERS, TIMEOUT_MS, click, running_lab
from tests.support import missing, program
from tests.translation.support import needs_chinese

INTERVIEW = "from mcp_lab.practice.interview.activities import *\npractice('protocol', 'api')"


@pytest.fixture(scope="module")
def lab():
    expect.set_options(timeout=TIMEOUT_MS)
    with running_lab(program(*BROWSERS), language="zh") as running:
        yield running


def test_the_first_lesson_takes_one_click(lab):
    needs_chinese("ui")

    def answer(panel):
        expect(panel.get_by_role("button")).to_have_text(["提交", "拒绝", "取消"])
        panel.get_by_role("textbox").fill("旺财")
        lab.press("Submit")

    lab.open(find_lesson("00").name)
    lab.run_all(answer)
    assert lab.unexpected_errors() == []
    outputs = str([cell.get("outputs") for cell in lab.cells()])
    assert "你点击了“提交”" in outputs and "旺财" in outputs and "已通过 0 道" in outputs


def test_a_question_is_asked_and_explained(lab):
    needs_chinese("ui")
    lab.open_cells("practice.ipynb", INTERVIEW)
    lab.run_cell(0)
    panel = lab.output(0).locator(".quiz")
    click(panel.get_by_role("button", name="开始", exact=True))
    expect(panel).to_contain_text("辨真假 · 协议")
    click(panel.get_by_role("button", name="A", exact=True))
    expect(panel).to_contain_text("你选的：A. 真实存在")


def test_jupyterlabs_menus_follow(lab):
    if not find_spec("jupyterlab_language_pack_zh_CN"):
        missing("jupyterlab-language-pack-zh-CN is not installed")
    lab.open_cells("menus.ipynb", "")
    click(lab.page.get_by_role("menuitem", name="运行", exact=True))
    # As the line that stands in for a closed panel names it.
    expect(lab.page.get_by_text("运行选中单元格上方的所有单元格")).to_be_visible()


def test_a_link_leads_to_its_section_of_the_troubleshooting_page(lab):
    needs_chinese("ui", "errors")
    lab.open_cells("links.ipynb", "")
    lab.command("docmanager:open", path="docs/troubleshooting.md")
    page = lab.page.locator(".jp-MarkdownViewer")
    click(page.get_by_role("link", name="登录", exact=True))
    expect(page.locator("h2", has_text="登录")).to_be_in_viewport()
