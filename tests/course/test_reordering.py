"""An edition that moves each exercise up to its section, and reorders and cuts the sections."""

import pytest

from tests.course.course import read, text

SIT, STAY = "## Sitting\n\nDogs sit. Then they wait.", "## Staying\n\nDogs stay. Mostly they do."
SIT_CODE, STAY_CODE = "import math\nrex = dict(name='Rex')", "import json\nfido = dict(age=3)"
TASK_1 = "### Exercise 42.1: Sit\n\nMake the dog sit. Return the dog."
TASK_2 = "### Exercise 42.2: Stay\n\nMake the dog stay. Return nothing."
SHARED = f"That was staying.\n\n## Exercises\n\n{TASK_1}"
STARTER_1 = 'def sit(dog):\n    ...\n\n\nawait check("42.1", sit)'
STARTER_2 = 'def stay(dog):\n    ...\n\n\nawait check("42.2", stay)'
ANSWER_1, ANSWER_2 = STARTER_1.replace("...", "return dog"), STARTER_2.replace("...", "return")
STEP = ["### Step 42.a: Wag\n\nWag it.", 'def wag():\n    ...\n\n\nawait check("42.a", wag)']
RECAP, NEW_RECAP = "## Recap\n\nDogs obey.", "## Recap\n\nAll is different now."

OLD = [SIT, SIT_CODE, STAY, STAY_CODE, SHARED, STARTER_1, TASK_2, STARTER_2, RECAP]
NEW = [SIT, SIT_CODE, *STEP, TASK_1, STARTER_1, STAY, STAY_CODE, TASK_2, STARTER_2, NEW_RECAP]


def updated(course, changes, new=NEW):
    """The lesson after both exercises are answered, and each cell in `changes` becomes several."""
    course.release(*OLD)
    changes = {STARTER_1: [(STARTER_1, ANSWER_1)], STARTER_2: [(STARTER_2, ANSWER_2)]} | changes
    course.save(*[each for given in OLD for each in changes.get(given, [given])])
    course.release(*new)
    return course.shown()


def expected(changes, new=NEW):
    changes = {STARTER_1: [ANSWER_1], STARTER_2: [ANSWER_2]} | changes
    return [each for given in new for each in changes.get(given, [given])]


def cell_with(course, source):
    [found] = [cell for cell in read(course.file)["cells"] if text(cell) == source]
    return found


def test_notes_travel_with_their_exercise_or_stay_by_their_content(course):
    theirs = {
        STAY_CODE: [STAY_CODE, "On staying", "Before 42.1"],
        SHARED: [SHARED, "Between"],
        STARTER_1: [(STARTER_1, ANSWER_1), "Below", "sit(1)", "Now for `stay`", "It is hard"],
        RECAP: [RECAP, "On the recap"],
    }
    assert updated(course, theirs) == expected(
        {
            TASK_1: ["Before 42.1", TASK_1, "Between"],
            STARTER_1: [ANSWER_1, "Below", "sit(1)"],
            STAY_CODE: [STAY_CODE, "On staying"],
            TASK_2: ["Now for `stay`", "It is hard", TASK_2],
            NEW_RECAP: [NEW_RECAP, "On the recap"],
        }
    )


def test_a_helper_above_a_task_goes_with_the_answer_that_uses_it(course):
    answer = ANSWER_1.replace("return dog", "return mine")
    theirs = {STAY_CODE: [STAY_CODE, "mine = list()"], STARTER_1: [(STARTER_1, answer)]}
    merged = {TASK_1: ["mine = list()", TASK_1], STARTER_1: [answer]}
    assert updated(course, theirs) == expected(merged)


def test_a_note_on_a_cell_that_was_cut_does_not_follow_an_exercise(course):
    new = [SIT, SIT_CODE, TASK_1, STARTER_1, TASK_2, STARTER_2, STAY, STAY_CODE]
    assert updated(course, {RECAP: [RECAP, "Mine"]}, new) == [*expected({}, new), "Mine"]


def test_a_note_follows_the_end_of_a_text_that_an_exercise_now_divides(course):
    first, second = "## Staying\n\nDogs stay.", "Mostly they do."
    new = [SIT, SIT_CODE, first, TASK_1, STARTER_1, second, STAY_CODE, TASK_2, STARTER_2, RECAP]
    assert updated(course, {STAY: [STAY, "Mine"]}, new) == expected({second: [second, "Mine"]}, new)


@pytest.mark.parametrize(
    ("edited", "typed"),
    [
        (f"{SHARED}\n\nMine", "Mine"),
        (f"{SHARED} Mine", " Mine"),
        (f"Mine\n\n{SHARED}", "Mine"),
        (SHARED.replace("Make", "One\n\nMake") + "\n\nTwo", "One\n\nTwo"),
    ],
)
def test_what_was_typed_into_a_task_becomes_a_cell_under_it(course, edited, typed):
    assert updated(course, {SHARED: [(SHARED, edited)]}) == expected({TASK_1: [TASK_1, typed]})


