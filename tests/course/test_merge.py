"""What an update does to each thing that a learner, or their editor, can do to a lesson."""

import json

import nbformat
import pytest

from tests.course.course import older_wordings, read, text, write

A, B, C = (f"{name} = 1\n{name} += 2\n{name} *= 3\nprint({name})" for name in "abc")
A2, B2, B3, MY_B = A + " # 2", B + " # 2", B + " # 3", B + "\nprint('mine')"
TASK = "### Exercise 42.1: Sit\n\nMake the dog sit. Return the dog."
TASK2 = TASK.replace("Return the dog", "Return None")
STARTER = 'def sit(dog):\n    ...\n\n\nawait check("42.1", sit)'
STARTER2 = STARTER.replace("(dog)", "(dog, treat)")
ANSWER = STARTER.replace("...", "return dog")
HEAD, TAIL = "b = 1\nb += 2", "b *= 3\nprint(b)"


def lose_ids(notebook):
    notebook["nbformat_minor"] = 4
    for cell in notebook["cells"]:
        del cell["id"]


def change_ids(notebook):
    for number, cell in enumerate(notebook["cells"]):
        cell["id"] = f"cell-{number}"


def lose_ids_and_metadata(notebook):
    lose_ids(notebook)
    notebook["metadata"] = {}


@pytest.fixture(params=[None, lose_ids, change_ids, lose_ids_and_metadata])
def release(request, course):
    """Release anew, after the learner's editor has had its way with the file."""

    def release(*texts):
        if request.param:
            notebook = read(course.file)
            request.param(notebook)
            write(course.file, notebook)
        said = course.release(*texts)
        cells = read(course.file)["cells"]
        assert len({cell["id"] for cell in cells}) == len(cells)
        nbformat.validate(read(course.file))
        return said

    return release


CASES = {
    "added": ([A, "x", B, C, "y"], [A2, B2, "new", C], [A2, "x", B2, "new", C, "y"]),
    "added first": (["x", A, B, C], ["new", A, B, C], ["x", "new", A, B, C]),
    "added after one we drop": ([A, B, "x", C], [A, C], [A, "x", C]),
    "added after one we split": ([A, B, "x", C], [A, HEAD, TAIL, C], [A, HEAD, TAIL, "x", C]),
    "added after one we move": ([A, "x", B, C], [B, C, A], [B, C, A, "x"]),
    "edited by them": ([A, (B, MY_B), C], [A2, B, C], [A2, MY_B, C]),
    "edited by both": ([A, (B, MY_B), C], [A, B2, C], [A, MY_B, "<both>", B2, C]),
    "edited alike": ([A, (B, B2), C], [A2, B2, C], [A2, B2, C]),
    "edited and rewritten": ([A, (B, MY_B), C], [A, "z", C], [A, MY_B, "<both>", "z", C]),
    "edited and dropped": ([A, (B, MY_B), C], [A, C], [A, MY_B, "<gone>", C]),
    "deleted": ([A, C], [A2, B, C], [A2, C]),
    "deleted and changed": ([A, C], [A, B2, C], [A, B2, C]),
    "moved": ([C, A, B], [A2, B2, C], [C, A2, B2]),
    "moved and changed": ([B, C, A], [A2, B, C], [B, C, A2]),
    "duplicated": ([A, B, C, B], [A, B2, C], [A, B2, C, B]),
    "copied and edited": ([A, B, MY_B, C], [A, B2, C], [A, B2, MY_B, C]),
    "split": ([A, (B, HEAD), TAIL, C], [A2, B, C], [A2, HEAD, TAIL, C]),
    "split and changed": ([A, (B, HEAD), TAIL, C], [A, B2, C], [A, HEAD, TAIL, "<both>", B2, C]),
    "joined": ([(A, f"{A}\n{B}"), C], [A, B, C, "new"], [f"{A}\n{B}", C, "new"]),
}


@pytest.mark.parametrize(("theirs", "ours", "merged"), CASES.values(), ids=CASES)
def test_a_merge(course, release, theirs, ours, merged):
    course.release("Title", A, B, C)
    course.save("Title", *theirs)
    release("Title", *ours)
    assert course.shown() == ["Title", *merged]


def test_notes_do_not_pile_up_over_releases(course, release):
    course.release(A, B, C)
    course.save(A, (B, MY_B), C)
    assert "both you and the course changed, in: 42" in release(A, B2, C)
    release(A, "new", B3, C)
    assert [each for each in course.shown() if each != "new"] == [A, MY_B, "<both>", B3, C]
    assert course.shown().index("<both>") == course.shown().index(MY_B) + 1
    release(A, B, C)
    assert course.shown() == [A, MY_B, "<both>", B, C]


def test_a_choice_stands_until_that_cell_changes_again(course, release):
    course.release(A, B, C)
    course.save(A, (B, MY_B), C)
    release(A, B2, C)
    course.save(A, MY_B, C)
    release(A2, B2, C)
    assert course.shown() == [A2, MY_B, C]
    release(A2, B3, C)
    assert course.shown() == [A2, MY_B, "<both>", B3, C]


