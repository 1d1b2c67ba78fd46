import pytest

from scripts.website.predictions import mark, without_spoilers


def cell(kind, source):
    return {"cell_type": kind, "source": source, "metadata": {}}


def test_claims_and_comments_go_and_the_question_stays():
    code = (
        '%load_ext mcp_lab\nCODE = "# TODO: assert 狗"  # twice\nasync with client:\n'
        "    assert await call(\n        CODE  # fails\n    ) == 2, 'two'\nwire"
    )
    assert without_spoilers(code) == (
        '%load_ext mcp_lab\nCODE = "# TODO: assert 狗"\nasync with client:\n    assert ...\nwire'
    )


def test_a_translation_is_marked_by_its_english():
    english = [cell("markdown", "So.\n\nNow **Predict** it.\n\nPress."), cell("code", "a  # b")]
    translated = [cell("markdown", "甲\n\n乙\n\n丙"), cell("code", "a  # b"), cell("code", "c")]
    mark(translated, english)
    assert translated[1]["metadata"] == {"predict": {"blocks": 2, "code": ["a", "c"]}}


@pytest.mark.parametrize(
    "cells",
    [
        [cell("markdown", "**Predict:** how many?"), cell("markdown", "Two.")],
        [cell("markdown", "**Predict:** how many?\n\n## Two"), cell("code", "2")],
    ],
)
def test_a_prediction_that_cannot_be_folded_is_refused(cells):
    with pytest.raises(ValueError, match="how many"):
        mark(cells, cells)
