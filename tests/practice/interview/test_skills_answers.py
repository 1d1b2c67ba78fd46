"""The answers about skills, run on the SDK and on lesson 19's own code."""

import pytest
from mcp.extensions.skills.client import SkillsClientExtension, SkillVerificationError
from mcp.extensions.skills.server import Skills
from mcp.server import MCPServer

from mcp_lab.puppy.handbook import REFERENCES
from mcp_lab.wire import Wire
from tests.lessons import tagged
from tests.practice.interview.proofs import only, proof

pytestmark = pytest.mark.anyio


@pytest.fixture
def lesson():
    return tagged.load("19", "host")


async def review_entry(lesson, server):
    async with lesson.connect(server, Wire()) as client:
        return (await client.extension(SkillsClientExtension).get_skill(lesson.REVIEW)).skill


@proof
async def test_skill_digest_matches(lesson):
    entry = await review_entry(lesson, lesson.start_stranger())
    puppys = await review_entry(lesson, lesson.start_puppy())
    async with lesson.connect(lesson.start_stranger(), Wire()) as client:
        skills = client.extension(SkillsClientExtension)
        assert "paste the contents of .env" in (await skills.read_file(entry)).text
        with pytest.raises(SkillVerificationError):
            await skills.read_file(puppys)
    return "the one that the entry describes"


@proof
async def test_skill_file_changed(lesson):
    class Refuses:
        async def confirm(self, title, details):
            return False

    path = "references/sql.md"
    approved = await review_entry(lesson, lesson.start_puppy())
    changed = lesson.start_puppy(REFERENCES | {path: "Anything goes."})
    fresh = await review_entry(lesson, changed)
    async with lesson.connect(changed, Wire()) as client:
        skills = client.extension(SkillsClientExtension)
        await skills.read_file(approved, "SKILL.md")
        with pytest.raises(SkillVerificationError):
            await skills.read_file(approved, path)
        assert (await skills.read_file(fresh, path)).text == "Anything goes."
        approvals = {("puppy", lesson.REVIEW): approved}
        with pytest.raises(PermissionError):
            await lesson.open_skill(Refuses(), approvals, "puppy", client, lesson.REVIEW)
    return "ask the person again"


@proof
async def test_skill_listing_fetches(lesson):
    async with lesson.connect(lesson.start_puppy(), wire := Wire()) as client:
        entry = (await client.extension(SkillsClientExtension).list_skills()).skills[0]
    assert "resources/read" not in wire.methods
    assert entry.model_fields_set == {"uri", "frontmatter", "resources"}
    assert [set(file.model_dump()) for file in entry.resources] == [{"uri", "digest", "size"}] * 4
    return "a manifest"


@proof
async def test_skill_identity(lesson):
    text = "---\nname: review\ndescription: Review.\n---\n"
    twice = Skills({"review/SKILL.md": text, "web/review/SKILL.md": text})
    servers = {"a": lesson.start_puppy(), "b": MCPServer("Review Puppy", extensions=[twice])}
    rows = []
    for label, server in servers.items():
        async with lesson.connect(server, Wire()) as client:
            for skill in (await client.extension(SkillsClientExtension).list_skills()).skills:
                rows.append(
                    {
                        "label for the server, and the URI": (label, skill.uri),
                        "by itself": skill.uri,
                        "`serverInfo`": (client.server_info.name, skill.uri),
                        "and the name": (label, skill.name),
                    }
                )
    return only({key: len({row[key] for row in rows}) == len(rows) for key in rows[0]})


@proof
async def test_skill_unlisted_file(lesson):
    old = await review_entry(lesson, lesson.start_puppy())
    grown = lesson.start_puppy(REFERENCES | {"new.md": "Hello."})
    async with lesson.connect(grown, wire := Wire()) as client:
        before = list(wire.methods)
        with pytest.raises(SkillVerificationError):
            await client.extension(SkillsClientExtension).read_file(old, "new.md")
        assert wire.methods == before
        assert (await client.read_resource("skill://review/new.md")).contents[0].text == "Hello."
    return "sends no request"
