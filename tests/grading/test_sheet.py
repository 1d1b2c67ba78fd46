"""The marks file stays the instructor's, whatever they do to it between runs."""

import csv
import io
import json
import random

import pytest

from mcp_lab.grading.feedback import page
from mcp_lab.grading.journal import Journal
from mcp_lab.grading.learners import Submission
from mcp_lab.grading.marks import FAILED, MISSING, NEEDS_REVIEW, PASSED, Mark, Result
from mcp_lab.grading.sheet import Sheet
from mcp_lab.lessons import CourseError
from mcp_lab.practice.exercises.catalog import find
from tests.course.course import run
from tests.grading.handing_in import put, rows, worked

A, B, C = "04.1", "04.2", "05.1"
HEADER = "Learner,Passed,Exercise 04.1,Exercise 04.2,Notes"


def result(learner, verdicts, code="first"):
    marks = {
        each: Mark(status, "Wrong." if status == FAILED else "")
        for each, status in verdicts.items()
    }
    return Result(learner, marks, basis=dict.fromkeys(marks, code))


def al(first=FAILED, second=PASSED, code="first", name="Al"):
    return result(name, {A: first, B: second}, code)


def enter(path, *results, ids=None):
    """One run. Returns what the instructor is told."""
    sheet = Sheet(path, Journal(path), [each.learner for each in results])
    sheet.update(list(results), ids or list(results[0].marks))
    return "\n".join(sheet.remarks)


def lines(path):
    return path.read_text("utf-8-sig").splitlines()


def edit(path, old, new, encoding="utf-8-sig"):
    text = path.read_text("utf-8-sig")
    assert old in text
    path.write_bytes(text.replace(old, new).encode(encoding))


def feedback(graded):
    return page(Submission(graded.learner, []), graded, [find(each) for each in graded.marks])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "marks.csv"


def test_a_correction_outlasts_another_lesson_a_late_learner_and_a_new_answer(path):
    enter(path, al(NEEDS_REVIEW, FAILED))
    edit(path, NEEDS_REVIEW, "pass")
    enter(path, al(name="Bo"))
    assert rows(path)["Al"]["Passed"] == "1"
    enter(path, other := result("Al", {C: PASSED}))
    assert lines(path)[:2] == [
        f"{HEADER},Exercise 05.1",
        "Al,2,pass,failed,Exercise 04.2: Wrong.,passed",
    ]
    assert "1 of 1 passed" in feedback(other) and "records is <b>2</b>" in feedback(other)
    assert not enter(path, al(NEEDS_REVIEW, FAILED))
    for verdict in (PASSED, FAILED, FAILED):
        told = enter(path, al(verdict, PASSED, code=verdict))
        assert "your `pass` stands, but the answer has changed" in told
        assert lines(path)[1].startswith("Al,3,pass,passed,")
    edit(path, ",pass,", ",,")
    assert not enter(path, al(FAILED))
    assert lines(path)[1] == "Al,2,failed,passed,Exercise 04.1: Wrong.,passed"


def test_a_download_that_lacks_a_lesson_does_not_undo_its_marks(path):
    enter(path, al())
    enter(path, graded := result("Al", {A: MISSING, B: MISSING, C: PASSED}))
    assert lines(path)[1] == "Al,2,failed,passed,Exercise 04.1: Wrong.,passed"
    assert "2 of 3 passed" in feedback(graded) and "handed in earlier" in feedback(graded)


@pytest.mark.parametrize(
    ("typed", "total", "counted"),
    [
        *((typed, 2, True) for typed in ("pass", "1", "1.0", "Passed ", " PASS", "１")),
        *((typed, 1, True) for typed in ("fail", "0", "Not attempted")),
        *((typed, 1, False) for typed in ("0.5", "absent", "10", "1.000", "=D2", "<b>")),
    ],
)
def test_a_typed_mark_is_kept_and_is_either_understood_or_said_not_to_count(
    path, typed, total, counted
):
    enter(path, al())
    edit(path, FAILED, typed)
    told = enter(path, graded := al())
    assert lines(path)[1].startswith(f"Al,{total},{typed},passed,")
    shown = feedback(graded)
    assert f"{total} of 2 passed" in shown and "<b></span>" not in shown
    assert ("not counted" in told) == ("not counted" in shown) == (not counted)


