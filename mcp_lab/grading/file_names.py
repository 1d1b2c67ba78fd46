"""Reading a learner's name out of the name of a file or a folder.

The patterns for Canvas and Moodle follow the source code of those products.
"""

import re
from dataclasses import dataclass, field

from mcp_lab.grading.downloads import ENDING
from mcp_lab.lessons import all_lessons
from mcp_lab.practice.exercises import all_exercises, puppy_file

_CANVAS = re.compile(
    r"""
    (?:(?P<name>.+?)_)??                    # ngal_, which anonymous grading leaves out
    (?P<late>LATE_)?
    (?P<id>anon_[a-z\d]{5}|(?<=_)\d+)       # the learner's id
    _(?:\d+_.+|text\.html|link\.html)       # an upload's id and name, or a typed submission
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Al Ng_12_assignsubmission_file
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_.*")
# _2026_10_05_
_DATE = re.compile(r"_20\d\d_[01]\d_[0-3]\d\D")
# What browsers, file managers and our own updates add to the name of a second copy.
_COPY_MARK = re.compile(r"(?i)^copy of |\s*\(\d+\)$|[- ]+copy\s*\d*$|\.mine-\d+$|\s*的?副本")
# What learners call their own folders and versions: `backup`, `week 1`, `final_v2`.
_GENERIC = re.compile(
    r"(?i)(mcp.course|handout|notebooks|backup|old|new|copy|draft|final|main|work|week|day|lesson"
    r"|hw|homework|part|try|attempt|v(?=\d))([\W_]*(\d++|backup|old|new|copy|final|main))*\W*"
)
# Nothing at all, `05`, `Untitled3`, or a lesson's number with some other title, as in `05_mine`.
_NAMELESS = re.compile(r"(?i)\d{0,2}|untitled\d*|\d\d[ _-]\D*")

SEPARATOR = " - "
"""What Google Classroom puts between a learner's name and their file's."""


@dataclass(frozen=True)
class Owner:
    name: str
    id: str = ""
    """Empty unless an LMS named the file, which then is certainly one learner's."""
    late: bool = field(default=False, compare=False)


def moodle_owner(name: str) -> Owner | None:
    found = _MOODLE.fullmatch(name)
    if not found:
        return None
    return Owner(found["name"], found["id"] or "0")


def canvas_owner(file_name: str) -> Owner | None:
    found = _CANVAS.fullmatch(file_name)
    if not found:
        return None
    # The numbers in `hw_2026_10_05_al` and `lab_1_05_sampling_al` only look like Canvas's ids.
    for pattern in (_DATE, _course_words()):
        lookalike = pattern.search(file_name)
        if lookalike and lookalike.start() <= found.end("id") + 1:
            return None
    return Owner(found["name"] or found["id"], found["id"], late=bool(found["late"]))


def name_in(file_name: str, common_pieces: frozenset[str] = frozenset()) -> str:
    """The `Al Ng` of `Al Ng - 05_sampling(1).ipynb`, or nothing."""
    course_words = _course_words()
    pieces = _pieces(file_name)
    candidates = [piece for piece in pieces if not course_words.search(piece)]
    if len(candidates) > 1:
        candidates = [piece for piece in candidates if piece not in common_pieces]
    if not candidates:  # the name is joined to the lesson's, as in `al_05_sampling`
        candidates = [course_words.sub("", piece).strip(" _-.") for piece in pieces]
    name = SEPARATOR.join(piece for piece in candidates if piece)
    return "" if _NAMELESS.fullmatch(name) else name


def person_in(file_name: str) -> str:
    """A name that stands beside a lesson's or a title, unless it is a word such as `final`."""
    if SEPARATOR not in file_name and not _course_words().search(file_name):
        return ""
    name = name_in(file_name)
    return "" if is_generic(name) else name


def is_generic(name: str) -> bool:
    """Whether it is a name that learners give to their own folders and versions."""
    return bool(_GENERIC.fullmatch(name))


def pieces_in_all(file_names: list[str]) -> frozenset[str]:
    """The pieces that several names all have, such as an assignment's title."""
    if len(file_names) < 2:
        return frozenset()
    return frozenset.intersection(*(frozenset(_pieces(name)) for name in file_names))


def _pieces(file_name: str) -> list[str]:
    stem = _COPY_MARK.sub("", ENDING.sub("", file_name))
    return [_COPY_MARK.sub("", piece).strip() for piece in stem.split(SEPARATOR)]


def _course_words() -> re.Pattern[str]:
    """Matches the name of a lesson, a project or the course's folder, however it is punctuated."""
    names = [lesson.stem for lesson in all_lessons()]
    names += [f"{puppy_file.KEPT}_{number}" for number in range(2, 10)] + [puppy_file.KEPT]
    names += sorted({each.project.removesuffix(".py") for each in all_exercises() if each.project})
    names.append("mcp-course")
    patterns = []
    for name in names:
        words = [re.escape(word) for word in re.split(r"[\W_]", name)]
        patterns.append(r"[\W_]?".join(words))
    # Canvas adds -1 to a file that is handed in again.
    return re.compile(rf"(?i)(?:{'|'.join(patterns)})(?:-\d\b)?")
