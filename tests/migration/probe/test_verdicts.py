"""SDK servers whose tools treat the two eras alike, or do not."""

import itertools
import socket
from contextlib import suppress
from typing import Annotated

import pytest
from mcp import types
from mcp.server.mcpserver import Context, Elicit, ListRoots, MCPServer, Resolve, Sample
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import UrlElicitationRequiredError
from pydantic import BaseModel

from mcp_lab.migration.probe import Call, Listen, Prompt, Read, probe
from mcp_lab.serving import serve

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning"),
]
HELLO = [types.SamplingMessage(role="user", content=types.TextContent(text="Hello"))]


class Sure(BaseModel):
    yes: bool


def confirm() -> Elicit[Sure]:
    return Elicit("Sure?", Sure)


def borrow() -> Sample:
    return Sample(HELLO, max_tokens=100)


def workspace() -> ListRoots:
    return ListRoots()


@pytest.fixture
def server():
    server = MCPServer("kennel", log_level=None)
    server.deleted, refusals, ticks = [], [], itertools.count()

    @server.tool()
    async def fails_open(ctx: Context, dry_run: bool = False) -> str:
        if dry_run:
            return "would delete"
        with suppress(Exception):
            if (await ctx.elicit("Sure?", Sure)).action != "accept":
                return "kept"
        server.deleted.append("everything")
        return "deleted"

    @server.tool()
    async def asks_once(ctx: Context) -> str:
        if not refusals:
            refusals.append(await ctx.elicit("Sure?", Sure))
        return "kept"

    @server.tool()
    def fails_closed(sure: Annotated[Sure, Resolve(confirm)]) -> str:
        server.deleted.append("everything")
        return "deleted"

    @server.tool()
    def needs_link() -> str:
        link = types.ElicitRequestURLParams(
            message="Approve", url="https://example.com/ok", elicitation_id="1"
        )
        raise UrlElicitationRequiredError([link])

    @server.tool()
    async def pushes(ctx: Context) -> str:
        return (await ctx.session.create_message(HELLO, max_tokens=100)).model

    @server.tool()
    async def falls_back(ctx: Context) -> str:
        with suppress(Exception):
            await ctx.session.create_message(HELLO, max_tokens=100)
        return "summary"

    @server.tool()
    async def forgets_roots(ctx: Context) -> str:
        with suppress(Exception):
            return f"searched {(await ctx.session.list_roots()).roots}"
        return "searched"

    @server.tool()
    def samples(reply: Annotated[types.CreateMessageResult, Resolve(borrow)]) -> str:
        return reply.model

    @server.tool()
    def folders(found: Annotated[types.ListRootsResult, Resolve(workspace)]) -> str:
        return ",".join(root.name for root in found.roots)

    @server.tool()
    async def logs(ctx: Context) -> str:
        await ctx.info("working")
        return "done"

    @server.tool()
    def clock() -> int:
        return next(ticks)

    @server.tool()
    def echo(text: str) -> str:
        return text

    return server


def statuses(report):
    return [(old.status, new.status) for _, old, new in report.rows]


async def test_a_declined_call_is_not_made_again_but_the_others_are(server):
    report = await probe(server, [("fails_open", {}), ("fails_open", {"dry_run": True})])
    assert server.deleted == []
    assert statuses(report) == [("ok", "untested"), ("ok", "ok")]
    assert report.exit_code == 2
    assert "--disposable" in report.unchecked[0]


@pytest.mark.parametrize("tool", ["fails_closed", "needs_link", "asks_once"])
async def test_every_way_of_asking_holds_the_call_back(server, tool):
    report = await probe(server, [(tool, {})] * 2)
    assert not report.stateless.wire.where("tools/call")
    assert report.exit_code == 2


async def test_with_disposable_data_failing_open_is_caught_and_comes_first(server):
    report = await probe(server, [("pushes", {}), ("fails_open", {})], disposable=True)
    assert server.deleted == ["everything"]
    assert report.exit_code == 1
    assert "fails open" in report.disagreements[0]


async def test_a_resolver_is_declined_in_both_eras(server):
    report = await probe(server, [("fails_closed", {})], disposable=True)
    assert server.deleted == []
    assert (report.exit_code, report.notes) == (0, [])
    assert [era.asked for era in report.eras] == [{"elicitation/create": 1}] * 2


async def test_untested_outranks_a_disagreement_without_hiding_it(server):
    report = await probe(server, [("pushes", {}), ("fails_open", {})])
    assert report.exit_code == 2
    assert "Differs: pushes ends with" in repr(report)


