"""From a download to who handed in what."""

import codecs
import json
import os
import zipfile

import pytest

from mcp_lab.grading import downloads
from mcp_lab.grading.downloads import read_download
from mcp_lab.grading.learners import find_learners
from mcp_lab.grading.notebooks import read_notebook
from mcp_lab.grading.report import who_was_found
from mcp_lab.lessons import CourseError
from tests.course.course import run
from tests.grading.handing_in import code_cell, ids_in_lesson, put, zipped

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and named pipes")


def notebook(title="# 05 · Sampling", code="x = '你好'"):
    cells = [{"cell_type": "markdown", "source": title}, code_cell(code)]
    return json.dumps({"cells": cells, "nbformat": 4}, ensure_ascii=False)


A, B = notebook("# 04 · Roots"), notebook()


def files(*names):
    """A name with 04 in it is lesson 04, and `a.zip/b` is a zip that holds `b`."""
    made, inner = {}, {}
    for name in names:
        outer, is_zip, rest = name.partition(".zip/")
        if is_zip:
            inner.setdefault(f"{outer}.zip", []).append(rest)
        else:
            made[name] = A if "04" in name else B
    return made | {name: zipped(files(*inside)) for name, inside in inner.items()}


@pytest.fixture(params=["folder", "zip"])
def download(request, tmp_path):
    def download(content):
        if request.param == "folder":
            return put(tmp_path / "in", content)
        return put(tmp_path, {"in.zip": zipped(content)}) / "in.zip"

    return download


def found(path, **options):
    class_list = find_learners(read_download(path), **options)
    return {s.learner: sum(e.is_work for e in s.entries) for s in class_list.submissions}


LAYOUTS = {
    "a folder each": (
        ["al/mcp-course/05.ipynb", "al/mcp-course/04.ipynb", "bo/05 (1).ipynb", "cy/essay.pdf"],
        {"al": 2, "bo": 1, "cy": 0},
    ),
    "wrappers": (
        [
            "w/x/al/05.ipynb",
            "w/x/bo/05.ipynb",
            "w/x/cy/04.ipynb",
            "__MACOSX/w/._05.ipynb",
            "w/a.txt",
        ],
        {"al": 1, "bo": 1, "cy": 1},
    ),
    "one learner": (["al/mcp-course/05.ipynb", "al/mcp-course/05 (1).ipynb"], {"al": 2}),
    "one learner in a wrapper": (["submissions/al/04.ipynb", "submissions/al/5.ipynb"], {"al": 2}),
    "one learner and one absent": (["al/05.ipynb", "bo/essay.pdf"], {"al": 1, "bo": 0}),
    "a learner's own subfolders": (
        ["al/mcp-course/05.ipynb", "al/backup/05.ipynb", "bo/week 1/05.ipynb", "bo/week2/05.ipynb"],
        {"al": 2, "bo": 2},
    ),
    "Canvas": (
        [
            "ngal_123_456_05_sampling.ipynb",
            "ngal_123_457_05_sampling-1.ipynb",
            "ngal_123_458_puppy_server-2.py",
            "liwei_LATE_7_8_Copy of 05_sampling.ipynb",
            "liwei_9_10_mcp-course.zip/mcp-course/04.ipynb",
            "de_la_cruz_11_text.html",
        ],
        {"de_la_cruz": 0, "liwei (7)": 1, "liwei (9)": 1, "ngal": 3},
    ),
    "Canvas, anonymous": (
        ["anon_aB3dE_1_05_sampling.ipynb", "LATE_anon_12345_2_05_sampling.ipynb"],
        {"anon_12345": 1, "anon_aB3dE": 1},
    ),
    "Canvas, one file": (["w/ngal_123_456_05_sampling.ipynb"], {"ngal": 1}),
    "Canvas beside a folder": (
        ["al_1_2_05_sampling.ipynb", "bo_3_4_05_sampling.ipynb", "cy/05.ipynb"],
        {"al": 1, "bo": 1, "cy": 1},
    ),
    "a date is no id": (
        ["hw_2026_10_05_al.ipynb", "hw_2026_10_05_bo.ipynb"],
        {"hw_2026_10_05_al": 1, "hw_2026_10_05_bo": 1},
    ),
    "nor is a lesson's number": (
        ["lab_1_05_sampling_al.ipynb", "lab_1_05_sampling_bo.ipynb"],
        {"lab_1__al": 1, "lab_1__bo": 1},
    ),
    "numbers for names": (["w/01/05.ipynb", "w/02/05.ipynb"], {"01": 1, "02": 1}),
    "the course's name in each": (
        ["w/mcp-course-al/05.ipynb", "w/mcp-course-bo/05.ipynb"],
        {"mcp-course-al": 1, "mcp-course-bo": 1},
    ),
    "a learner's own versions": (
        ["al/05_sampling - final.ipynb", "al/05_sampling - v2.ipynb", "bo/05.ipynb"],
        {"al": 2, "bo": 1},
    ),
    "Moodle": (
        [
            "Al Ng_12_assignsubmission_file/05.ipynb",
            "Al Ng_12_assignsubmission_onlinetext/onlinetext.html",
            "李伟_13_assignsubmission_file_/work.zip/a/04.ipynb",
            "李伟_14_assignsubmission_file_05_sampling.ipynb",
        ],
        {"Al Ng": 1, "李伟 (13)": 1, "李伟 (14)": 1},
    ),
    "Google Classroom": (
        [
            "Week 1/Al Ng - 05_sampling.ipynb",
            "Week 1/Al Ng - 04_roots.ipynb",
            "Week 1/Copy of 05_sampling - Bo Li(1).ipynb",
            "Week 1/mcp-course - Cy.zip/05.ipynb",
        ],
        {"Al Ng": 2, "Bo Li": 1, "Cy": 1},
    ),
    "an assignment's title": (["Al - Lab 2.ipynb", "Bo - Lab 2.ipynb"], {"Al": 1, "Bo": 1}),
    "a repository each": (
        [
            "lab-submissions/lab-al/05.ipynb",
            "lab-submissions/lab-bo/04.ipynb",
            "lab-submissions/lab-bo/.git/x",
        ],
        {"lab-al": 1, "lab-bo": 1},
    ),
    "a zip or a named file each": (
        ["al.zip/mcp-course/05.ipynb", "bo_05_sampling.ipynb", "cy/work.zip/more.zip/05.ipynb"],
        {"al": 1, "bo": 1, "cy": 1},
    ),
    "the LMS's zip in a folder": (["x.zip/al/05.ipynb", "x.zip/bo/05.ipynb"], {"al": 1, "bo": 1}),
}


