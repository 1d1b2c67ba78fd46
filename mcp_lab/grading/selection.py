"""Choosing the exercises that `--lessons` names."""

from collections.abc import Sequence

from mcp_lab.lessons import CourseError, find_lesson
from mcp_lab.practice.exercises import Exercise, all_exercises


def select(wanted: Sequence[str]) -> list[Exercise]:
    """The exercises that texts such as `4,5`, `1-7`, `sampling` and `06.3` name. None names all."""
    if not wanted:
        return list(all_exercises())
    chosen: set[str] = set()
    for word in " ".join(wanted).replace("，", " ").replace(",", " ").split():
        ids = _ids_named_by(word)
        if not ids:
            raise CourseError(f"--lessons {word} names no exercise.")
        chosen |= ids
    if not chosen:
        raise CourseError("--lessons names no exercise.")
    return [exercise for exercise in all_exercises() if exercise.id in chosen]


def _ids_named_by(word: str) -> set[str]:
    exercises = all_exercises()
    first, _, last = word.partition("-")
    if first.isdecimal() and last.isdecimal():
        return {each.id for each in exercises if int(first) <= int(each.lesson) <= int(last)}
    lesson, _, number = word.partition(".")
    if lesson.isdecimal() and number:
        return {each.id for each in exercises if each.id == f"{int(lesson):02}.{number.lower()}"}
    return {each.id for each in exercises if each.lesson == find_lesson(word).name[:2]}