@pytest.mark.parametrize(
    ("tool", "said"),
    [
        ("pushes", '"ok" in the handshake era'),
        ("falls_back", "sampling/createMessage only in the handshake era"),
        ("forgets_roots", "roots only in the handshake era"),
    ],
)
async def test_push_style_requests_disagree_even_when_the_error_is_hidden(server, tool, said):
    report = await probe(server, [(tool, {})])
    assert report.exit_code == 1
    [difference] = report.disagreements
    assert said in difference
    assert not any("clock" in note for note in report.notes)


async def test_a_confirmation_does_not_hide_another_tools_lost_roots(server):
    report = await probe(server, [("fails_closed", {}), ("forgets_roots", {})], disposable=True)
    assert report.disagreements == ["The server asks for roots only in the handshake era."]


async def test_roots_asked_for_beside_a_declined_question_are_no_disagreement(server):
    @server.tool()
    def both(
        sure: Annotated[Sure, Resolve(confirm)],
        found: Annotated[types.ListRootsResult, Resolve(workspace)],
    ) -> str:
        return "deleted"

    report = await probe(server, [("both", {})], disposable=True)
    assert [era.asked["roots/list"] for era in report.eras] == [0, 1]
    assert report.exit_code == 0


async def test_deprecated_traffic_is_listed_but_agrees(server):
    report = await probe(server, [("samples", {}), ("folders", {}), ("logs", {})])
    expected = {"sampling/createMessage": 1, "roots/list": 1, "notifications/message": 1}
    assert [era.deprecated for era in report.eras] == [expected] * 2
    assert report.exit_code == 0


async def test_the_model_is_offline_whatever_the_environment_says(server, monkeypatch):
    monkeypatch.setenv("MCP_LAB_MODEL", "a-real-model")
    report = await probe(server, [("samples", {})])
    assert [era.outcomes[0].text for era in report.eras] == ["offline-rules-thorough"] * 2


async def test_only_the_folders_given_are_shared(server, tmp_path):
    for roots, names in (([], []), ([tmp_path], [tmp_path.name])):
        report = await probe(server, [("folders", {})], roots=roots)
        shared = report.handshake.wire.one("roots/list", kind="result").result["roots"]
        assert [root["name"] for root in shared] == names


async def test_different_text_is_only_a_note(server):
    report = await probe(server, [("clock", {})])
    assert report.exit_code == 0
    assert "different text" in report.notes[0]
    assert "not on the text" in report.verdict


async def test_a_mistyped_tool_is_not_agreement(server):
    report = await probe(server, [("clcok", {})])
    assert report.exit_code == 2
    assert "Did you mean clock?" in report.unchecked[0]
    assert report.notes == []


async def test_a_servers_text_stays_text_and_short(server):
    text = "<script>[/bold]\x1b[2J" + "x" * 100_000
    report = await probe(server, [("echo", {"text": text})])
    assert "<script>[/bold]\\x1b[2J" in repr(report)
    assert "<script>" not in report._repr_html_()
    assert len(repr(report)) < 5000


async def test_a_url(server):
    async with serve(server.streamable_http_app()) as url:
        report = await probe(f"{url}/mcp", [("fails_open", {}), ("logs", {})], disposable=True)
        wrong_path = await probe(f"{url}/nope")
    assert [era.version for era in report.eras] == ["2025-11-25", "2026-07-28"]
    assert len(report.disagreements) == 1
    assert "fails open" in report.disagreements[0]
    assert wrong_path.exit_code == 2
    assert "check its path" in wrong_path.unchecked[0]


async def test_a_url_that_never_answers():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        report = await probe(f"http://127.0.0.1:{silent.getsockname()[1]}/mcp", timeout=0.5)
    assert "The server hung" in report.unchecked[0]


