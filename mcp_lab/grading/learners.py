"""Telling whose each file in a download is. docs/grading.md shows the layouts.

First we find the level of the download at which the learners are, below any wrapper folders. Each
file or folder at that level then gets one owner. A wrong guess would give one learner another's
marks, so whatever could be read in two ways is refused.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from mcp_lab.grading import file_names
from mcp_lab.grading.downloads import Entry, is_clutter, project_named
from mcp_lab.grading.file_names import Owner
from mcp_lab.lessons import CourseError

# Words that only a whole download has in its name. The last is Google Drive's time stamp.
_NAME_OF_A_DOWNLOAD = re.compile(r"(?i)submissions|classroom|download|-\d{8}T\d{6}Z-")
_TRY_BY_FOLDER = "If each folder at the top is one learner, add --by-folder."


@dataclass
class Submission:
    learner: str
    entries: list[Entry]
    late: bool = False


@dataclass
class ClassList:
    submissions: list[Submission]
    unowned: list[Entry]
    """Work that is outside every learner's folder, which only --by-folder lets pass."""


@dataclass
class _Item:
    """A file, a zip or a folder, with everything that is inside it."""

    name: str
    depth: int
    entries: list[Entry]

    @property
    def path(self) -> str:
        return "/".join(self.entries[0].parts[: self.depth + 1])

    @property
    def is_zip(self) -> bool:
        return self.name.lower().endswith(".zip")

    @property
    def is_file(self) -> bool:
        """A zip counts as a file, since whoever sent it chose its name."""
        first = self.entries[0]
        return self.is_zip or (len(first.parts) == self.depth + 1 and not first.is_folder)

    @property
    def has_contents(self) -> bool:
        return any(len(entry.parts) > self.depth + 1 for entry in self.entries)

    @property
    def has_work(self) -> bool:
        return any(entry.is_work for entry in self.entries)

    def children_with_work(self) -> list["_Item"]:
        return [child for child in _items_at(self.depth + 1, self.entries) if child.has_work]

    def lms_owner(self) -> Owner | None:
        owner = file_names.moodle_owner(self.name)
        if not owner and self.is_file:  # Canvas makes no folders
            owner = file_names.canvas_owner(self.name)
        return owner

    def lessons(self) -> set[str]:
        """The lessons and the projects that it holds."""
        found: set[str] = set()
        for entry in self.entries:
            if entry.notebook:
                found |= entry.notebook.lessons
            if entry.project is not None:
                found.add(project_named(entry.parts[-1]))
        return found

    def entries_as_handed_in(self) -> list[Entry]:
        """Its entries, with paths that leave out the wrappers and the learner's own folder."""
        start = self.depth if self.is_file else self.depth + 1
        return [replace(each, parts=each.parts[start:] or (self.name,)) for each in self.entries]


def find_learners(entries: list[Entry], *, by_folder: bool = False) -> ClassList:
    entries = [entry for entry in entries if not is_clutter(entry.parts[0])]
    if not any(entry.is_work for entry in entries):
        raise CourseError("There is no notebook in the download, nor in any zip inside it.")
    if by_folder:
        return _one_learner_per_folder(_items_at(0, entries))
    items = _items_at(_depth_of_learners(entries), entries)
    return ClassList(_submissions(_with_owners(items)), unowned=[])


def _one_learner_per_folder(items: list[_Item]) -> ClassList:
    owned, unowned = [], []
    for item in items:
        if item.is_file:
            unowned += [entry for entry in item.entries if entry.is_work]
        else:
            owned.append((Owner(item.name), item))
    return ClassList(_submissions(owned), unowned)


def _items_at(depth: int, entries: list[Entry]) -> list[_Item]:
    by_name = defaultdict(list)
    for entry in entries:
        if len(entry.parts) > depth and not is_clutter(entry.parts[depth]):
            by_name[entry.parts[depth]].append(entry)
    return [_Item(name, depth, inside) for name, inside in by_name.items()]


def _depth_of_learners(entries: list[Entry]) -> int:
    """How many wrapper folders lie above the learners.

    A folder that holds all the work is either a wrapper or the only learner. We go down through
    such folders, and what we find at the bottom decides which they were.
    """
    lone_folders = []
    items = [item for item in _items_at(0, entries) if item.has_work]
    while len(items) == 1:
        [only] = items
        if only.lms_owner():
            return only.depth
        if not only.has_contents:
            break
        lone_folders.append(only)
        items = only.children_with_work()

    bottom = len(lone_folders)
    maybe_learners = [each for each in lone_folders if not _NAME_OF_A_DOWNLOAD.search(each.name)]
    if not maybe_learners or _lms_names_several(items):
        return bottom
    only_learner = maybe_learners[0]
    if _are_several_learners(items, folder=lone_folders[-1], only_learner=only_learner):
        return bottom
    return only_learner.depth


