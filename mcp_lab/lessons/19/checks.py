"""Checks for lesson 19: writing a skill, reading one, and telling skills and versions apart."""

from collections.abc import Callable
from random import Random
from typing import Any

from mcp import Client, MCPError
from mcp.extensions.skills.catalog import SkillCatalog
from mcp.extensions.skills.client import SkillsClientExtension
from mcp.extensions.skills.server import SkillDefinition, Skills
from mcp.extensions.skills.types import Skill
from mcp.server import MCPServer

from mcp_lab.practice.exercises.cases import Failed, case, expect, require, require_returned
from mcp_lab.practice.exercises.comparing import compare, solution
from mcp_lab.practice.exercises.sentences import say
from mcp_lab.wire import Wire

ROLLBACK = "references/rollback.md"


async def check_a(answer: Callable[..., Any]) -> None:
    for steps, rollback in [("Tag the commit.", "Yank the wheel."), ("Bark twice.", "Dig it up.")]:
        with case(
            say("the steps `{steps}` and the rollback `{rollback}`", steps=steps, rollback=rollback)
        ):
            skill = answer(steps, rollback)
            require_returned(skill, SkillDefinition, "a `SkillDefinition`")
            expect(skill.name, "release", "the skill's name")
            files = SkillCatalog(skill).files
            main = str(files["release/SKILL.md"])
            instructions = main.partition("\n---\n")[2]
            require(steps in instructions, "The instructions should include `steps`.")
            require(rollback not in main, "`rollback` is in `SKILL.md`, which every load reads.")
            require(
                f"release/{ROLLBACK}" in files,
                say("The skill has no file `{path}`.", path=ROLLBACK),
            )
            expect(
                files[f"release/{ROLLBACK}"], rollback, say("the text of `{path}`", path=ROLLBACK)
            )
            require(
                ROLLBACK in instructions,
                say(
                    "The instructions never mention `{path}`, so the model would not ask for it.",
                    path=ROLLBACK,
                ),
            )


def _grooming(files: dict[str, str | bytes]) -> SkillCatalog:
    return SkillCatalog(
        SkillDefinition(name="groom", description="Groom a dog.", instructions="Go.", files=files)
    )


BOTH: dict[str, str | bytes] = {"ears.md": "Gently.", "empty.md": "", "dog.png": b"\x89PNG"}
READS = [
    (say("a supporting file"), "ears.md", "Gently.", 1),
    (say("an empty file"), "empty.md", "", 1),
    (say("a file that has changed on the server"), "claws.md", None, 1),
    (say("a file that the entry does not list"), "new.md", None, 0),
    (say("a path that leaves the skill"), "../feed/SKILL.md", None, 0),
    (say("a picture"), "dog.png", None, 1),
]


async def check_b(answer: Callable[..., Any]) -> None:
    [entry] = _grooming(BOTH | {"claws.md": "Trim.", "gone.md": "Bye."}).skills.values()
    served = _grooming(BOTH | {"claws.md": "Pull.", "new.md": "Hello."})
    server = MCPServer("Groomer", log_level=None, extensions=[Skills(served)])
    for description, path, text, reads in READS:
        with case(
            say("{description}, `{path}`", description=description, path=path), wire := Wire()
        ):
            async with Client(wire.to(server), extensions=[SkillsClientExtension()]) as client:
                got = await answer(client.extension(SkillsClientExtension), entry, path)
            expect(got, text)
            expect(wire.methods.count("resources/read"), reads, "the number of files fetched")
    with case("the changed file, `claws.md`, given the entry that matches it", wire := Wire()):
        [current] = served.skills.values()
        async with Client(wire.to(server), extensions=[SkillsClientExtension()]) as client:
            got = await answer(client.extension(SkillsClientExtension), current, "claws.md")
        expect(got, "Pull.")
    with case("a file for which the server returns an error", wire := Wire()):
        async with Client(wire.to(server), extensions=[SkillsClientExtension()]) as client:
            try:
                await answer(client.extension(SkillsClientExtension), entry, "gone.md")
            except MCPError:
                return
        raise Failed("It should let the server's error through.")


def _entry(folder: str, digests: dict[str, str] | None) -> Skill:
    """An entry whose files are all one size. Each digest is one digit, and `None` is dynamic."""
    resources = [
        {"uri": f"skill://{folder}/{path}", "digest": f"sha256:{digit * 64}", "size": 7}
        for path, digit in (digests or {}).items()
    ]
    return Skill.model_validate(
        {
            "uri": f"skill://{folder}/SKILL.md",
            "frontmatter": {"name": folder.rpartition("/")[2], "description": "Care for a dog."},
            "resources": "dynamic" if digests is None else resources,
        }
    )