def test_a_typed_total_and_a_typed_note_stand(path):
    enter(path, al())
    edit(path, "Al,1", "Al,1.5")
    edit(path, "Wrong.", "Wrong. Saw him on Monday.")
    told = enter(path, graded := al(PASSED, code="new"))
    assert lines(path)[1] == "Al,1.5,passed,passed,Exercise 04.1: Wrong. Saw him on Monday."
    assert "your `1.5` stands" in told and "`Notes` may be yours" in told
    assert "<b>1.5</b>" in feedback(graded) and "Monday" not in feedback(graded)


@pytest.mark.parametrize(
    ("comma", "encoding"), [(",", "utf-8-sig"), (";", "utf-8-sig"), ("\t", "utf-16")]
)
def test_the_instructors_layout_stays(path, comma, encoding):
    enter(path, al(), al(name="Bo"))
    theirs = """\
Autumn term,,
Learner

,Notes,exercise  4.2, LEARNER ,Exercise total,EXERCISE04.1,passed,Rubric,Rubric
x,,passed,bo,=SUM(H5:I5),Pass,{},1,2,beyond the headings
y,,absent,Cy,,,,3,4
,,{},Al,,failed,{},5,6
"""
    path.write_bytes(theirs.format(1, PASSED, 1).replace(",", comma).encode(encoding))
    enter(path, al(FAILED, NEEDS_REVIEW, "new"))
    expected = theirs.format(2, NEEDS_REVIEW, 0).replace(
        "\n,,needs", "\n,Exercise 04.1: Wrong.,needs"
    )
    assert path.read_text(encoding) == expected.replace(",", comma)


def test_a_spreadsheets_number_format_and_autocorrect_are_no_edits(path):
    enter(path, al(name="o'neil"))
    edit(path, "o'neil,1", "O\u2019neil,1.00")
    assert not enter(path, al(PASSED, name="o'neil"))
    assert lines(path)[1:] == ["O\u2019neil,2,passed,passed,"]


def test_of_two_columns_or_rows_with_one_name_the_graders_own_is_used(path):
    enter(path, al())
    before = [f"Notes,{HEADER},Exercise 04.1", ",Al,,,,Extension,", f",{lines(path)[1]},failed"]
    path.write_text("\n".join(before))
    told = enter(path, al(PASSED, FAILED))
    assert lines(path) == [*before[:2], ",Al,1,passed,failed,Exercise 04.2: Wrong.,failed"]
    assert "Only 3 is used" in told and "`Notes`. Only 6" in told


def test_with_no_journal_what_differs_is_kept_and_what_agrees_is_the_graders_again(path):
    enter(path, al())
    edit(path, FAILED, PASSED)
    path = path.rename(path.with_name("final.csv"))
    assert "do the same to its journal" in enter(path, al())
    assert lines(path)[1].startswith("Al,2,passed,passed,Exercise 04.1: corrected by hand")
    enter(path, al(FAILED, FAILED, "new"))
    assert lines(path)[1].startswith("Al,1,passed,failed,")


def test_a_mark_typed_before_the_hand_in_is_the_instructors_even_if_the_grader_agrees(path):
    enter(path, al())
    edit(path, "Wrong.\n", "Wrong.\nBo,,passed,,\n")
    enter(path, al(PASSED, name="Bo"))
    enter(path, al(FAILED, name="Bo", code="new"))
    assert lines(path)[2].startswith("Bo,2,passed,passed,")


def test_an_interrupted_run_enters_the_finished_rows_and_leaves_the_rest(path):
    enter(path, al(), al(name="Bo"))
    before = lines(path)
    enter(path, al(PASSED), result("Bo", {A: PASSED}), Result("Cy"))
    assert lines(path) == [HEADER, "Al,2,passed,passed,", before[2], "Cy,,,,"]


