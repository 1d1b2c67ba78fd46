"""A working folder in another language, with a made-up catalog."""

import json

import pytest
from babel.messages import Catalog

from mcp_lab.course.notes import TEXTS
from mcp_lab.folder_record import FOLDER_RECORD
from mcp_lab.notebook import language
from scripts.translation import catalogs
from tests.course.course import older_wordings, read, run, text

TASK, STARTER = "### Exercise 42.1: Sit\n\nMake it sit.", 'sit = 0\nawait check("42.1", sit)'
ANSWER = STARTER.replace("0", "'mine'")
PUPPISH = {
    "42": {"Title": "# 汪", TASK: "### 汪 42.1\n\n汪汪。", "x = 1": "never", "Fuzzy": "# 呜"},
    "docs": {"A page.": "一页。"},
    "ui": {"Sit": "坐", "{n} dogs": "{n} 只狗", TEXTS["translation"]: "译文"},
}
TITLE, TRANSLATED_TASK = PUPPISH["42"]["Title"], PUPPISH["42"][TASK]


@pytest.fixture(autouse=True)
def locales(course, tmp_path, monkeypatch):
    monkeypatch.setattr(language, "LOCALES", tmp_path / "locales")
    for name, entries in PUPPISH.items():
        catalog = Catalog("zh_CN", fuzzy=False)
        for english, translation in entries.items():
            catalog.add(english, translation, flags=["fuzzy"] * (english == "Fuzzy"))
        catalogs.save("zh", name, catalog)
    file = catalogs.path("zh", "42")
    file.write_bytes(file.read_text("utf-8").replace("\n", "\r\n").encode("utf-8-sig"))
    course.publish("Title", "x = 1", "Fuzzy", "Missing", TASK, STARTER)
    for name in ("cheat-sheet.md", "reference.md"):
        (course.docs / name).write_text("A page.\n\nMore.\n")


@pytest.mark.parametrize("name", ["zh", " ZH", "zh-Hans"])
def test_prose_is_translated_or_falls_back_and_the_folder_remembers(course, name):
    course.init("--lang", name)
    assert "up to date" in course.init()
    assert course.shown() == [TITLE, "x = 1", "Fuzzy", "Missing", TRANSLATED_TASK, STARTER]
    assert (course.work / "docs" / "cheat-sheet.md").read_text("utf-8") == "一页。\n\nMore.\n"
    assert (course.work / "docs" / "reference.md").read_text("utf-8") == "A page.\n\nMore.\n"


def test_an_unknown_language_makes_nothing(course):
    result = run("init", course.work, "--lang", "../tlh")
    assert result.exit_code == 2 and "Choose from: en, zh" in result.output
    assert not course.work.exists()


def test_there_and_back_keeps_answers_and_rewords_no_task(course):
    course.init()
    course.save("Title", "x = 1", "mine", TASK, (STARTER, ANSWER))
    course.init("--lang", "zh")
    assert course.shown() == [TITLE, "x = 1", "mine", TRANSLATED_TASK, ANSWER]
    assert older_wordings(read(course.file), "42") == set()
    course.init("--lang", "en")
    assert course.shown() == ["Title", "x = 1", "mine", TASK, ANSWER]
    assert (course.work / "docs" / "cheat-sheet.md").read_text() == "A page.\n\nMore.\n"


def test_prose_that_was_edited_stays_beside_its_translation(course):
    course.init()
    course.save(("Title", "Title, and my note"), "x = 1")
    course.init("--lang", "zh")
    assert course.shown() == ["Title, and my note", "<translation>", "x = 1"]
    assert text(read(course.file)["cells"][1]).startswith(f"> 译文\n\n{TITLE}\n")


@pytest.mark.parametrize(("home", "away", "title"), [("en", "zh", "Title"), ("zh", "en", TITLE)])
@pytest.mark.parametrize("edit", ["{}\n\nMy note.", "All my own words."])
def test_there_and_back_leaves_edited_prose_as_it_was(course, home, away, title, edit):
    course.init("--lang", home)
    course.save((title, edit.format(title)), "x = 1", ("Missing", "Missing, I say"), "Mine")
    before = read(course.file)
    for name in (away, home):
        said = course.init("--lang", name)
        assert "Changed the language" in said
        assert "Updated" not in said and "Notes mark" not in said
        assert "Course update" not in course.file.read_text("utf-8")
    assert read(course.file) == before


