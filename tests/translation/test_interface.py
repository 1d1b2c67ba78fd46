"""What a learner meets in a Chinese folder: the real ui.po, and stand-ins for other catalogs."""

import json
import re
from contextlib import suppress
from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup
from mcp import Client, MCPError, types

from mcp_lab.explain.catalog import entries
from mcp_lab.folder_record import FOLDER_RECORD
from mcp_lab.host import Budget, Host, Robot, person, press, sampling
from mcp_lab.host.panel import Panel
from mcp_lab.host.questions import BUTTONS, Question
from mcp_lab.host.roots import Roots
from mcp_lab.host.roots_panel import RootsPanel
from mcp_lab.host.schemas import from_schema
from mcp_lab.migration.guide_view import GuidePanel
from mcp_lab.notebook import language
from mcp_lab.notebook.html import render
from mcp_lab.practice import check, course_progress, progress, recap
from mcp_lab.practice.exercises import Verdict
from mcp_lab.practice.exercises.catalog import find
from mcp_lab.practice.interview import activities
from mcp_lab.practice.interview.bank import all_questions, lesson_title, select
from mcp_lab.practice.interview.cards_panel import cards_panel
from mcp_lab.practice.interview.panels import design_panel, interview_panel, practice_panel
from mcp_lab.puppy import portable
from mcp_lab.wire import Wire
from tests.translation.support import needs_chinese

pytestmark = pytest.mark.anyio

UI = language.entries(language.LOCALES / "zh" / "ui.po")
NAMES = {"API", "JSON", "OpenTelemetry", "bug", "stderr", "stdio", "token"}
"""What the glossary leaves in Latin letters."""


class Lesson:
    """A catalog that has every text, and names itself in each."""

    def __init__(self, name):
        self.name = name

    def get(self, text, default):
        return text and f"译{'误' if self.name == 'errors' else self.name}文{len(text)}。"


@pytest.fixture(autouse=True)
def speak(tmp_path, monkeypatch):
    needs_chinese("ui")

    def speak(name):
        (tmp_path / name / FOLDER_RECORD).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name / FOLDER_RECORD).write_text(json.dumps({"language": name}))
        monkeypatch.setenv("MCP_LAB_PROGRESS", str(tmp_path / name / progress.FILE_NAME))

    monkeypatch.setattr(language, "entries", lambda f: UI if f.stem == "ui" else Lesson(f.stem))
    speak("zh")
    return speak


def shown(thing):
    """The prose in some HTML, or in the widgets that are showing."""
    if hasattr(thing, "layout"):
        if thing.layout.display == "none":
            return ""
        parts = [getattr(thing, name, "") for name in ("description", "placeholder", "value")]
        if hasattr(thing, "options"):
            parts[-1:] = [label for label, _ in thing.options]
        parts = [part for part in parts if isinstance(part, str)]
        return " ".join(map(shown, [*parts, *getattr(thing, "children", ())]))
    html = thing if isinstance(thing, str) else thing._repr_html_()
    page = BeautifulSoup(f"<div>{html}</div>", "html.parser")
    for code in page.select("style, pre, code, .wire"):
        code.extract()
    return page.get_text(" ")


def english_in(thing):
    assert re.search("[一-鿿]", shown(thing))
    return set(re.findall("[A-Za-z]{2,}", shown(thing))) - NAMES


def test_the_glossary_names_each_label_as_it_appears():
    glossary = (language.LOCALES / "zh" / "glossary.md").read_text(encoding="utf-8")
    table = glossary.split("| Label | 界面 | Where |\n")[1].split("\n\n")[0]
    labels = dict(re.findall(r"(?m)^\| (.+?) \| (.+?) \|", table))
    assert {button for buttons in BUTTONS.values() for button in buttons} <= labels.keys()
    assert labels == {label: UI[label] for label in labels}


@pytest.mark.parametrize("kind", BUTTONS)
def test_a_button_has_its_own_chinese_label_and_answers_with_its_id(kind):
    answers = []
    panel = Panel(Question(kind, "问"), answers.append)
    assert english_in(panel.widget) == set()
    assert len({button.description for button in panel.buttons.values()}) == len(BUTTONS[kind])
    for button in BUTTONS[kind]:
        panel.play(press(button))
    assert tuple(answer.button for answer in answers) == BUTTONS[kind]


def test_a_form_states_its_limits_and_errors():
    properties = {"甲": {"type": "integer", "minimum": 1, "maximum": 9}, "乙": {"type": "string"}}
    fields = from_schema({"properties": properties, "required": ["甲", "乙"]})
    panel = Panel(Question("form", "问", fields=fields), pytest.fail)
    panel.play(press("Submit", 甲="10"))
    for text in ("甲（必填、最小 1、最大 9）", "不能大于 9。", "请修改：甲、乙"):
        assert text in shown(panel.widget)
    assert english_in(panel.widget) == set()


