"""Telling whose each file in a download is. docs/grading.md shows the layouts.

A wrong guess would give one learner another's marks, so what could be read two ways is refused.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from mcp_lab.grading.downloads import ENDING, Entry, is_clutter, project_named
from mcp_lab.lessons import CourseError, all_lessons
from mcp_lab.practice.exercises import all_exercises

_CANVAS = re.compile(
    r"(?i)(?:(?P<name>.+?)_)??(?P<late>LATE_)?(?P<id>anon_[a-z\d]{5}|(?<=_)\d+)"
    r"_(?:\d+_.+|text\.html|link\.html)"
)
_DATE = re.compile(r"_20\d\d_[01]\d_[0-3]\d\D")
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_.*")
_COPY = re.compile(r"(?i)^copy of |\s*\(\d+\)$|[- ]+copy\s*\d*$|\.mine-\d+$|\s*的?副本")
_DOWNLOAD = re.compile(r"(?i)submissions|classroom|download|-\d{8}T\d{6}Z-")
# What learners call their own folders and versions, and nobody is called.
_NO_PERSON = re.compile(
    r"(?i)(mcp.course|handout|notebooks|backup|old|new|copy|draft|final|main|work|week|day|lesson"
    r"|hw|homework|part|try|attempt|v(?=\d))([\W_]*(\d++|backup|old|new|copy|final|main))*\W*"
)
_BY_FOLDER = "If each folder at the top is one learner, add --by-folder."


@dataclass(frozen=True)
class Owner:
    name: str
    id: str = ""
    late: bool = field(default=False, compare=False)


@dataclass
class Submission:
    learner: str
    entries: list[Entry]
    late: bool = False


@dataclass
class Roll:
    submissions: list[Submission]
    unowned: list[Entry]
    """Work that is outside every learner's folder, which only --by-folder lets pass."""


def find_learners(entries: list[Entry], *, by_folder: bool = False) -> Roll:
    entries = [entry for entry in entries if not is_clutter(entry.parts[0])]
    if not any(entry.is_work for entry in entries):
        raise CourseError("There is no notebook in the download, nor in any zip inside it.")
    depth = 0 if by_folder else _depth_of_learners(entries)
    children = _children(entries, depth)
    constant = _constant_pieces(
        name for name, inside in _with_work(entries, depth).items() if _is_file(inside, depth)
    )
    owned: dict[Owner, list[Entry]] = defaultdict(list)
    late, unowned = set(), []
    for name, inside in children.items():
        is_file, has_work = _is_file(inside, depth), any(entry.is_work for entry in inside)
        owner = _named_by_lms(name, is_file)
        if not is_file and (by_folder or not owner):
            owner = Owner(name)
        elif by_folder:
            owner = None
        elif not owner and has_work:
            owner = _named_in_file(name, constant) or _refuse_nameless(inside, depth)
        if not owner:
            unowned += [entry for entry in inside if entry.is_work]
            continue
        if not by_folder and not owner.id:
            _make_sure_of_one_learner(name, inside, depth + 1)
        late |= {owner} if owner.late else set()
        owned[owner] += [
            replace(e, parts=e.parts[depth + (not is_file) :] or (name,)) for e in inside
        ]
    if not owned:
        raise CourseError(
            "The download has no subfolders. Give each learner's notebooks their own."
        )
    if not by_folder:
        _make_sure_of_no_namesakes(children, constant, depth)
    names = Counter(owner.name.casefold() for owner in owned)
    submissions = [
        Submission(
            f"{owner.name} ({owner.id})"
            if owner.id and names[owner.name.casefold()] > 1
            else owner.name,
            inside,
            owner in late,
        )
        for owner, inside in owned.items()
    ]
    return Roll(sorted(submissions, key=lambda each: each.learner.casefold()), unowned)


def _children(entries: Iterable[Entry], depth: int) -> dict[str, list[Entry]]:
    found = defaultdict(list)
    for entry in entries:
        if len(entry.parts) > depth and not is_clutter(entry.parts[depth]):
            found[entry.parts[depth]].append(entry)
    return found


def _with_work(entries: Iterable[Entry], depth: int) -> dict[str, list[Entry]]:
    children = _children(entries, depth).items()
    return {name: inside for name, inside in children if any(e.is_work for e in inside)}


def _is_file(inside: list[Entry], depth: int) -> bool:
    """A zip is one too, since whoever sent it chose its name."""
    parts = inside[0].parts
    return parts[depth].lower().endswith(".zip") or (
        len(parts) == depth + 1 and not inside[0].is_folder
    )


def _depth_of_learners(entries: list[Entry]) -> int:
    """How many wrappers there are. A folder that stands alone is a wrapper, or the only learner."""
    depth, first = 0, None
    while len(children := _with_work(entries, depth)) == 1:
        [(name, inside)] = children.items()
        if _named_by_lms(name, _is_file(inside, depth)):
            return depth
        if all(len(entry.parts) == depth + 1 for entry in inside):
            break
        first = depth if first is None and not _DOWNLOAD.search(name) else first
        entries, depth = inside, depth + 1
    if first is None or len(_lms_owners(children, depth)) > 1:
        return depth
    folders = [name for name, inside in children.items() if not _is_file(inside, depth)]
    people = {name for name in folders if not _NO_PERSON.fullmatch(name)}
    people |= {_person_in(name) for name in children if name not in folders} - {""}
    repeats = _repeated(inside for name, inside in children.items() if ".mine-" not in name)
    in_own_folder = depth > first + 1 and _NO_PERSON.fullmatch(entries[0].parts[depth - 1])
    if repeats and (len(people) > 1 or not (folders or in_own_folder)):
        return depth
    if len(people) > 1 or (repeats and not in_own_folder):
        raise CourseError(
            f"{_path(entries, depth)} holds {_some(children)}, which may be one learner's work or "
            f"several learners'. If they are several, pass that folder itself. {_BY_FOLDER}"
        )
    return first


