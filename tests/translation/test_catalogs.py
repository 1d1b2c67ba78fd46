"""The catalogs that ship, and the tools that keep them, tried on a made-up language."""

import html
import re
import runpy
import shutil
import sys

import jinja2
import pytest

from mcp_lab.course.copies import in_language
from mcp_lab.notebook import language
from scripts.translation import catalogs, sources
from scripts.translation.faults import differences, faults
from tests.support import ROOT


@pytest.fixture
def locales(tmp_path, monkeypatch):
    monkeypatch.setattr(language, "LOCALES", tmp_path / "locales")
    (tmp_path / "docs").mkdir()
    for name in ("README.md", "cheat-sheet.md"):
        shutil.copy(sources.page(name), tmp_path / name)
    monkeypatch.setattr(sources, "page", lambda name: tmp_path / name)


@pytest.fixture
def script(locales, monkeypatch, capsys):
    def run(*args):
        monkeypatch.setattr(sys, "argv", ["translations.py", *map(str, args)])
        with pytest.raises(SystemExit) as stopped:
            runpy.run_path(str(ROOT / "scripts" / "translations.py"), run_name="__main__")
        return capsys.readouterr().out, stopped.value.code

    return run


@pytest.mark.slow
def test_no_language_has_a_faulty_translation():
    english = sources.english()
    assert {"00", "ui", "errors", "docs"} <= english.keys()
    assert {each.name for each in language.LOCALES.glob("*")} == set(language.available()[1:])
    for each in language.available()[1:]:
        assert list(catalogs.faulty(each, english)) == []


@pytest.mark.slow
def test_every_caption_that_a_lesson_shows_is_offered_for_translation():
    shown = {
        html.unescape(caption)
        for lesson in (ROOT / "notebooks").glob("*.ipynb")
        for caption in re.findall("<b>Figure.</b> (.*?)</div>", lesson.read_text("utf-8"))
        if not caption.startswith("Waterfall")  # composed from the spans
    }
    assert shown and shown - sources.english()["ui"].keys() == set()


@pytest.mark.slow
def test_every_title_that_a_lesson_gives_a_diagram_is_offered_for_translation():
    shown = set()
    for lesson in (ROOT / "notebooks").glob("*.ipynb"):
        titles = re.findall(r'<div class=\\"title\\">(.*?)</div>', lesson.read_text("utf-8"))
        shown |= {html.unescape(each) for each in titles if not each.startswith("The user sees")}
    assert "Before" in shown and shown <= sources.english()["titles"].keys()


@pytest.mark.slow
def test_the_whole_course_goes_out_and_comes_back(script, tmp_path, monkeypatch):
    english = sources.english()
    monkeypatch.setattr(sources, "english", lambda: english)
    script("update", "pl")
    notices, failure = script("check", "pl")
    assert "Notice (pl): 00.po: " in notices and failure is None
    for name, texts in english.items():
        listed, _ = script("todo", "pl", name)
        (tmp_path / "done.txt").write_text(listed, "utf-8")
        refused = script("fill", "pl", name, tmp_path / "done.txt")[1].splitlines()
        assert len(refused) > 0.8 * len(texts)  # the rest are code and names
        assert all(line.endswith("is still English") for line in refused)

    # With that guard off, the English can stand for a translation of every shape.
    monkeypatch.setattr("scripts.translation.faults.is_still_english", lambda *_: False)
    for name in english:
        listed, _ = script("todo", "pl", name)
        (tmp_path / "done.txt").write_text(listed.replace("**You will**", "**汪**"), "utf-8")
        said = script("fill", "pl", name, tmp_path / "done.txt")
        assert said == (f"{name}.po: 0 left to translate\n", None)
    assert script("check", "pl") == ("", None)
    assert "**汪**" in in_language(ROOT / "notebooks" / "02_round_trips.ipynb", "pl")
    assert (tmp_path / "README.pl-PL.md").read_bytes().startswith(b"# MCP Lab")


def test_a_reworded_text_is_stale_falls_back_and_is_offered_again(script, tmp_path, monkeypatch):
    def english(text):
        monkeypatch.setattr(sources, "english", lambda: {"05": {text: "here"}})

    def fill(label, text):
        (tmp_path / "done.txt").write_bytes(f"=== {label}\r\n{text}\r\n".encode("utf-8-sig"))
        return script("fill", "pl", "05", tmp_path / "done.txt")[1]

    old, new = (
        'The dog says "woof" at `C:\\new`.\nTwice.',
        'The dog says "woof" at `C:\\new`.\nOnce.',
    )
    translation = '狗对 `C:\\new` 说 "汪"。\n两次。'
    english(old)
    script("update", "pl")
    label = script("todo", "pl", "05")[0].split()[1]
    assert "lacks the code span" in fill(label, "汪")
    assert fill(label, translation) is None
    assert language.translate(old, "05", "pl") == translation
    assert script("check", "pl") == ("", None)

    english(new)
    notice = "Notice (pl): 05.po: 1 missing or stale, and shown in English\n"
    assert script("check", "pl") == (notice, None)
    assert "not an entry's label" in fill(label, translation)
    assert script("check", "pl") == (notice, None)
    assert language.translate(new, "05", "pl") == new
    assert f"=== was\n{translation}" in script("todo", "pl", "05")[0]


