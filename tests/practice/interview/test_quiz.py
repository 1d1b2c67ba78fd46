import random
from collections import Counter
from dataclasses import replace

import pytest

from mcp_lab.practice.interview.bank import KINDS, all_questions, select
from mcp_lab.practice.interview.draw import draw_design_round, draw_interview, worked_examples
from mcp_lab.practice.interview.quiz import Quiz
from tests.practice.interview.proofs import BY_ID

PING, HINTS, HOST = (BY_ID[n] for n in ("ping", "hints-are-advice", "design-a-sampling-host"))
HOST = replace(HOST, points=tuple("abc"), follow_up_points=tuple("de"))
SECRET = BY_ID["asking-for-a-secret"]


def test_the_report_ranks_topics_and_lessons_by_what_was_missed():
    quiz = Quiz([PING, SECRET, HINTS, HOST])
    wrong = next(option for option in HINTS.options if not option.right)
    for option, points in ((PING.right, 0), (None, 0), (wrong, 0), (None, 1), (None, 1)):
        quiz.answer(option)
        quiz.mark(points)
        quiz.advance()
    report = quiz.report()
    assert (quiz.phase, report.score, report.unreached) == ("over", 1.4, 0)
    assert report.by_topic == [("elicitation", 0, 1), ("sampling", 0.4, 2), ("protocol", 1, 1)]
    assert [(name, [mark.question for mark in marks]) for name, marks in report.reread] == [
        ("05_sampling", [HINTS, HOST]),
        ("06_elicitation", [SECRET]),
    ]


def test_the_clock_stops_for_explanations_and_a_late_answer_does_not_count():
    now = 0
    quiz = Quiz([PING, HINTS, HOST], seconds=60, clock=lambda: now)
    now += 20
    quiz.answer(PING.right)
    now += 500
    quiz.advance()
    assert quiz.seconds_left == 40
    now += 41
    quiz.answer(HINTS.right)
    quiz.advance()
    assert (quiz.phase, quiz.report().score, quiz.report().unreached) == ("over", 1, 1)


def test_an_answer_cannot_be_changed_or_counted_twice():
    quiz = Quiz([PING, HINTS])
    quiz.answer(None)
    quiz.answer(PING.right)
    quiz.advance()
    quiz.advance()
    assert [mark.score for mark in quiz.report().marks] == [0]


@pytest.mark.parametrize("seed", range(20))
def test_an_interview_covers_every_topic_and_kind(seed):
    drawn = draw_interview(18, random.Random(seed), core=True)
    assert len(set(drawn)) == 18
    assert Counter(question.topic for question in drawn) == {q.topic: 2 for q in select(core=True)}
    assert {question.kind for question in drawn} == KINDS.keys()
    assert [question.kind == "design" for question in drawn] == [False] * 15 + [True] * 3


def test_interviews_draw_on_the_whole_bank():
    rng = random.Random(0)
    seen = set(draw_interview(len(all_questions()) - len(worked_examples()), rng))
    assert {question.id for question in set(all_questions()) - seen} == worked_examples()
    assert set(draw_interview(len(all_questions()), rng)) == set(all_questions())
    # Short interviews vary too, and not only within a favored few.
    assert len({q for _ in range(20) for q in draw_interview(18, rng)}) > len(seen) / 2


def test_the_worked_examples_are_read_from_the_lesson():
    assert {"ping", "design-why-rounds"} <= worked_examples() <= BY_ID.keys()


@pytest.mark.parametrize(("draw", "count"), [(draw_interview, 18), (draw_design_round, 3)])
def test_a_draw_avoids_the_last_one_and_the_worked_examples(draw, count):
    rng, last = random.Random(0), set()
    for _ in range(20):
        drawn = {question.id for question in draw(count, rng, core=True, last=last)}
        assert len(drawn) == count and not drawn & (last | worked_examples())
        last = drawn


def test_with_nothing_fresh_left_a_draw_repeats_before_it_takes_an_example():
    drawn = draw_design_round(10, random.Random(0), last=BY_ID.keys())
    assert len(drawn) == 10 and not {question.id for question in drawn} & worked_examples()


def test_a_design_round_changes_topic_with_each_question():
    for seed in range(10):
        drawn = draw_design_round(3, random.Random(seed), core=True)
        assert len({q.topic for q in drawn if q.kind == "design" and q.core}) == 3


@pytest.mark.parametrize("count", [0, -1, 1000, 2.5, "3"])
def test_an_impossible_length_is_refused(count):
    with pytest.raises(ValueError, match="from 1 to"):
        draw_interview(count, random.Random(0))
