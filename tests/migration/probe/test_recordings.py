"""Saving a server, and comparing another with it."""

import json
import sys

import pytest
from mcp import StdioServerParameters
from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel

from mcp_lab.migration.probe import Call, Listen, Prompt, Read, probe
from mcp_lab.serving import serve

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning"),
]
STEPS = [Call("feed", {"grams": 5}), Read("dog://bowl"), Prompt("greet", {"who": "Rex"})]


def kennel(instructions="Be kind.", fed="Fed.", bowl="full", hello="Hi", kind=int, **more):
    server = MCPServer("kennel", instructions=instructions, log_level=None, **more)

    @server.tool(structured_output=False)
    def feed(grams: kind):
        return fed

    server.resource("dog://bowl", name="bowl")(lambda: bowl)
    server.prompt("greet")(lambda who: f"{hello}, {who}")
    return server


@pytest.fixture
def file(tmp_path):
    return tmp_path / "before.json"


async def compared(file, old, new, steps=STEPS, **options):
    assert (await probe(old, steps, save=file, wait=0)).exit_code == 0
    return await probe(new, against=file, wait=0, **options)


async def test_the_same_server_under_a_new_version_number_is_the_same(file):
    report = await compared(file, kennel(version="1"), kennel(version="2"))
    assert (report.exit_code, report.notes) == (0, [])
    assert "both eras" in report.verdict


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"instructions": None}, 'instructions was "Be kind.", and is now absent'),
        ({"title": "Be kind."}, "serverInfo.title was absent"),
        ({"kind": float}, 'tools.feed.inputSchema.properties.grams.type was "integer"'),
        ({"fed": "Fed!"}, 'Step 1, feed: content[0].text was "Fed.", and is now "Fed!"'),
        ({"bowl": "empty"}, "Step 2, read dog://bowl: contents[0].text"),
        ({"hello": "Yo"}, "Step 3, prompt greet: messages[0].content.text"),
    ],
)
async def test_each_change_is_one_difference(file, change, said):
    report = await compared(file, kennel(), kennel(**change))
    [difference] = report.disagreements
    assert said in difference
    assert difference.endswith("(both eras)")
    assert report.exit_code == 1


@pytest.mark.parametrize(
    ("old", "new", "ignore", "code"),
    [
        ("Fed at 09:00", "Fed at 10:30", [r"\d\d:\d\d"], 0),
        ("Fed at 09:00", "Bit at 10:30", [r"\d\d:\d\d"], 1),
        ({"took": 1.5, "n": 1}, {"took": 2, "n": 1}, [r'"took": [\d.]+'], 0),
        ({"took": 1.5, "n": 1}, {"took": 2, "n": 2}, [r'"took": [\d.]+'], 1),
        ('{\n  "n": 1\n}', '{"n":1}', [], 0),
        ({"n": 1}, {"n": True}, [], 1),
        ({"title": "N"}, {}, [], 1),
    ],
)
async def test_what_may_vary(file, old, new, ignore, code):
    report = await compared(file, kennel(fed=old), kennel(fed=new), ignore=ignore)
    assert report.exit_code == code


async def test_a_difference_deep_in_a_long_text_is_shown(file):
    report = await compared(file, kennel(fed="x" * 9000 + "cat"), kennel(fed="x" * 9000 + "dog"))
    assert "xcat" in repr(report)
    assert "xdog" in repr(report)


async def test_with_no_step_it_says_so(file):
    report = await compared(file, kennel(), kennel(fed="other"), steps=[])
    assert "only the listings were compared" in report.verdict


class Sure(BaseModel):
    yes: bool


def shredder(deleted, asks):
    server = MCPServer("shredder", log_level=None)

    @server.tool()
    async def shred(ctx: Context) -> str:
        if asks and (await ctx.elicit("Sure?", Sure)).action != "accept":
            return "done"
        deleted.append("all")
        return "done"

    return server


@pytest.mark.parametrize("accept", [None, {"yes": True}])
async def test_a_replayed_step_that_asked_runs_only_on_disposable_data(file, accept):
    deleted, steps = [], [Call("shred", accept=accept)]
    report = await compared(file, shredder([], asks=True), shredder(deleted, asks=False), steps)
    assert (report.exit_code, deleted) == (2, [])
    assert "--disposable" in report.unchecked[0]
    report = await probe(shredder(deleted, asks=False), against=file, disposable=True)
    assert report.exit_code == 1
    assert "no longer asks for confirmation" in report.disagreements[0]


async def test_a_replayed_step_that_has_begun_to_ask_is_not_repeated(file):
    report = await compared(file, shredder([], False), shredder([], True), [Call("shred")])
    assert report.stateless.outcomes[0].status == "untested"
    assert "elicitation/create was absent" in report.disagreements[0]


@pytest.mark.parametrize("quirk", ["handshake-only", "exit-on-discover"])
async def test_a_server_of_one_era_is_compared_with_both(file, bare, quirk):
    report = await compared(file, bare(quirk), bare(), [("work", {})])
    assert list(json.loads(file.read_bytes())["eras"]) == ["handshake"]
    assert report.exit_code == 0
    assert report.stateless.outcomes[0].status == "ok"


async def test_an_era_that_is_lost_is_a_difference(file, bare):
    report = await compared(file, bare(), bare("handshake-only"), [])
    assert report.disagreements == ["The server no longer speaks this era. (stateless era)"]