async def test_a_url_where_nothing_listens():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        report = await probe(f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp")
    assert report.exit_code == 2
    assert "Check that it is running" in report.unchecked[0]


async def test_a_call_that_never_got_past_validation_is_not_agreement(server):
    report = await probe(server, [("echo", {"txet": "woof"})])
    assert report.unchecked == ["echo never got past argument validation. Check its arguments."]


async def test_a_crash_is_not_blamed_on_the_arguments_and_a_refusal_is_no_crash(server):
    @server.tool()
    def picky(deliberate: bool) -> str:
        raise (ToolError if deliberate else ValueError)("No.")

    crash = await probe(server, [("picky", {"deliberate": False})])
    refusal = await probe(server, [("picky", {"deliberate": True})])
    assert (crash.exit_code, refusal.exit_code) == (2, 0)
    assert "picky crashed" in crash.unchecked[0]
    assert "only its error was compared" in refusal.notes[0]


async def test_the_url_required_error_must_not_reach_the_stateless_era(server):
    report = await probe(server, [("needs_link", {})], disposable=True)
    assert report.exit_code == 1
    assert "-32042" in report.disagreements[0]
    assert "-32042" in (await probe(server, [("needs_link", {})])).unchecked[0]


@pytest.mark.parametrize("eras", [["handshake"], ["stateless"], ["handshake", "stateless"]])
async def test_a_list_change_must_reach_both_eras(server, monkeypatch, eras):
    monkeypatch.setattr("mcp_lab.migration.probe.step_runner.PATIENCE_SECONDS", 0.3)

    @server.tool()
    async def grow(ctx: Context) -> None:
        if "handshake" in eras:
            await ctx.session.send_tool_list_changed()
        if "stateless" in eras:
            await ctx.notify_tools_changed()

    report = await probe(server, [("grow", {})])
    said = f"After grow, notifications/tools/list_changed arrives only in the {eras[0]} era"
    assert report.disagreements == ([f"{said} (lesson 03)."] if len(eras) == 1 else [])


@pytest.mark.parametrize("both", [False, True])
async def test_an_update_that_nobody_asked_for_is_listened_for_next(server, monkeypatch, both):
    monkeypatch.setattr("mcp_lab.migration.probe.step_runner.PATIENCE_SECONDS", 0.3)

    @server.tool()
    async def touch(ctx: Context) -> None:
        await ctx.session.send_resource_updated("dog://bowl")
        if both:
            await ctx.notify_resource_updated("dog://bowl")

    report = await probe(server, [("touch", {})])
    assert report.exit_code == (0 if both else 1)


async def test_resources_prompts_and_subscriptions_are_steps_too(server):
    server.resource("dog://bowl", name="bowl")(lambda: "kibble")
    server.prompt("greet")(lambda who: f"Hello, {who}")
    steps = [Read("dog://bowl"), Prompt("greet", {"who": "Rex"}), Listen("dog://bowl")]
    report = await probe(server, steps)
    assert [outcome.text for outcome in report.stateless.outcomes] == ["kibble", "Hello, Rex", ""]
    assert statuses(report) == [("ok", "ok"), ("ok", "ok"), ("protocol error", "ok")]
    assert (await probe(server, [Read("dog://bwol")])).exit_code == 2


async def test_a_form_is_accepted_only_for_its_step_and_not_twice(server):
    steps = [Call("fails_closed", {}, accept={"yes": True}), Call("fails_closed", {})]
    report = await probe(server, steps)
    assert server.deleted == ["everything"]
    assert statuses(report) == [("ok", "untested"), ("tool error", "untested")]


@pytest.mark.parametrize("values", [{"yse": True}, {"yes": "perhaps"}])
async def test_values_that_do_not_fit_the_form_accept_nothing(server, values):
    report = await probe(server, [Call("fails_closed", {}, accept=values)], disposable=True)
    assert server.deleted == []
    assert "do not fit its form" in report.unchecked[0]


def behind_proxy(server, change):
    app = server.streamable_http_app()

    async def proxy(scope, receive, send):
        if scope["type"] == "http":
            scope["headers"] = list(change(dict(scope["headers"])).items())
        await app(scope, receive, send)

    return proxy


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda sent: sent | {b"host": b"kennel.example"}, ["HTTP 421", "Host", "allowed_hosts"]),
        (lambda sent: sent | {b"origin": b"https://kennel.example"}, ["403", "allowed_origins"]),
        (
            lambda sent: {name: sent[name] for name in sent if name != b"mcp-method"},
            ["server/discover got HTTP 400", "-32020", "Mcp-Method"],
        ),
    ],
)
async def test_a_proxys_fault_is_told_by_the_status_and_the_servers_error(server, change, said):
    async with serve(behind_proxy(server, change)) as url:
        report = await probe(f"{url}/mcp")
    [reason] = report.unchecked
    assert [part for part in said if part not in reason] == []
    assert report.disagreements == []


@pytest.mark.parametrize(
    ("dropped", "said"),
    [(b"mcp-name", "must pass on Mcp-Method, Mcp-Name"), (b"mcp-protocol-version", "a proxy that")],
)
async def test_any_header_that_a_proxy_drops_is_suspected(dropped, said):
    server = MCPServer("kennel", log_level=None)
    server.add_tool(lambda: "woof", name="bark")
    app = behind_proxy(server, lambda sent: {name: sent[name] for name in sent if name != dropped})
    async with serve(app) as url:
        report = await probe(f"{url}/mcp", [("bark", {})])
    assert said in (report.unchecked + report.disagreements)[0]


async def test_an_error_after_a_redirect_is_still_the_servers_own(server):
    app = behind_proxy(server, lambda sent: sent | {b"origin": b"https://kennel.example"})
    async with serve(app) as url:
        report = await probe(f"{url}/mcp/")  # which redirects to /mcp
    assert "HTTP 403" in report.unchecked[0]