@pytest.mark.parametrize(
    ("encoding", "name", "comment"),
    [
        ("gbk", "张三", "做得很好"),
        ("gbk", "José", "做得很好"),
        ("cp1252", "José Müller", "Grün"),
        ("cp1251", "Иван", "Отлично"),
        ("cp932", "山田", "よくできました"),
        ("mac_roman", "José", "très bien"),
        ("utf-8", "Al", "做得很好"),
        ("utf-8", "Al", "très bien"),
        ("utf-8", "Иван", "да"),
    ],
)
def test_utf_8_is_read_and_so_is_an_encoding_that_a_known_name_proves(
    path, encoding, name, comment
):
    enter(path, al(name=name))
    edit(path, FAILED, comment, encoding)
    enter(path, graded := al(name=name))
    assert rows(path)[name]["Exercise 04.1"] == comment and comment in feedback(graded)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("Al", f"{HEADER}\nAl,1,做得很好".encode("gbk"), "CSV UTF-8"),
        ("Al", f"{HEADER}\nAl,1,缺席".encode("gbk"), "CSV UTF-8"),  # valid UTF-8 too
        ("José", f"{HEADER}\nJosé,1,très bien".encode("cp1252"), "CSV UTF-8"),  # or `třes`
        ("Al", f"{HEADER}\nAl".encode("utf-16-le"), "CSV UTF-8"),
        ("Al", b"PK\x03\x04\x00\x00", "CSV UTF-8"),
        ("张三", f"{HEADER}\n??,1,passed".encode(), "row 2, `??`, lost letters"),
        ("Al", b"Student,Mark\nAl,7", "no column is headed `Learner`"),
        ("Al", f'{HEADER}\nAl,1,"open\nBo,1'.encode(), "row 2 is not valid CSV"),
        ("Al", f"{HEADER}\nAl,1\nAl,2".encode(), "rows 2 and 3 are each named"),
    ],
)
def test_what_is_uncertain_is_refused_untouched_before_any_judging(path, name, content, cause):
    download = put(path.parent / "class", {f"{name}/a.ipynb": worked(A, find(A).solution)})
    path.write_bytes(content)
    refused = run("grade", download, "--csv", path, "--trust")
    assert refused.exit_code == 2 and cause in refused.output and "[1/1]" not in refused.output
    assert path.read_bytes() == content and not Journal(path).file.exists()


def test_a_journal_of_format_1_still_tells_corrections_from_marks(path):
    marks = {A: [NEEDS_REVIEW, "first"], B: [FAILED, "first"]}
    written = {"marks": {"Al": marks, "Bo": marks, "Cy": marks}, "unfinished": ""}
    Journal(path).file.write_text("\n" + json.dumps({"format": 1, "written": written}))
    corrected = "Exercise 04.1: corrected by hand from `needs review`."
    path.write_text(
        f"{HEADER},Rubric\n"
        f"Al,1,passed,failed,{corrected} | Exercise 04.2: Wrong.,7\n"
        "Bo,0,needs review,pass,Exercise 04.2: Wrong.,8\n"
        "Cy,9,needs review,failed,Ill,9\n"
    )
    enter(path, al(NEEDS_REVIEW, FAILED), al(NEEDS_REVIEW, FAILED, name="Cy"))
    assert lines(path)[2] == "Bo,1,needs review,pass,Exercise 04.2: Wrong.,8"
    enter(path, al(NEEDS_REVIEW, PASSED), al(PASSED, PASSED, name="Cy"))
    assert lines(path)[1::2] == [f"Al,2,passed,passed,{corrected},7", "Cy,9,passed,passed,Ill,9"]


def test_a_journal_of_a_later_format_is_refused(path):
    Journal(path).file.write_text('{"format": 3}')
    with pytest.raises(CourseError, match="newer MCP Lab"):
        Journal(path)