@pytest.mark.parametrize(
    "options",
    [
        {"unattended": ["Approve", "Send"]},
        {"unattended": ["Approve", "Reject"]},
        {"user": Robot(approve=True)},
    ],
)
async def test_the_wire_is_the_same_in_both_editions(speak, monkeypatch, options):
    records, said = [], {}
    monkeypatch.setattr(person, "display", records.append)
    for name in ("en", "zh"):
        speak(name)
        wire, host = Wire(), Host(**options)
        async with Client(
            wire.to(portable.build()), mode="legacy", sampling_callback=host.sample
        ) as client:
            with suppress(MCPError):
                await client.call_tool("review_diff", {"diff_text": "+total = eval(text)"})
        said[name] = [frame.message for frame in wire]
    assert said["en"] == said["zh"]
    assert [question.title for question, _ in host.history] == [
        "“Review Puppy”想使用你的模型",
        "要把这个回答发送给“Review Puppy”吗？",
    ]
    assert not records or "本课的脚本点击了“批准”" in shown(records[-2])


async def test_a_refusal_for_size_is_the_same_in_both_editions(speak):
    use = types.ToolUseContent(id="1", name="read", input={"path": "a" * 90})
    message = types.SamplingMessage(role="assistant", content=[use] * 9)
    params = types.CreateMessageRequestParams(messages=[message], max_tokens=9)
    context = SimpleNamespace(session=SimpleNamespace(server_info=None))
    assert sampling.prompt_fields(params, 9)[1].default.startswith("调用工具 read")
    host = Host(budget=Budget(tokens=9), user=Robot())
    chinese = await host.sample(context, params)
    speak("en")
    assert chinese == await host.sample(context, params)
    assert "the prompt is about" in chinese.message


async def test_a_verdicts_headline_and_hints_are_chinese():
    exercise = find("04.1")
    waiting = Verdict(exercise, "not attempted")
    assert english_in(waiting) == english_in(Verdict(exercise, "passed")) == set()
    assert f"译04文{len(exercise.hints[0])}" in shown(waiting)
    failed = await check("04.1", lambda uri: None)
    assert "练习 04.1：还没通过。" in shown(failed)
    assert "译04文" in shown(failed) and failed.reason.isascii()


def test_the_other_views_have_no_english_left():
    guide = GuidePanel()
    for box in guide.boxes.values():
        box.value = True
    known = [each.explanation() for each in entries()]
    card = render(
        "notebook/failure.html", explanations=known, hidden=["x"], slips=[], is_open=lambda _: False
    )
    assert "译误文" in card and "译05文" in shown(recap("05"))
    views = [guide.widget, card, course_progress(), recap("05"), RootsPanel(Roots()).widget]
    for view in (*views, activities.question("ping")):
        assert english_in(view) == set()


def test_a_space_follows_english_punctuation_and_not_chinese(speak):
    assert "图：</b>甲： 乙<" in render("notebook/caption.html", alt="甲： 乙")
    views = [Verdict(find("04.1"), "not attempted"), recap("05"), activities.question("ping")]
    for view in views:
        assert not re.search(r"[：。](</\w+>)* ", view._repr_html_())
    speak("en")
    assert "Figure.</b> A dog<" in render("notebook/caption.html", alt="A dog")


def test_a_question_keeps_its_ids_order_and_code():
    def logic(question):
        options = [(each.id, each.right, each.old, each.new) for each in question.options]
        return question.id, question.topic, question.kind, question.code, options

    assert list(map(logic, select())) == list(map(logic, all_questions()))
    ping = activities.question("ping").questions[0]
    assert [option.text for option in ping.options] == ["真实存在", "已移除", "纯属虚构"]
    assert ping.model_answer.startswith("已移除。译")
    assert "。。" not in select(kind="choice")[0].model_answer


async def test_an_interview_is_chinese_from_start_to_report():
    panel = interview_panel(12, 25, core=True)
    assert english_in(panel.widget) == set()
    panel.start.click()
    while panel.quiz.phase != "over":
        number, question = panel.quiz.place, panel.quiz.question
        assert english_in(panel.widget) == set()
        if number and question.options:
            panel.choices[question.options.index(question.right)].click()
            assert "答对了。" in shown(panel.widget)
        else:
            panel.reveal.click()
        assert english_in(panel.widget) == set()
        for box in panel.points[: len(panel.quiz.step.points)]:
            box.value = True
        panel.next.click()
    assert "你得了 11 分，满分 12 分。" in shown(panel.widget)
    assert english_in(panel.widget) == english_in(interview_panel(12, 25).widget) == set()


async def test_a_design_round_is_chinese_and_its_result_follows_the_readers_language(speak):
    panel = design_panel(1, 25, core=True)
    assert english_in(panel.widget) == set()
    panel.start.click()
    while panel.quiz.phase != "over":
        for written in ("", "答"):
            panel.notes.value = written
            panel.reveal.click()
            assert english_in(panel.widget) == set()
        panel.next.click()
    assert english_in(panel.widget) == english_in(design_panel(1, 25).widget) == set()
    stored = progress.path().read_bytes()
    speak("en")
    progress.path().write_bytes(stored)
    assert lesson_title(panel.quiz.question.notebook) in shown(design_panel(1, 25).history)


def test_a_topic_is_chosen_and_a_card_is_stored_by_its_id():
    panel = practice_panel("roots", "choice")
    assert "根目录" in shown(panel.widget) and "选择题" in shown(panel.widget)
    panel.start.click()
    assert (panel.quiz.question.topic, panel.quiz.question.kind) == ("roots", "choice")
    cards = cards_panel("roots")
    first = cards.question.id
    cards.turn.click()
    assert english_in(cards.widget) == set()
    next(iter(cards.ratings.values())).click()
    assert list(progress.load()["cards"]) == [first]