def test_a_note_that_was_written_in_is_theirs(course):
    course.release(A, B)
    course.save(A, (B, MY_B))
    course.release(A, B2)
    mine = "Why? " + text(read(course.file)["cells"][2])
    course.save(A, MY_B, ("<both>", mine), B2)
    course.release(A, B3)
    assert course.shown() == [A, MY_B, mine, B3]


def test_a_new_starter_is_shown_and_never_runs_over_an_answer(course, release):
    course.release(A, TASK, STARTER)
    course.save(A, TASK, (STARTER, ANSWER))
    assert "since you answered them: 42.1" in release(A, TASK2, STARTER2)
    assert course.shown() == [A, TASK2, "<task>", ANSWER, "<starter>"]
    assert f"```python\n{STARTER2}\n```" in text(read(course.file)["cells"][-1])
    assert "42.1" not in release(A2, TASK2, STARTER2)
    assert course.shown() == [A2, TASK2, "<task>", ANSWER, "<starter>"]


def test_a_deleted_starter_does_not_return_to_undo_an_answer(course, release):
    course.release(A, TASK, STARTER)
    course.save(A, "def sit(dog): return dog", TASK)
    release(A, TASK, STARTER2)
    assert course.shown() == [A, "def sit(dog): return dog", TASK, "<starter>"]


def test_an_answer_to_an_older_wording_shows_in_the_notebook_until_it_is_edited(course):
    def older():
        return older_wordings(read(course.file), "42")

    course.release(A, TASK, STARTER)
    course.save(A, TASK, (STARTER, ANSWER))
    assert older() == set()
    course.publish(A, TASK2, STARTER)
    assert older() == {"42.1"}
    course.init()
    course.save(A, TASK2, ANSWER)
    assert older() == {"42.1"}
    course.release(A2, TASK2, STARTER)
    assert older() == {"42.1"}
    assert course.shown() == [A2, TASK2, ANSWER]
    course.save(A2, TASK2, (ANSWER, ANSWER.replace("return dog", "return None")))
    assert older() == set()


def test_an_exercise_that_was_not_begun_is_simply_renewed(course):
    course.release(A, TASK, STARTER)
    course.save(A, "x", TASK, STARTER)
    course.release(A, TASK2, STARTER2)
    assert course.shown() == [A, "x", TASK2, STARTER2]
    course.save(A, "x", TASK2, (STARTER2, ANSWER))
    assert older_wordings(read(course.file), "42") == set()


def test_prose_above_a_task_and_rewrapping_do_not_reword_it(course):
    course.release(f"That was that.\n\n{TASK}", STARTER)
    course.save(f"That was that.\n\n{TASK}", (STARTER, ANSWER))
    rewrapped = "So much for that.\n\n" + TASK.replace(". ", ".\n")
    course.release(rewrapped, STARTER)
    assert course.shown() == [rewrapped, ANSWER]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_marks_and_line_ends_are_no_edits(course, encoding):
    course.release(A, B)
    notebook = read(course.file)
    for cell in notebook["cells"]:
        cell["source"] = text(cell).replace("\n", "\r\n") + "\r\n"
    course.file.write_bytes(json.dumps(notebook, indent=1).replace("\n", "\r\n").encode(encoding))
    course.release(A2, B2)
    assert course.shown() == [A2, B2]


def test_outputs_stay_with_the_code_that_made_them_and_settings_stay(course):
    course.release(A, B, C)
    course.save(A, B, (C, "c = 'mine'"))
    notebook = read(course.file)
    output = {"output_type": "stream", "name": "stdout", "text": "9 \ud83d 你好"}
    for cell in notebook["cells"]:
        cell.update(outputs=[output], execution_count=1, metadata={"tags": ["exam"], "x": 1})
    notebook["metadata"]["authors"] = ["me"]
    write(course.file, notebook)
    course.release(A, B2, C)
    merged = read(course.file)
    assert [cell["outputs"] for cell in merged["cells"]] == [[output], [], [output]]
    assert [cell["metadata"] for cell in merged["cells"]] == [{"tags": ["exam"], "x": 1}] * 3
    assert merged["metadata"]["authors"] == ["me"]


def test_a_cell_that_was_turned_into_text_is_an_edit(course):
    course.release(A, B)
    notebook = read(course.file)
    notebook["cells"][1] = {"cell_type": "raw", "metadata": {}, "source": B}
    write(course.file, notebook)
    course.release(A2, B)
    assert [cell["cell_type"] for cell in read(course.file)["cells"]] == ["code", "raw"]


@pytest.mark.parametrize("runs", [None, 1])
def test_a_task_answered_in_a_file_has_changed_only_for_one_who_began_it(course, runs):
    cells = ["project = make()", "### Exercise 42.1: Sit\nOnce.", 'await check("42.1", project)']
    course.publish(*cells)
    course.init()
    notebook = read(course.file)
    notebook["cells"][0]["execution_count"] = runs
    write(course.file, notebook)
    course.publish(*(each.replace("Once", "Twice") for each in cells))
    course.init()
    assert ("has changed since" in course.file.read_text("utf-8")) == bool(runs)
