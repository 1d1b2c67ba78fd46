import pytest

from scripts.website.parts import split
from scripts.website.predictions import find, without_spoilers


def cell(kind, source):
    return {"cell_type": kind, "source": source, "metadata": {}, "outputs": []}


def test_claims_and_comments_go_and_the_question_stays():
    code = (
        '%load_ext mcp_lab\nCODE = "# TODO: assert 狗"  # twice\nasync with client:\n'
        "    assert await call(\n        CODE  # fails\n    ) == 2, 'two'\nwire"
    )
    assert without_spoilers(code) == (
        '%load_ext mcp_lab\nCODE = "# TODO: assert 狗"\nasync with client:\n    assert ...\nwire'
    )


def folded(cells, english=None):
    """The first words of the question, and of each part of the answer."""
    parts = split(cells, english or cells)
    first = find(parts)[0]
    words = [part.cell["source"].split()[0] for part in parts]
    return words[first.question], words[first.answer]


@pytest.mark.parametrize(
    ("prose", "answer"),
    [
        ("Two.\n\nWhy.\n\n### Step", ["Two.", "Why."]),
        ("Two.\n\nWhy.\n\nNow this.", ["Two.", "Why."]),
        ("Two.\n\nNext, **Predict** this.", ["Two."]),
        ("Two. Here is the cure:", ["Two.", "b"]),
        ("Two:\n\n- this\n- that", ["Two:", "-", "b"]),
        ("## Onward", []),
    ],
)
def test_the_answer_ends_where_something_else_begins(prose, answer):
    cells = [cell("markdown", "So.\n\n**Predict** it."), cell("code", "a")]
    cells += [cell("markdown", prose), cell("code", "b"), cell("markdown", "After.")]
    assert folded(cells) == (["**Predict**"], ["a", *answer])


def test_a_cell_that_is_tagged_is_folded_whole():
    tagged = cell("markdown", "Two.\n\nBoth fail.") | {"metadata": {"tags": ["answer"]}}
    cells = [cell("markdown", "**Predict** it."), cell("code", "a"), tagged, cell("code", "b")]
    assert folded([*cells, cell("markdown", "After.")])[1] == ["a", "Two.", "Both", "b"]


@pytest.mark.parametrize("opening", ["甲 `x`\n\n乙 `y`", "甲 `x`\n\n译注\n\n乙 `y`"])
def test_a_translation_is_folded_by_its_english_even_with_a_paragraph_more(opening):
    code = cell("code", "a")
    english = [cell("markdown", "So `x`.\n\n**Predict** `y`."), code, cell("markdown", "Two.")]
    translated = [cell("markdown", opening), code, cell("markdown", "丙\n\n丁")]
    assert folded(translated, english) == (["乙"], ["a", "丙"])


@pytest.mark.parametrize(
    "cells",
    [
        [cell("markdown", "**Predict:** how many?"), cell("markdown", "Two.")],
        [cell("markdown", "**Predict:** how many?\n\n## Two"), cell("code", "2")],
    ],
)
def test_a_prediction_that_cannot_be_folded_is_refused(cells):
    with pytest.raises(ValueError, match="how many"):
        find(split(cells, cells))