def test_what_was_typed_about_the_text_above_a_task_stays_in_that_section(course):
    edited = SHARED.replace("## Exercises", "Mine\n\n## Exercises")
    merged = expected({STAY_CODE: [STAY_CODE, "Mine"]})
    assert updated(course, {SHARED: [(SHARED, edited)]}) == merged


def test_a_task_that_was_split_from_its_heading_is_not_doubled(course):
    theirs = {SHARED: [(SHARED, "That was staying.\n\n## Exercises"), TASK_1]}
    assert updated(course, theirs) == expected({})


def test_a_task_whose_words_were_changed_is_kept_folded(course):
    edited = SHARED.replace("dog sit", "**dog** ```sit```")
    shown = updated(course, {SHARED: [(SHARED, edited)]})
    note = shown.pop(shown.index(TASK_1) + 1)
    assert shown == expected({})
    assert f"</summary>\n\n````text\n{edited}\n````\n\n</details>" in note


def test_a_cell_that_they_moved_takes_its_place_in_our_new_order(course):
    new = [STAY, STAY_CODE, SIT, SIT_CODE, TASK_1, STARTER_1, TASK_2, STARTER_2, RECAP]
    assert updated(course, {SIT_CODE: [], RECAP: [RECAP, SIT_CODE]}, new) == expected({}, new)


def test_an_answer_gets_a_copy_of_an_import_that_is_now_below_it(course):
    answer = ANSWER_1.replace("return dog", "return json.dumps(math.pi)")
    shown = updated(course, {STARTER_1: [(STARTER_1, answer)]})
    comment, *copied = shown.pop(shown.index(answer) - 1).splitlines()
    assert comment.startswith("# Course update") and copied == ["import json"]
    assert shown == expected({STARTER_1: [answer]})


@pytest.mark.parametrize(
    ("scratch", "reason"),
    [
        ("print(fido)", "uses `fido`"),
        ("%time 1\nrex = None", "sets `rex`"),
        ("rex = dict(name='Rex')", "sets `rex`"),
    ],
)
def test_a_scratch_cell_that_would_stop_run_all_is_set_aside(course, scratch, reason):
    new = [*NEW, "print(rex['name'])"]
    shown = updated(course, {STARTER_1: [(STARTER_1, ANSWER_1), scratch]}, new)
    assert cell_with(course, scratch)["cell_type"] == "raw"
    assert reason in shown.pop(shown.index(scratch) + 1)
    assert shown == expected({STARTER_1: [ANSWER_1, scratch]}, new)


def test_a_file_that_a_cell_writes_is_not_taken_for_its_code(course):
    scratch, new = "%%writefile mine.py\nrex = fido", [*NEW, "print(rex['name'])"]
    shown = updated(course, {STARTER_1: [(STARTER_1, ANSWER_1), scratch]}, new)
    assert shown == expected({STARTER_1: [ANSWER_1, scratch]}, new)


@pytest.mark.parametrize("ours", [[], [STAY_CODE + "\nfido.clear()"]], ids=["cut", "changed"])
def test_their_version_of_an_outdated_cell_cannot_stop_run_all(course, ours):
    mine = STAY_CODE + "\nprint(fido)"
    updated(course, {STAY_CODE: [(STAY_CODE, mine)]}, [*NEW[:7], *ours, *NEW[8:]])
    assert cell_with(course, mine)["metadata"] == {"tags": ["raises-exception"]}


def test_their_version_of_an_outdated_cell_is_set_aside_if_its_names_have_changed(course):
    mine = STAY_CODE + "\nprint(rex['name'])"
    new = [SIT, "import math\nrex = 'Rex'", *NEW[2:7], *NEW[8:]]
    shown = updated(course, {STAY_CODE: [(STAY_CODE, mine)]}, new)
    assert cell_with(course, mine)["cell_type"] == "raw"
    assert "in another way" in shown[shown.index(mine) + 1]


def test_an_answer_is_never_set_aside(course):
    answer = ANSWER_1.replace("dog)", "dog=fido)")
    shown = updated(course, {STARTER_1: [(STARTER_1, answer)]})
    kept = cell_with(course, answer)
    assert kept["cell_type"] == "code" and kept["metadata"] == {"tags": ["raises-exception"]}
    assert "uses `fido`" in shown[shown.index(answer) + 1]


def test_a_cell_whose_names_now_mean_something_else_cannot_stop_run_all(course):
    new = [each.replace("dict(age=3)", "3") for each in NEW]
    updated(course, {STAY_CODE: [STAY_CODE, "fido['age']", "rex['name']"]}, new)
    assert cell_with(course, "fido['age']")["metadata"] == {"tags": ["raises-exception"]}
    assert cell_with(course, "rex['name']")["metadata"] == {}
