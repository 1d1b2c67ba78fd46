"""A sample of every kind of view, drawn with today's templates or today's style sheets."""

import json
import re
from types import SimpleNamespace as Fake

from ipywidgets import HTML

from mcp_lab.host.fields import Field
from mcp_lab.host.panel import Panel, frame
from mcp_lab.host.questions import Answer, Question
from mcp_lab.host.record import Record
from mcp_lab.migration.audit import audit
from mcp_lab.migration.guide_view import GuidePanel
from mcp_lab.migration.migrate import migrate
from mcp_lab.notebook.html import _environment, notice, render
from mcp_lab.practice.exercises import projects
from mcp_lab.practice.exercises.sentences import translated
from mcp_lab.practice.interview import bank, views
from mcp_lab.practice.interview.panels import practice_panel
from mcp_lab.practice.interview.quiz import Mark, Quiz, Report
from mcp_lab.practice.overview import Overview
from tests.browser.themes import drawn
from tests.support import ROOT

# Views that take a server or a project to make. The lessons store them, and these words find them.
STORED = {
    "wire/diagram.html": 'class="wires"',
    "apps/visit.html": "ui://",
    "practice/exercises/verdict.html": "<summary>Hint 1",
    "practice/interview/recap.html": "In an interview.",
}
STYLE = re.compile(r"<style>.*?</style>", re.S)


def stored_outputs():
    for lesson in sorted((ROOT / "notebooks").glob("*.ipynb")):
        for cell in json.loads(lesson.read_text(encoding="utf-8"))["cells"]:
            yield from (output.get("data", {}) for output in cell.get("outputs", []))


def style_sheet(name):
    base, template = map(_environment().get_template, ["notebook/base.html", name])
    own = template.blocks.get("style", base.blocks["style"])
    rules = "".join(own(template.new_context()))
    return f"{STYLE.search(base.render())[0]}<style>{rules}</style>"


def stored_views():
    """Of each kind, the stored outputs that show a tag or a class which the earlier ones do not."""
    pages = [STYLE.sub("", "".join(data.get("text/html", ""))) for data in stored_outputs()]
    for name, words in STORED.items():
        seen = set()
        for html in pages:
            parts = set(re.findall(r'<\w+|class="[^"]*"', html))
            if words in html and not parts <= seen:
                seen |= parts
                yield name, style_sheet(name) + html
        assert seen, f"No lesson stores a view with {words}"


def upgrade_reports():
    old_server = projects.original("14", "puppy_server.py")
    yield "audit", audit(old_server)._repr_html_()
    yield "migrate", migrate(old_server)._repr_html_()
    entry = Fake(label="Differs", text="Step 1", sides=[("was", "8"), ("now", "1")])
    values = {"entries": [entry], "stderr": [("stderr", "A log")], "summary": ["A summary"]}
    yield "probe", render("migration/probe/report.html", verdict="Differs", tone="bad", **values)


def panels():
    fields = [
        Field("name", "Name", "line", required=True, description="What to call it"),
        Field("story", "Story", "text", "Once"),
        Field("size", "Size", "choice", options={"s": "Small"}),
        Field("good", "Good", "boolean"),
        Field("system", "System", "fixed", "Be kind"),
    ]
    form = Question("form", "A form", "Fill it in", {"Server": "Puppy"}, fields)
    panel = Panel(form, on_answer=print)
    panel.buttons["Submit"].click()  # which shows the errors
    yield "form", drawn(panel.widget)
    yield "form's record", Record(form, Answer("Submit", {"story": "Once"}), "person")._repr_html_()
    link = Fake(url="#", before="https://", domain="dog.example", after="/", warnings=["Odd."])
    question = Question("link", "A link", link=link)
    yield "link's record", Record(question, Answer("Open"), "person", "Advice")._repr_html_()
    yield "roots", render("host/roots.html", title="Folders", paths=["/kennel"])
    yield "stand-in", render("host/stand_in.html", box="box-1")


def app_parts():
    page = Fake(uri="ui://puppy", origins=[])
    yield "app", render("apps/heading.html", page=page, network=False)
    for name in ["apps/waiting.html", "apps/starting.html"]:
        yield name, drawn(frame([HTML(render(name))]))


def interview_parts():
    yield "practice", drawn(practice_panel(None, None).widget)
    one_of_each_kind = {each.kind: each for each in bank.all_questions() if each.kind != "trace"}
    questions = list(one_of_each_kind.values())
    yield "questions", views.Sheet(questions)._repr_html_()
    quiz = Quiz([one_of_each_kind["design"]])
    yield "open answer", views.html("feedback", quiz=quiz, written="Mine", markable=True)
    yield "chart", views.html("report", report=Report(tuple(Mark(q, 0.5) for q in questions), 0))


def marks():
    exercise = Fake(id="01.1", lesson="01", title="A `title`")
    mark = Fake(case="A case", why="A reason")
    rows = [
        Fake(
            exercise=exercise, status=status, mark=mark, diagram="", reread="“Tools” in `01.ipynb`"
        )
        for status in ["passed", "failed", "needs review", "missing"]
    ]
    result = Fake(learner="Learner", notes=["A note"], earlier=[])
    return render(
        "grading/marks.html",
        result=result,
        score="1 of 4",
        total="",
        lessons=[("A lesson", rows)],
        status_names={},
        translated=translated,
    )


def all_views():
    """Pairs of a name and HTML."""
    yield from stored_views()
    yield from upgrade_reports()
    yield from panels()
    yield from app_parts()
    yield from interview_parts()
    guide = GuidePanel()
    next(iter(guide.boxes.values())).value = True
    yield "guide", drawn(guide.widget)
    why = Fake(title="A `fault`", cause="A cause", fix="A fix", lesson="01_first")
    values = {"hidden": ["Traceback"], "explanations": [why], "is_open": lambda lesson: False}
    yield "error card", render("notebook/failure.html", slips=["A slip"], **values)
    yield "notice", notice("Waiting", busy=True)["text/html"]
    yield "caption", render("notebook/caption.html", alt="A plot")
    yield "overview", Overview(frozenset({"01.1"}))._repr_html_()
    yield "marks", marks()
