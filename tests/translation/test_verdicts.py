"""A verdict's own sentences are shown in the learner's language, and its values as they are."""

import ast
import copy
import json

import pytest

from mcp_lab.notebook.language import using
from mcp_lab.practice.exercises import case, expect, judge, require
from mcp_lab.practice.exercises.cases import Failed
from mcp_lab.practice.exercises.sentences import from_json, joined, say, to_json, translated
from mcp_lab.practice.exercises.wording import called
from scripts.translation import sources, verdicts
from tests.translation.support import needs_chinese

PACKAGE = sources.ROOT / "mcp_lab"
FILES = {file.relative_to(PACKAGE).as_posix(): file for file in verdicts.files(PACKAGE)}


def is_built_in_english(sentence):
    """Whether the text is put together in a way that loses its wording."""
    if isinstance(sentence, ast.IfExp):
        branches = sentence.body, sentence.orelse
        return any(isinstance(each, ast.Constant) or is_built_in_english(each) for each in branches)
    return isinstance(sentence, ast.JoinedStr | ast.BinOp) or called(sentence) in ("format", "join")


@pytest.mark.parametrize("name", FILES)
def test_no_sentence_is_built_in_english(name):
    built = filter(is_built_in_english, verdicts.written_in(FILES[name]))
    assert not [f"line {each.lineno}: write this with say()" for each in built]


@pytest.mark.parametrize("name", FILES)
def test_each_value_has_its_placeholder(name):
    for call in ast.walk(ast.parse(FILES[name].read_bytes())):
        if called(call) == "say":
            values = {each.arg: 0 for each in call.keywords}
            sentence = say(ast.literal_eval(call.args[0]), **values)
            used = {part.strip("{}").split("!")[0].split(":")[0] for part in sentence.parts}
            assert used == set(values), f"line {call.lineno}"


def test_a_sentence_is_its_english():
    sentence = say('It gave {got!r}, {n:g} times, for {"a": {}} and {other}.', got="{n}", n=2.0)
    assert sentence == """It gave '{n}', 2 times, for {"a": {}} and {other}."""
    assert translated(sentence) == sentence


def test_a_value_is_taken_as_it_was():
    treats = [1]
    sentence = say("It gave {treats}.", treats=treats)
    treats.append(2)
    assert translated(sentence) == "It gave [1]."


def failure_of(check):
    with pytest.raises(Failed) as raised:
        check()
    return raised.value


def in_chinese(text):
    needs_chinese("checks")
    with using("zh"):
        return translated(text)


def test_a_value_stays_even_if_it_reads_like_a_sentence_of_ours():
    assert in_chinese(say("It raised {error}", error="the result")) == "抛出了异常：the result"


def test_a_sentence_inside_another_is_translated_and_spaced():
    assert in_chinese(failure_of(lambda: expect(1, 2)).problem) == "期望结果为 2，但实际是 1。"
    problem = failure_of(lambda: expect(1, 2, "the colour")).problem
    assert in_chinese(problem) == "期望 the colour 为 2，但实际是 1。"


def test_an_outcome_that_a_check_compares_is_translated_in_its_quotes():
    problem = failure_of(lambda: expect("rex", say("the result"))).problem
    assert problem == "Expected the result to be 'the result', but it was 'rex'."
    assert in_chinese(problem) == "期望结果为 '结果'，但实际是 'rex'。"


def test_no_space_follows_a_chinese_full_stop():
    first = say("It changed another file too.")
    assert in_chinese(joined([first, first], " ")) == "工具还改动了另一个文件。" * 2


def test_an_instructors_own_words_are_shown_as_written():
    def check():
        with case("a {dog} with {0} treats"):
            require(False, "Feed {it}, 100% of {}.")

    failure = failure_of(check)
    assert in_chinese(failure.case) == "a {dog} with {0} treats"
    assert in_chinese(failure.problem) == "Feed {it}, 100% of {}."


@pytest.mark.parametrize(
    "carry", [copy.deepcopy, lambda s: from_json(json.loads(json.dumps(to_json(s))))]
)
def test_a_sentence_survives_a_journey(carry):
    sentence = joined([failure_of(lambda: expect(1, 2)).problem, "", "{text_0}"])
    assert carry(sentence) == "Expected the result to be 2, but it was 1.\n{text_0}"
    assert in_chinese(carry(sentence)) == "期望结果为 2，但实际是 1。\n{text_0}"


@pytest.mark.parametrize(
    "data", [None, 3, [], {"template": "a"}, {"template": "a", "parts": {"b": 1}}]
)
def test_other_data_is_refused(data):
    with pytest.raises(TypeError):
        from_json(data)


@pytest.mark.anyio
async def test_a_learner_is_told_why_in_chinese():
    needs_chinese("00", "checks", "ui")

    async def engrave_tag():
        return "<Rex>"

    verdict = await judge("00.a", engrave_tag)
    with using("zh"):
        shown = verdict._repr_html_()
    assert "期望" in shown and "用户" in shown and "&lt;Rex&gt;" in shown
    assert "Expected" not in shown and "the person" not in shown
    assert "Expected the tag to be 'Waffles', but it was '<Rex>'." in verdict.reason