def _are_several_learners(items: list[_Item], *, folder: _Item, only_learner: _Item) -> bool:
    """Whether the items in `folder` are a class's, or all `only_learner`'s. Refuses if unclear.

    There are two signs of a class: the names of several people, and the same lesson twice.
    """
    several_people = len(_people_named_by(items)) > 1
    # An update of the course leaves the learner's old copy beside the new one, as NAME.mine-1.
    not_backups = [item for item in items if ".mine-" not in item.name]
    same_lesson_twice = bool(_repeated_lessons(item.lessons() for item in not_backups))

    if several_people and same_lesson_twice:
        return True
    if not several_people:
        if not same_lesson_twice:
            return False
        if folder is not only_learner and file_names.is_generic(folder.name):
            return False  # two copies in a learner's own folder, such as al/mcp-course
        if all(item.is_file for item in items):
            return True  # and each file will have to say whose it is
    raise CourseError(
        f"{folder.path} holds {_some(items)}, which may be one learner's work or several "
        f"learners'. If they are several, pass that folder itself. {_TRY_BY_FOLDER}"
    )


def _people_named_by(items: list[_Item]) -> set[str]:
    people = set()
    for item in items:
        if item.is_file:
            people.add(file_names.person_in(item.name))
        elif not file_names.is_generic(item.name):
            people.add(item.name)
    return people - {""}


def _with_owners(items: list[_Item]) -> list[tuple[Owner, _Item]]:
    """Each item at the learners' level with its owner, but for stray files that are not work."""
    loose_files = [item.name for item in items if item.is_file and item.has_work]
    common_pieces = file_names.pieces_in_all(loose_files)
    owned = []
    files_by_name = defaultdict(list)
    for item in items:
        if owner := item.lms_owner():
            owned.append((owner, item))
            continue
        if not item.is_file:
            name = item.name
        elif item.has_work:
            name = _name_in_file(item, common_pieces)
            files_by_name[name].append(item)
        else:
            continue
        _refuse_several_learners_in(item)
        owned.append((Owner(name), item))
    for files in files_by_name.values():
        _refuse_namesakes(files)
    return owned


def _name_in_file(file: _Item, common_pieces: frozenset[str]) -> str:
    name = file_names.name_in(file.name, common_pieces)
    if not name:
        raise CourseError(
            f"Nothing says whose {file.path} is: it is in no learner's folder, and has no "
            "learner's name in its own. Move it to its owner's folder, or out of the download. "
            + _TRY_BY_FOLDER
        )
    return name


def _refuse_several_learners_in(item: _Item) -> None:
    """Refuse a folder or a zip that is a section or an assignment, and not a person."""
    children = item.children_with_work()
    while len(children) == 1:
        children = children[0].children_with_work()

    lessons_by_person: dict[str, set[str]] = defaultdict(set)
    for child in children:
        is_folder_or_zip = child.is_zip or not child.is_file
        if is_folder_or_zip or file_names.SEPARATOR in child.name:
            name = file_names.name_in(child.name)
            if name and not file_names.is_generic(name):
                lessons_by_person[name] |= child.lessons()

    if _lms_names_several(children) or _repeated_lessons(lessons_by_person.values()):
        raise CourseError(
            f"{item.name} seems to hold the work of several learners: {_some(children)}. If it is "
            f"a section or an assignment, grade it by itself. {_TRY_BY_FOLDER}"
        )


def _refuse_namesakes(files: list[_Item]) -> None:
    """These files have one name and no id, so a second copy may be a second learner's."""
    if repeated := _repeated_lessons(file.lessons() for file in files):
        copies = [file for file in files if repeated[0] in file.lessons()]
        raise CourseError(
            f"{_some(copies)} are the same lesson under the same name, which may be one learner "
            "or two. Delete the older file, or put each learner's in a folder of their own."
        )


def _submissions(owned: list[tuple[Owner, _Item]]) -> list[Submission]:
    if not owned:
        raise CourseError(
            "The download has no subfolders. Give each learner's notebooks their own."
        )
    owners = {owner for owner, _ in owned}
    owners_per_name = Counter(owner.name.casefold() for owner in owners)
    submissions: dict[Owner, Submission] = {}
    for owner, item in owned:
        learner = owner.name
        if owner.id and owners_per_name[owner.name.casefold()] > 1:
            learner = f"{owner.name} ({owner.id})"
        submission = submissions.setdefault(owner, Submission(learner, []))
        submission.entries += item.entries_as_handed_in()
        if owner.late:
            submission.late = True
    return sorted(submissions.values(), key=lambda each: each.learner.casefold())


def _lms_names_several(items: list[_Item]) -> bool:
    owners = {item.lms_owner() for item in items}
    return len(owners - {None}) > 1


def _repeated_lessons(groups: Iterable[set[str]]) -> list[str]:
    """The lessons that are in more than one of the groups."""
    counts: Counter[str] = Counter()
    for lessons in groups:
        counts.update(lessons)
    return sorted(lesson for lesson, count in counts.items() if count > 1)


def _some(items: list[_Item]) -> str:
    listed = ", ".join(item.name for item in items[:3])
    if len(items) > 3:
        return f"{listed} and {len(items) - 3} more"
    return listed