@pytest.mark.parametrize(("names", "learners"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_gives_its_learners(download, names, learners):
    assert found(download(files(*names))) == learners


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["05_sampling.ipynb", "al/05.ipynb"], "Nothing says whose 05_sampling.ipynb is"),
        (["04_roots.ipynb", "05_sampling.ipynb"], "Nothing says whose"),
        (["hw/05_sampling.ipynb", "hw/05_sampling(1).ipynb"], "Nothing says whose hw/05"),
        (["hw/mcp-course.zip/05.ipynb", "hw/mcp-course(1).zip/05.ipynb"], "Nothing says whose"),
        (["w/al/04.ipynb", "w/bo/05.ipynb"], "one learner's work or several"),
        (["w/al/5.ipynb", "w/bo/5.ipynb", "w/05_sampling.ipynb"], "Nothing says whose"),
        (["am/al/05.ipynb", "am/bo/05.ipynb", "pm/cy/05.ipynb"], "am seems to hold"),
        (["hw1/al_1_2_x.ipynb", "hw1/bo_3_4_x.ipynb", "hw2/al_1_5_04.ipynb"], "hw1 seems to hold"),
        (["Li - 05_sampling.ipynb", "Li - 05_sampling(1).ipynb"], "one learner or two"),
        (["w/al/04.ipynb", "w/bo/05.ipynb", "docs/a.md"], "one learner's work or several"),
        (["w/al_04_roots.ipynb", "w/bo_05_sampling.ipynb"], "one learner's work or several"),
        (["w/hw1/05.ipynb", "w/hw2/05.ipynb"], "one learner's work or several"),
        (["mcp-course/05_sampling.ipynb", "mcp-course/05_sampling(1).ipynb"], "Nothing says"),
        (["a/Al - 05_sampling.ipynb", "a/Bo - 05_sampling.ipynb", "b/04.ipynb"], "a seems to"),
        (["al/essay.pdf"], "no notebook"),
    ],
)
def test_what_could_be_read_two_ways_is_refused_with_the_cause(download, names, cause):
    path = download(files(*names))
    result = run("grade", path, "--csv", path.parent / "marks.csv")
    assert result.exit_code == 2 and cause in result.output
    assert not (path.parent / "marks.csv").exists()