def test_a_stale_readme_is_a_notice(script, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "english", lambda: {"docs": {}})
    script("update", "pl")
    (tmp_path / "README.md").write_text("# Reworded", encoding="utf-8")
    notices, failure = script("check", "pl")
    assert "README.pl-PL.md is stale" in notices and failure is None


@pytest.mark.parametrize(
    ("written", "fault"),
    [("Call `a` twice!", "is still English"), ("Wywołaj dwa razy.", "lacks the code span")],
)
def test_a_fault_written_straight_into_a_catalog_fails(script, monkeypatch, written, fault):
    texts = {"Call `a` twice.": "here"}
    monkeypatch.setattr(sources, "english", lambda: {"05": texts})
    catalog = catalogs.updated("pl", "05", texts)
    catalog["Call `a` twice."].string = written
    catalogs.save("pl", "05", catalog)
    assert fault in script("check", "pl")[1]


SENTENCE = "The host picks a model and names it in the result."
PARAGRAPH = "Nothing compares what came back with the hints, so a server must look for itself."


@pytest.mark.parametrize(
    ("english", "translation"),
    [
        (SENTENCE, SENTENCE),
        (SENTENCE, SENTENCE.upper()),
        (SENTENCE, f"译文：{SENTENCE[:-1]}。"),
        (SENTENCE, "The 宿主 picks one model, and names it in the 结果。"),
        (SENTENCE, "A model is chosen by whoever runs the client."),
        ("Submit", "Submit。"),
        ("{count} left", "{count} left"),
        (f"{SENTENCE * 3}\n\n{PARAGRAPH}", f"宿主选择模型。\n\n{PARAGRAPH}"),
    ],
)
def test_pasted_english_is_refused(english, translation):
    assert faults(english, translation, "zh") == ["is still English"]


@pytest.mark.parametrize(
    "text",
    [
        "`maxTokens`",
        "# MCP Lab",
        "OpenTelemetry",
        "stdio",
        "tools/call",
        "{a}: {b}",
        "```\nls\n```",
    ],
)
def test_code_and_names_may_stay_the_same(text):
    assert faults(text, text, "zh") == []


@pytest.mark.parametrize(
    ("english", "translation", "fault"),
    [
        ("Call `a\nb` 3 times, [here](x.md).", "在[这里](x.md)调用`a b`3次。", None),
        ("```sh\nls    # lists\n```", "```sh\nls  # 列出\n```", None),
        ("**Predict:** how many?", "**预测**：有多少？", None),
        ("**Predict:** how many?", "**预测：**有多少？", "bold mark"),
        ("Call `a`, then `a`.", "调用 `a`。", "code span"),
        ("```sh\nls\n```", "```sh\ndir\n```", "code block"),
        ("[Here](x.md)", "[这里]（x.md）", "link"),
        ("In 2026-07-28", "在 2026-07-29", "number"),
        ("In June 2026", "2026 年 6 月", None),
        ("In June 2026", "2026 年 7 月", "number"),
        ("{count} left", "还剩 {数}", "placeholder"),
        ("%(n)s left", "还剩 %(n)", "placeholder"),
        ("<b>No</b>", "不", "element"),
        ("- a\n- b", "- 甲乙", "element"),
        ("# 02 · Round trips", "# 第 02 课", "title"),
    ],
)
def test_what_must_be_equal(english, translation, fault):
    found = differences(english, translation)
    assert any(fault in each for each in found) if fault else not found


def test_strings_are_extracted_as_they_are_looked_up(tmp_path):
    template = """{% trans n=3 %}50% of
        {{ n }} dogs{% endtrans %}{{ _("Sit") }}
        {% trans count=2 %}One treat{% pluralize %}{{ count }} treats{% endtrans %}"""
    code = 'import mcp_lab.notebook.language\nN_("A" "B")\nf"{x}", ngettext("C", "Cs", 2), _(x)\n'
    (tmp_path / "a.html").write_text(template)
    (tmp_path / "b.py").write_text(code)
    asked = []
    environment = jinja2.Environment(extensions=["jinja2.ext.i18n"])
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_callables(
        lambda text: asked.append(text) or text,
        lambda one, many, count: asked.extend([one, many]) or many,
        newstyle=True,
    )
    environment.from_string(template).render()
    extracted = [text for _, text, _ in sources.marked_strings(tmp_path) if text]
    assert extracted == [*asked, "AB", "C", "Cs"]