def _require_raises(kind: type[Exception], answer: Callable[..., Any], *arguments: Any) -> None:
    try:
        got = answer(*arguments)
    except kind:
        return
    raise Failed(
        say("It should raise `{kind}`, but it returned {got!r}.", kind=kind.__name__, got=got)
    )


APPROVED = {"SKILL.md": "1", "ears.md": "2"}
CHANGES = [
    (say("no change"), APPROVED, {}),
    (say("the same files in another order"), {"ears.md": "2", "SKILL.md": "1"}, {}),
    (say("a new digest, with the same size"), APPROVED | {"ears.md": "3"}, {"ears.md": "changed"}),
    (say("a new digest for `SKILL.md`"), APPROVED | {"SKILL.md": "3"}, {"SKILL.md": "changed"}),
    (say("a new file"), APPROVED | {"run.sh": "3"}, {"run.sh": "added"}),
    (say("a file that has gone"), {"SKILL.md": "1"}, {"ears.md": "removed"}),
    (
        say("a file that has moved"),
        {"SKILL.md": "1", "old/ears.md": "2"},
        {"ears.md": "removed", "old/ears.md": "added"},
    ),
]


async def check_1(answer: Callable[..., Any]) -> None:
    for description, digests, changes in CHANGES:
        with case(description):
            wanted = {f"skill://groom/{path}": change for path, change in changes.items()}
            expect(answer(_entry("groom", APPROVED), _entry("groom", digests)), wanted)
    for description, old, new in [
        (say("a skill that has become dynamic"), APPROVED, None),
        (say("a skill that was dynamic"), None, APPROVED),
        (say("two dynamic entries"), None, None),
    ]:
        with case(description):
            _require_raises(ValueError, answer, _entry("groom", old), _entry("groom", new))
    await compare(answer, solution("19.1", Skill=Skill), _two_versions, show=_show_versions)


def _two_versions(random: Random, size: int) -> tuple[Skill, Skill]:
    def version() -> Skill:
        paths = ["SKILL.md", *(f"{letter}.md" for letter in random.sample("abcdefgh", size))]
        random.shuffle(paths)
        return _entry("groom", {path: random.choice("12") for path in paths})

    return version(), version()


def _show_versions(*versions: Any) -> str:
    shown = []
    for skill in versions:
        shown.append(", ".join(f"{file.uri} ({file.digest[:9]}…)" for file in skill.resources))
    return say("{approved} and then {current}", approved=shown[0], current=shown[1])


FOLDERS = {
    "vet": ["weigh", "dogs/feed", "cats/bathe", "dogs/bathe"],
    "sitter": ["feed", "daily/walk", "walk-far"],
}
NAMES = [
    (say("a name that only the first server has"), "weigh", ("vet", "weigh")),
    (say("a name that begins another name"), "walk", ("sitter", "daily/walk")),
    (say("a name that two servers have"), "feed", None),
    (say("that name with one label"), "vet:feed", ("vet", "dogs/feed")),
    (say("that name with the other label"), "sitter:feed", ("sitter", "feed")),
    (say("a name that one server has twice"), "bathe", None),
    (say("a label that does not settle it"), "vet:bathe", None),
    (say("a name that only another server has"), "sitter:weigh", None),
    (say("a label that is nobody's"), "vets:weigh", None),
    (say("a part of a label"), "et:weigh", None),
    (say("a name that nobody has"), "fetch", None),
    (say("a name in other letters"), "Weigh", None),
]


async def check_2(answer: Callable[..., Any]) -> None:
    for description, typed, match in NAMES:
        listings = {}
        for label, folders in FOLDERS.items():
            listings[label] = [_entry(folder, APPROVED) for folder in folders]
        with case(
            say(
                "{description}, `{typed}`, among the skills in `{folders}`",
                description=description,
                typed=typed,
                folders=FOLDERS,
            )
        ):
            if match is None:
                _require_raises(LookupError, answer, listings, typed)
            else:
                expect(answer(listings, typed), (match[0], f"skill://{match[1]}/SKILL.md"))
    with case("`weigh`, which two servers offer with the very same entry"):
        twins = {label: [_entry("weigh", APPROVED)] for label in ("farm", "zoo")}
        _require_raises(LookupError, answer, twins, "weigh")
        expect(answer(twins, "zoo:weigh"), ("zoo", "skill://weigh/SKILL.md"))