def test_by_folder_settles_it_and_every_notebook_is_counted(download):
    names = ["w/al/04.ipynb", "w/bo/05.ipynb", "w/.ipynb_checkpoints/05.ipynb", "stray.ipynb"]
    path = download(files(*names) | {"w/cut.ipynb": B[:30], "w/puppy_server (1).py": ""})
    assert who_was_found(find_learners(read_download(path), by_folder=True)) == [
        "Found 1 learner:",
        "    w: 2 notebooks (04, 05), 1 project file, 1 unreadable file, 1 hidden notebook",
        "Not graded, as it is in no learner's folder: stray.ipynb",
    ]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["Zoe\u0308", "张三"]),
        ("gbk", ["张三", "李四", "王小明"]),
        ("cp932", ["山田太郎", "さくら"]),
        ("cp850", ["Jürgen Müller", "José García"]),
    ],
)
def test_names_in_a_zip_that_does_not_say_its_encoding(tmp_path, encoding, names):
    stand_ins = {chr(81 + n) * len(name.encode(encoding)): name for n, name in enumerate(names)}
    content = zipped({f"{stand_in}\\05.ipynb": B for stand_in in stand_ins})
    for stand_in, name in stand_ins.items():
        content = content.replace(stand_in.encode(), name.encode(encoding))
    learners = found(put(tmp_path, {"in.zip": content}) / "in.zip")
    assert learners.keys() == {name.replace("e\u0308", "ë") for name in names}


def problems(path):
    return {"/".join(entry.parts): entry.problem for entry in read_download(path) if entry.problem}


def test_a_bad_archive_costs_only_its_owner(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_NOTEBOOK", 2**20)
    monkeypatch.setattr(downloads, "MAX_UNPACKED", 3 * 2**20)
    big = B + " " * 900_000
    locked = bytearray(zipped({"a.ipynb": B}))
    locked[locked.rindex(b"PK\x01\x02") + 8] |= 1
    content = {
        "al/big.zip": zipped({"a.ipynb": big * 2}),
        "al/many.zip": zipped({f"{n}.ipynb": big for n in range(4)}),
        "al/cut.zip": zipped({"a.ipynb": B})[:40],
        "al/locked.zip": bytes(locked),
        "al/odd.zip": zipped({"a.ipynb": B}, zipfile.ZIP_BZIP2),
        "al/work.rar": "",
        "bo/out.zip": zipped({"../../../05.ipynb": B, "/tmp/04.ipynb": A}),
    } | files("al/1.zip/2.zip/3.zip/4.zip/a.ipynb")
    put(tmp_path, content)
    assert problems(tmp_path) == {
        "al/big.zip/a.ipynb": "it is over 1 MB",
        "al/many.zip/3.ipynb": "its archive unpacks to over 3 MB",
        "al/cut.zip": "File is not a zip file",
        "al/locked.zip/a.ipynb": "it is locked with a password",
        "al/odd.zip/a.ipynb": "it is not compressed in the usual way. Unpack its archive first",
        "al/work.rar": "only zip archives are read. Unpack it first",
        "al/1.zip/2.zip/3.zip/4.zip": "archives are read only 3 deep",
    }
    assert found(tmp_path, by_folder=True)["bo"] == 2
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == len(content)
    with pytest.raises(CourseError, match="nor a whole zip"):
        read_download(tmp_path / "al" / "cut.zip")


@posix
def test_links_and_pipes_are_explained_and_not_followed(tmp_path):
    put(tmp_path, files("bo/a.ipynb", "al/essay.txt"))
    (tmp_path / "al/a.ipynb").symlink_to(tmp_path / "bo/a.ipynb")
    (tmp_path / "cy").symlink_to(tmp_path / "bo")
    os.mkfifo(tmp_path / "al/pipe.ipynb")
    link = "it is a link, and links are not followed"
    pipe = "it is not a regular file"
    assert problems(tmp_path) == {"al/a.ipynb": link, "cy": link, "al/pipe.ipynb": pipe}
    assert list(found(tmp_path)) == ["al", "bo", "cy"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("作业.IPYNB", notebook("# 05 · 采样")),
        ("06_elicitation.ipynb", B),
        ("Untitled.ipynb.json", notebook("", 'await check("05.1", answer=mine)')),
        ("a.ipynb", notebook(code='# as in await check("12.2", follow)')),
        ("Copy of 05_Sampling (1).ipynb", notebook("")),
        ("hw 12 final.ipynb", notebook("", "def limited(): pass")),
    ],
)
def test_a_lesson_is_known_by_its_content_and_then_by_its_name(name, text):
    assert read_notebook(text.encode(), name).exercises == set(ids_in_lesson("05"))


def test_encodings_and_line_endings_change_nothing():
    text = notebook(code="x = '你好'\r\ny = 2")
    for content in (codecs.BOM_UTF8 + text.encode(), text.encode("utf-16")):
        assert read_notebook(content, "a.ipynb").code == ((2, "x = '你好'\ny = 2"),)


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [{"source": 1}]}', "[" * 200_000], ids=len)
def test_a_corrupt_notebook_is_named(tmp_path, text):
    assert list(problems(put(tmp_path, {"al/bad.ipynb": text, "al/good.ipynb": B}))) == [
        "al/bad.ipynb"
    ]