def _lms_owners(children: dict[str, list[Entry]], depth: int) -> set[Owner]:
    owners = (_named_by_lms(name, _is_file(inside, depth)) for name, inside in children.items())
    return set(filter(None, owners))


def _repeated(groups: Iterable[list[Entry]]) -> list[str]:
    """The lessons that more than one of the groups holds."""
    counts = Counter(lesson for group in groups for lesson in _lessons(group))
    return sorted(lesson for lesson, count in counts.items() if count > 1)


def _lessons(entries: list[Entry]) -> set[str]:
    found = {lesson for entry in entries if entry.notebook for lesson in entry.notebook.lessons}
    return found | {project_named(e.parts[-1]) for e in entries if e.project is not None}


def _make_sure_of_one_learner(name: str, entries: list[Entry], depth: int) -> None:
    """Refuse a folder that is a section or an assignment, and not a person."""
    while len(children := _with_work(entries, depth)) == 1:
        [entries] = children.values()
        depth += 1
    people: dict[str, list[Entry]] = defaultdict(list)
    for each, inside in children.items():
        if not _is_file(inside, depth) or each.lower().endswith(".zip"):
            person = _named_in_file(each, set())
            people[person.name if person and not _NO_PERSON.fullmatch(person.name) else ""] += (
                inside
            )
        elif " - " in each:
            people[_person_in(each)] += inside
    people.pop("", None)
    if len(_lms_owners(children, depth)) > 1 or _repeated(people.values()):
        raise CourseError(
            f"{name} seems to hold the work of several learners: {_some(children)}. If it is a "
            f"section or an assignment, grade it by itself. {_BY_FOLDER}"
        )


def _make_sure_of_no_namesakes(
    children: dict[str, list[Entry]], constant: set[str], depth: int
) -> None:
    """With no id in a file's name, a second copy may be a second learner of that name."""
    files: dict[Owner | None, dict[str, list[Entry]]] = defaultdict(dict)
    for name, inside in children.items():
        if _is_file(inside, depth) and not _named_by_lms(name, True):
            files[_named_in_file(name, constant)][name] = inside
    for owner, theirs in files.items():
        if owner and (twice := _repeated(theirs.values())):
            both = [name for name, inside in theirs.items() if twice[0] in _lessons(inside)]
            raise CourseError(
                f"{_some(both)} are the same lesson under the same name, which may be one learner "
                "or two. Delete the older file, or put each learner's in a folder of their own."
            )


def _named_by_lms(name: str, is_file: bool) -> Owner | None:
    if found := _MOODLE.fullmatch(name):
        return Owner(found["name"], found["id"] or "0")
    found = _CANVAS.fullmatch(name) if is_file else None
    if not found:
        return None
    # The numbers of a date or of a lesson are no ids.
    date, lesson = _DATE.search(name), _course_words().search(name)
    if any(other and other.start() <= found.end("id") + 1 for other in (date, lesson)):
        return None
    return Owner(found["name"] or found["id"], found["id"], bool(found["late"]))


def _named_in_file(name: str, constant: set[str]) -> Owner | None:
    """What is left of `Al Ng - 05_sampling(1).ipynb` without the course's own words."""
    pieces = _pieces(name)
    plain = [piece for piece in pieces if not _course_words().search(piece)]
    if len(plain) > 1:
        plain = [piece for piece in plain if piece not in constant]
    if not plain:
        plain = [_course_words().sub("", piece).strip(" _-.") for piece in pieces]
    left = " - ".join(filter(None, plain))
    nameless = re.fullmatch(r"(?i)\d{0,2}|untitled\d*|\d\d[ _-]\D*", left)
    return None if nameless else Owner(left)


def _pieces(name: str) -> list[str]:
    return [
        _COPY.sub("", piece).strip() for piece in _COPY.sub("", ENDING.sub("", name)).split(" - ")
    ]


def _constant_pieces(names: Iterable[str]) -> set[str]:
    """Those in every name, as an assignment's title is."""
    pieces = [set(_pieces(name)) for name in names]
    return set.intersection(*pieces) if len(pieces) > 1 else set()


def _person_in(name: str) -> str:
    """A name that is joined to a lesson's or a title, as `05_sampling_final`'s last word is not."""
    owner = _named_in_file(name, set()) if " - " in name or _course_words().search(name) else None
    return owner.name if owner and not _NO_PERSON.fullmatch(owner.name) else ""


def _course_words() -> re.Pattern[str]:
    projects = {exercise.project.removesuffix(".py") for exercise in all_exercises()} - {""}
    names = [*(lesson.stem for lesson in all_lessons()), *projects, "mcp-course"]
    spelled = (r"[\W_]?".join(map(re.escape, re.split(r"[\W_]", name))) for name in names)
    return re.compile(rf"(?i)(?:{'|'.join(spelled)})(?:-\d\b)?")


def _refuse_nameless(inside: list[Entry], depth: int) -> Owner:
    raise CourseError(
        f"Nothing says whose {_path(inside, depth + 1)} is: it is in no learner's folder, and has "
        "no learner's name in its own. Move it to its owner's folder, or out of the download. "
        + _BY_FOLDER
    )


def _path(entries: list[Entry], depth: int) -> str:
    return "/".join(entries[0].parts[:depth])


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:3]) + f" and {len(listed) - 3} more" * (len(listed) > 3)