class Instructor:
    """Edits a marks file at random, and remembers each cell that they typed."""

    def __init__(self, path, chance):
        self.path, self.chance = path, chance
        self.comma, self.encoding = chance.choice(",;\t"), chance.choice(["utf-8-sig", "utf-16"])
        self.titles = [["Marks", "=TODAY()"]] * chance.randrange(3)
        self.table = [["Learner"]]
        self.typed = {}

    def save(self):
        text = io.StringIO()
        csv.writer(text, delimiter=self.comma).writerows(self.titles + self.table)
        self.path.write_bytes(text.getvalue().encode(self.encoding))

    def reopen(self):
        text = io.StringIO(self.path.read_bytes().decode(self.encoding), newline="")
        found = list(csv.reader(text, delimiter=self.comma))
        assert found[: len(self.titles)] == self.titles
        self.table = found[len(self.titles) :]

    def cells(self):
        """By learner and heading, in the file's order."""
        headings = [heading.strip().capitalize() for heading in self.table[0]]
        records = [dict(zip(headings, row, strict=True)) for row in self.table[1:]]
        return {record["Learner"]: record for record in records}

    def edit(self):
        actions = [self.type_in, self.type_in, self.add_column, self.add_row, self.rearrange]
        self.chance.choice(actions)()

    def type_in(self):
        places = []
        for row, (name, record) in enumerate(self.cells().items(), 1):
            for column, heading in enumerate(record):
                if heading != "Learner":
                    places.append((row, column, name, heading))
        if places:
            row, column, name, heading = self.chance.choice(places)
            text = self.chance.choice(["pass", "Passed ", "0.5", "=A1", '很好, "yes";\nno', ""])
            self.table[row][column] = self.typed[name, heading] = text

    def add_column(self):
        at, heading = self.chance.randint(0, len(self.table[0])), f"Exercise x{len(self.table[0])}"
        for number, row in enumerate(self.table):
            row.insert(at, "" if number else heading)

    def add_row(self):
        name = f"Absent {len(self.table)}"
        self.table.append([name * (h.strip().lower() == "learner") for h in self.table[0]])

    def rearrange(self):
        header, *body = self.table
        self.chance.shuffle(body)
        order = self.chance.sample(range(len(header)), len(header))
        header = [f" {heading.upper()}" for heading in header]
        self.table = [[row[column] for column in order] for row in [header, *body]]


@pytest.mark.parametrize("seed", range(15))
def test_any_sequence_of_edits_and_runs_keeps_what_was_typed_and_updates_the_rest(path, seed):
    chance = random.Random(seed)
    instructor, lost = Instructor(path, chance), False
    instructor.table[0].append("Group")  # so that the file shows its delimiter
    for _ in range(10):
        for _ in range(chance.randrange(4)):
            instructor.edit()
        instructor.save()
        if chance.random() < 0.05:
            Journal(path).file.unlink(missing_ok=True)
            lost = True
        ids = chance.sample([A, B, C], chance.randint(1, 3))
        results = []
        for name in chance.sample(["Al", "Zoë", "张三", "Bo"], chance.randint(1, 4)):
            verdicts = {each: chance.choice([PASSED, FAILED, NEEDS_REVIEW]) for each in ids}
            results.append(result(name, verdicts, code=chance.choice("xy")))
        before, headings = instructor.cells(), instructor.table[0]
        enter(path, *results)
        instructor.reopen()
        after = instructor.cells()

        assert instructor.table[0][: len(headings)] == headings
        assert list(after)[: len(before)] == list(before)
        typed = {place: text for place, text in instructor.typed.items() if text}
        assert {place: after[place[0]][place[1]] for place in typed} == typed
        for graded in results:
            row = after[graded.learner]
            passes = [h for h in row if row[h].strip().lower() in ("pass", "passed")]
            assert graded.count(PASSED) == sum(f"Exercise {each}" in passes for each in ids)
            if lost:
                continue
            if (graded.learner, "Passed") not in typed:
                assert row["Passed"] == str(sum(h.startswith("Exercise 0") for h in passes))
            for each, mark in graded.marks.items():
                heading = f"Exercise {each}"
                assert row[heading] == typed.get((graded.learner, heading), mark.status)