async def test_a_recording_survives_a_failed_save_and_one_after_the_upgrade(file, bare):
    await probe(bare("handshake-only"), save=file)
    before = file.read_bytes()
    assert (await probe(bare("list-fails"), save=file)).exit_code == 2
    with pytest.raises(ValueError, match="left alone"):
        await probe(bare(), save=file)
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("print('my server')", "not JSON"),
        ("[]", "not a recording"),
        ('{"mcp_lab_probe_format": 3}', "has format 3"),
        ('{"mcp_lab_probe_format": 1, "steps": [], "ignore": [], "eras": {}}', "damaged"),
    ],
)
@pytest.mark.parametrize("option", ["save", "against"])
async def test_another_file_is_neither_read_nor_replaced(file, content, said, option):
    file.write_text(content, encoding="utf-8")
    with pytest.raises(ValueError, match=said):
        await probe(kennel(), **{option: file})
    assert file.read_text(encoding="utf-8") == content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_recording_that_an_editor_saved_again(file, encoding):
    await probe(kennel(), save=file)
    file.write_text(file.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert (await probe(kennel(), against=file)).exit_code == 0


async def test_a_header_is_sent_but_neither_shown_nor_saved(file):
    server, seen = kennel(), []

    @server.tool()
    def whoami(ctx: Context) -> str:
        seen.append(ctx.request_context.request.headers["authorization"])
        return f"You are {seen[-1].split()[1]}"

    async with serve(server.streamable_http_app()) as url:
        first = {"headers": {"Authorization": "Bearer first-key"}, "save": file}
        saved = await probe(f"{url}/mcp", [("whoami", {})], **first)
        again = await probe(f"{url}/mcp", headers={"Authorization": "Bearer other"}, against=file)
    assert seen == ["Bearer first-key"] * 2 + ["Bearer other"] * 2
    assert "first-key" not in file.read_text(encoding="utf-8") + repr(saved) + saved._repr_html_()
    assert again.exit_code == 0


async def test_a_key_in_the_environment_is_not_saved(file, bare):
    command = bare().model_copy(
        update={"env": {"GREETING": "hi k-12345678", "A_KEY": "k-12345678"}}
    )
    await probe(command, [("work", {})], save=file)
    assert "hi <secret>" in file.read_text(encoding="utf-8")


async def test_a_password_in_a_step_is_not_saved_and_must_be_named_again(file):
    server, steps = kennel(), [("login", {"password": "correct horse"})]
    server.add_tool(lambda password: f"{password} is {len(password)} long", name="login")
    await probe(server, steps, save=file)
    assert "horse" not in file.read_text(encoding="utf-8")
    with pytest.raises(ValueError, match="Name all the steps again"):
        await probe(server, against=file)
    with pytest.raises(ValueError, match="not the recording's"):
        await probe(server, [("feed", {})], against=file)
    assert (await probe(server, steps, against=file)).exit_code == 0


async def test_listening_and_hearing_nothing_is_said(file):
    report = await compared(file, kennel(), kennel(), [Listen("dog://bowl"), *STEPS])
    assert report.notes[-1].startswith("No change was announced while the probe listened")


async def test_a_credential_in_an_answer_is_said_not_to_be_compared(file):
    report = await compared(file, kennel(fed='{"token": "one"}'), kennel(fed='{"token": "two"}'))
    assert report.notes == ["Step 1, feed: its answer holds a credential, which was not compared."]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (Call("feed", {"grams": "lots"}), "Step 1, feed: it never got past argument validation"),
        (Call("fede"), "named no tool"),
        (Read("dog://lead"), "it failed"),
    ],
)
async def test_a_step_that_did_no_work_is_named_when_saved_and_when_compared(file, step, said):
    file.touch()  # as mktemp leaves it
    for option in ("save", "against"):
        [note] = (await probe(kennel(), [step], wait=0, **{option: file})).notes
        assert said in note and "only its error" in note


@pytest.mark.parametrize(("version", "differences"), [("2025-03-26", 0), ("2025-06-18", 2)])
async def test_structured_output_is_no_difference_to_a_revision_without_it(
    file, version, differences
):
    def server(structured):
        def count() -> int:
            return 3

        made = MCPServer("kennel", log_level=None)
        made.add_tool(count, structured_output=structured)
        return made

    await probe(server(False), [Call("count")], save=file, wait=0)
    saved = json.loads(file.read_bytes())
    saved["eras"] = {"handshake": saved["eras"]["handshake"] | {"version": version}}
    del saved["eras"]["handshake"]["listing"]["tools"]["count"]["description"]  # it was empty
    file.write_text(json.dumps(saved), encoding="utf-8")
    assert len((await probe(server(True), against=file, wait=0)).disagreements) == differences


THREADS = """
import sqlite3
from mcp.server import MCPServer

server, db = MCPServer("notes"), sqlite3.connect(":memory:")
server.add_tool(lambda: db.execute("select 1").fetchone()[0], name="count")
server.run()
"""


@pytest.mark.slow
async def test_a_crashed_tool_shows_its_own_traceback():
    command = StdioServerParameters(command=sys.executable, args=["-c", THREADS])
    report = await probe(command, [("count", {})], timeout=120)
    assert report.exit_code == 2
    assert "sqlite3.ProgrammingError" in repr(report)