def test_a_deleted_translation_is_not_answered_with_a_duplicate(course):
    course.init()
    course.save(("Title", "Title, and my note"))
    course.init("--lang", "zh")
    course.save("Title, and my note")
    course.init("--lang", "en")
    assert course.shown() == ["Title, and my note"]


def test_a_real_update_is_still_marked_when_the_language_changes_with_it(course):
    course.init()
    course.save(("Title", "Title, and my note"), "x = 1")
    course.init("--lang", "zh")
    course.publish("Title, reworded", "x = 1", "Fuzzy", "Missing", TASK, STARTER)
    assert "Updated 1 lesson" in course.init("--lang", "en")
    assert course.shown() == ["Title, and my note", "<both>", "Title, reworded", "x = 1"]


@pytest.mark.parametrize(
    ("meant", "names"),
    [
        ("zh", "zh-CN zh_cn zh_Hans_CN ZH-HANS zh_CN.UTF-8 zh_CN.GB18030@stroke zh-SG zh-Hans-HK"),
        ("en", "EN en-GB en_US.UTF-8 en-001"),
        (None, "zh-Hant zh-TW zh_HK zh-MO zh_TW.UTF-8 zh-Hant-CN zh-Latn zh- fr 中文 - ."),
    ],
)
def test_a_language_is_known_by_any_name_that_means_its_script(meant, names):
    for name in names.split():
        assert language.known(name) == meant, name


def test_a_kernel_that_vs_code_starts_elsewhere_finds_its_notebooks_folder(course, monkeypatch):
    course.init("--lang", "zh")
    monkeypatch.chdir(course.work.parent)
    assert language._("Sit") == "Sit"
    monkeypatch.setattr("__main__.__vsc_ipynb_file__", str(course.file), raising=False)
    assert language._("Sit") == "坐"


def test_reset_keeps_the_language(course):
    course.init("--lang", "zh")
    fresh = course.file.read_bytes()
    course.save("mine")
    run("reset", "42", "--dir", course.work)
    assert course.file.read_bytes() == fresh


def test_the_variable_chooses_only_for_a_new_folder(course, monkeypatch):
    monkeypatch.setenv("MCP_LAB_LANG", "zh")
    course.init()
    assert course.shown()[0] == TITLE
    course.init("--lang", "en")
    course.init()
    assert course.shown()[0] == "Title"


def test_a_kernel_speaks_its_folders_language_wherever_it_wanders(course, monkeypatch, tmp_path):
    course.init("--lang", "zh")
    monkeypatch.chdir(tmp_path)
    assert language._("Sit") == "Sit"
    monkeypatch.chdir(course.work / "docs")
    assert language._("Sit") == "坐"
    assert language.ngettext("One dog", "{n} dogs", 2) == "{n} 只狗"
    monkeypatch.setenv("MCP_LAB_PROGRESS", str(course.work / "mcp-lab-progress.json"))
    monkeypatch.chdir(tmp_path)
    assert language._("Sit") == "坐"
    assert json.loads((course.work / FOLDER_RECORD).read_bytes())["format"] == 1


def test_a_link_to_an_english_page_says_so_and_an_update_takes_that_for_no_edit(course):
    links = "[a](../docs/lab.md#x) b `[c](lab.md)` [d](../docs/troubleshooting.md) [e](01.ipynb)"
    english, untranslated = f"See {links}", "Also [a](../docs/lab.md)"
    lesson, interface = Catalog("zh_CN", fuzzy=False), Catalog("zh_CN", fuzzy=False)
    lesson.add(english, f"见 {links}")
    catalogs.save("zh", "42", lesson)
    course.publish(english, untranslated, "x = 1")
    course.init("--lang", "zh")
    interface.add("{link} (in English)", "{link}（英文）")
    catalogs.save("zh", "ui", interface)
    said = course.init() + course.release(english, untranslated, "x = 2")
    assert course.shown() == [
        "见 [a](docs/lab.md#x)（英文）b `[c](lab.md)` [d](docs/troubleshooting.md) [e](01.ipynb)",
        "Also [a](docs/lab.md)",
        "x = 2",
    ]
    assert "Your work is kept" not in said and "Notes mark" not in said
