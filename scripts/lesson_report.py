"""Report each lesson's length and pace. It is advice, and fails nothing.

python scripts/lesson_report.py          every lesson
python scripts/lesson_report.py 05 06    these lessons

The times come from the formula in docs/instructors.md.
"""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

from mcp_lab import lessons
from mcp_lab.practice.exercises.catalog import CHECK_CALL, Exercise, find

WORDS_PER_MINUTE = 150
LINES_READ_PER_MINUTE = 10
LINES_WRITTEN_PER_MINUTE = 1
MINUTES_TO_BEGIN_A_TASK = 2

PART_HEADING = re.compile(r"(?m)^## Part [2-9]")
TASK_HEADING = re.compile(r"(?m)^### (?:Exercise|Step) ")


@dataclass
class Pace:
    prose_words: int
    """The words outside its tasks."""
    minutes: list[float]
    """For each part."""
    stretches: list[float]
    """The minutes of reading before each task, and after the last."""


def lines_of(code: str) -> list[str]:
    return [line.strip() for line in code.splitlines() if line.strip()]


def minutes_to_answer(exercise: Exercise) -> float:
    given = set(lines_of(exercise.starter))
    written = [line for line in lines_of(exercise.solution) if line not in given]
    return MINUTES_TO_BEGIN_A_TASK + len(written) / LINES_WRITTEN_PER_MINUTE


def pace_of(lesson: Path) -> Pace:
    pace = Pace(prose_words=0, minutes=[0], stretches=[0])
    for kind, source in lessons.cells(lesson.name):
        if kind == "markdown":
            if PART_HEADING.search(source):
                pace.minutes.append(0)
            pace.prose_words += len(TASK_HEADING.split(source)[0].split())
            reading = len(source.split()) / WORDS_PER_MINUTE
        else:
            reading = len(lines_of(source)) / LINES_READ_PER_MINUTE
        pace.minutes[-1] += reading
        pace.stretches[-1] += reading
        if kind == "code" and (call := CHECK_CALL.search(source)):
            pace.minutes[-1] += minutes_to_answer(find(call["id"]))
            pace.stretches.append(0)
    return pace


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("lessons", nargs="*", type=lessons.find_lesson)
    for lesson in parser.parse_args().lessons or lessons.lessons():
        pace = pace_of(lesson)
        times = " + ".join(str(5 * round(minutes / 5)) for minutes in pace.minutes)
        shares = ", ".join(f"{each / sum(pace.stretches):.0%}" for each in pace.stretches)
        print(f"{lesson.name[:2]}: {times} minutes, {pace.prose_words} words of prose.")
        print(f"    First task after {pace.stretches[0]:.0f} minutes. Between tasks: {shares}.")


if __name__ == "__main__":
    main()
