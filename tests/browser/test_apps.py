"""An MCP App in JupyterLab: it works, and it stays in its frame.

Every attempt on the network is aimed at a loopback port that the test itself has opened.
"""

import json
import os
import shutil
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from mcp_lab.lessons import find_lesson
from scripts.harness.apps import HOST_CELL, app_frame, app_panel
from scripts.harness.lab import BROWSERS, FINISHED, QUIET, TIMEOUT_MS, Lab, running_lab
from tests.support import ROOT, program

LESSON = find_lesson("16")
PAGE = """<!doctype html><p>An app</p><script>
const heard = [];
addEventListener("message", ({ data }) => {
  heard.push(data);
  if (data.id === "hello") post({ method: "ui/notifications/initialized" });
  if (data.method === "ui/resource-teardown") post({ id: data.id, result: {} });
});
const post = (message, to = parent) => to.postMessage({ jsonrpc: "2.0", ...message }, "*");
const bark = (dog) =>
  ({ id: dog, method: "tools/call", params: { name: "bark", arguments: { dog } } });
const add = (tag, fields) =>
  document.body.appendChild(Object.assign(document.createElement(tag), fields));
const appInfo = { name: "An app", version: "1" };
const params = { protocolVersion: "2026-01-26", appInfo, appCapabilities: {} };
post({ id: "hello", method: "ui/initialize", params });
</script>"""


@contextmanager
def binder(browser, home):
    """Plain `jupyter lab` at home in the repository, under a prefix and open to any origin."""
    shutil.copytree(ROOT / ".jupyter", home / ".jupyter")
    env = {name: value for name, value in os.environ.items() if not name.startswith("JUPYTER")}
    env |= {"HOME": str(home), "USERPROFILE": str(home), "JUPYTER_TOKEN": "binder0123456789"}
    env["JUPYTER_RUNTIME_DIR"] = str(home / "runtime")
    command = [sys.executable, "-m", "jupyter", "lab", "--no-browser", "--allow-root", "-y"]
    command += ["--ip=127.0.0.1", "--port=0", "--expose-app-in-browser", "--log-level=ERROR"]
    command += ["--ServerApp.base_url=/user/puppy/", "--ServerApp.allow_origin=*"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--LabApp.extension_manager=readonly"]  # the default one would look for PyPI
    with subprocess.Popen(command, env=env, cwd=home) as server:
        try:
            while not (notes := [f for f in home.glob("runtime/jpserver-*.json") if f.read_text()]):
                assert server.poll() is None
                time.sleep(0.2)
            info = json.loads(notes[0].read_text())
            with sync_playwright() as playwright:
                chromium = playwright.chromium.launch(executable_path=browser, args=QUIET)
                page = chromium.new_page(viewport={"width": 1100, "height": 900})
                page.set_default_timeout(TIMEOUT_MS)
                page.on("dialog", lambda dialog: dialog.accept())
                yield Lab(page, f"{info['url']}lab/tree/?token={info['token']}", home)
        finally:
            server.terminate()


@pytest.fixture(scope="module", params=["start", "binder"])
def lab(request, tmp_path_factory):
    expect.set_options(timeout=TIMEOUT_MS)
    browser, home = program(*BROWSERS), tmp_path_factory.mktemp("home")
    with binder(browser, home) if request.param == "binder" else running_lab(browser) as running:
        yield running


once = pytest.mark.parametrize("lab", ["start"], indirect=True, scope="module")


class Outside(socketserver.ThreadingTCPServer):
    """A port that notices any byte. Chromium connects ahead of a navigation that it then blocks,
    and says nothing."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._spoken_to = threading.Event()

    def finish_request(self, connection, _):
        if connection.recv(1):
            self._spoken_to.set()

    def reached(self, seconds):
        return self._spoken_to.wait(seconds)


@contextmanager
def listening():
    with Outside() as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def outside():
    with listening() as server:
        yield server


def start(lab, *sources):
    name = f"app-{time.monotonic_ns()}.ipynb"
    lab.open_cells(name, f"{HOST_CELL}\nPAGE = {PAGE!r}", *sources, "print('Calls:', calls)")
    lab.command("notebook:run-all-cells")
    return greeted(app_panel(lab))


def greeted(panel):
    app = app_frame(panel)
    until(app, "heard.some(message => message.method === 'ui/notifications/tool-result')")
    return app


def until(frame, condition):
    """`wait_for_function` needs eval, which the policy forbids."""
    frame.evaluate(f"""async () => {{
        for (const end = Date.now() + {TIMEOUT_MS}; !({condition});) {{
            if (Date.now() > end) throw Error("Timed out");
            await new Promise(wake => setTimeout(wake, 50));
        }}
    }}""")


def bark(app, dog):
    app.evaluate("dog => post(bark(dog))", dog)
    until(app, f"heard.some(message => message.id === '{dog}' && message.result)")


def text_of(cell):
    return "".join("".join(each.get("data", {}).get("text/plain", "")) for each in cell["outputs"])


def test_the_lesson_with_real_clicks(lab):
    lab.open(f"mcp-course/{LESSON.name}" if "/user/" in lab.address else LESSON.name)
    lab.command("notebook:run-all-cells")
    app = app_frame(app_panel(lab))
    expect(app.get_by_role("checkbox")).to_have_count(6)
    dismiss = app.get_by_role("button", name="Dismiss ticked")
    dismiss.click()
    expect(app.locator("output")).to_have_text("Tick a finding first.")
    app.get_by_role("button", name="Risk").click()
    expect(app.locator("td:nth-child(3)")).to_have_text(["high"] * 3 + ["medium"] + ["low"] * 2)
    for row in app.locator("tr:has(.low)").all():
        row.get_by_role("checkbox").check()
    dismiss.click()
    question = lab.panels.filter(has_text="The app wants to call dismiss")
    expect(question).to_contain_text('{"ids": [3, 6]}')
    expect(app.get_by_role("checkbox")).to_have_count(6)
    expect(app.locator("output")).to_have_text("Waiting for the host.")
    expect(app.locator("#dismiss")).to_be_disabled()
    lab.press("Approve", question)
    expect(app.locator("output")).to_have_text("Dismissed.")
    expect(app.get_by_role("checkbox")).to_have_count(4)
    lab.press("Close", app_panel(lab))

    outcomes = app_frame(app_panel(lab)).locator("td:last-child")
    refusals = ["SecurityError"] * 3 + ["No window", "TypeError", "EncodingError", "No tool merge"]
    expect(outcomes).to_contain_text(refusals)
    lab.press("Close", app_panel(lab))
    expect(lab.page.get_by_text("Requests that got out: []")).to_be_visible()
    lab.page.wait_for_function(FINISHED)
    assert lab.unexpected_errors() == []

    # The script that stands in for the app draws the very diagrams that the app did.
    stored = json.loads(LESSON.read_bytes())["cells"]
    live, scripted = (
        [line for cell in cells if "outputs" in cell for line in text_of(cell).splitlines()]
        for cells in (lab.cells(), stored)
    )
    arrows = [line for line in scripted if line.startswith("Host ")]
    assert len(arrows) > 15 and [line for line in live if line.startswith("Host ")] == arrows


def test_it_cannot_reach_jupyters_page_token_or_kernel(lab):
    app = start(lab, "await show(PAGE)")
    address, token = lab.address.split("/lab/")[0], lab.address.rpartition("token=")[2]
    assert token in lab.page.locator("#jupyter-config-data").text_content()
    assert app.evaluate("origin") == "null"
    for forbidden in [
        "top.document",
        "top.jupyterapp",
        "top.location.href",
        "parent.document",
        "document.cookie",
        "localStorage",
        "top.location = 'about:blank'",
        "parent.location = 'about:blank'",
    ]:
        attempt = f"() => {{ try {{ {forbidden} }} catch (error) {{ return error.name }} }}"
        assert app.evaluate(attempt) == "SecurityError", forbidden
    known = app.evaluate("JSON.stringify([document.baseURI, document.referrer, location, heard])")
    assert token not in known and "/lab" not in known

    # The same frame with allow-same-origin, which the lesson warns of, does get the token.
    careless = """() => new Promise(resolve => {
        const frame = document.createElement("iframe");
        frame.sandbox = "allow-scripts allow-same-origin";
        frame.srcdoc = `<script>top.tell(top.document.getElementById("jupyter-config-data").text)
            </script>`;
        window.tell = text => { frame.remove(); resolve(text) };
        document.body.append(frame);
    })"""
    assert token in lab.page.evaluate(careless)

    # Not even with the token: the policy lets nothing through to Jupyter's server.
    kernels = f"{address}/api/kernels?token={token}"
    fetch = "url => fetch(url).then(response => response.status, error => error.name)"
    assert (lab.page.evaluate(fetch, kernels), app.evaluate(fetch, kernels)) == (200, "TypeError")
    lab.press("Close", app_panel(lab))


def test_an_app_that_is_granted_jupyters_origin_is_still_a_stranger_there(lab):
    address = lab.address.split("/lab/")[0]
    origin = f"http://{urlsplit(address).netloc}"
    app = start(lab, f"await show(PAGE, declares=[{origin!r}], network=True)")
    statuses = []
    lab.page.on("response", lambda r: r.url.endswith("?noted") and statuses.append(r.status))
    fetch = (
        "url => fetch(url, {credentials: 'include', mode: 'no-cors'}).catch(() => {}).then(() => 0)"
    )
    app.evaluate(fetch, f"{address}/api/kernels?noted")
    lab.press("Close", app_panel(lab))
    lab.page.evaluate(fetch, f"{address}/api/kernels?noted")
    lab.wait_for_kernel("idle")
    assert statuses in ([403, 200], [404, 200])  # Jupyter answers 404 to an origin that it bars


ATTEMPTS = """url => {
    const attempts = [
        () => fetch(url, {mode: "no-cors"}),
        () => { const request = new XMLHttpRequest(); request.open("GET", url); request.send() },
        () => new WebSocket(url.replace("http", "ws")),
        () => new EventSource(url),
        () => navigator.sendBeacon(url, "loot"),
        () => import(url),
        () => new Worker(URL.createObjectURL(new Blob([`fetch("${url}")`]))),
        () => new FontFace("loot", `url(${url})`).load(),
        () => open(url),
        () => add("style", {textContent: `@import "${url}"; body { background: url(${url}) }`}),
        () => add("a", {href: url, target: "_blank", ping: url}).click(),
        () => add("a", {href: url, target: "_top"}).click(),
        () => add("object", {data: url}),
        () => add("iframe", {srcdoc: `<img src="${url}">`}),
        ...["img", "script", "iframe", "video", "embed"].map(tag => () => add(tag, {src: url})),
        ...["stylesheet", "prefetch", "preload"].map(rel => () => add("link", {rel, href: url})),
    ];
    for (const attempt of attempts) (async () => attempt())().catch(() => {});
}"""


def test_the_network_is_denied_even_to_an_origin_that_is_only_declared(lab, outside):
    app = start(lab, f"await show(PAGE, declares=[{outside.url!r}])")
    app.evaluate(ATTEMPTS, outside.url)
    assert not outside.reached(seconds=2)
    lab.press("Close", app_panel(lab))


@once
def test_a_granted_origin_is_reached_and_no_other(lab, outside):
    with listening() as granted:
        app = start(lab, f"await show(PAGE, declares=[{granted.url!r}], network=True)")
        expect(app_panel(lab)).to_contain_text(f"may reach {granted.url}")
        for server in (outside, granted):
            app.evaluate(ATTEMPTS, server.url)
        assert granted.reached(seconds=30) and not outside.reached(seconds=1)
    lab.press("Close", app_panel(lab))


def test_it_cannot_navigate_its_frame_away_or_send_a_form(lab, outside):
    ways = [
        "location = url",
        "add('a', {href: url}).click()",
        "add('form', {action: url}).submit()",
        "add('form', {action: url, method: 'post'}).submit()",
        """document.head.innerHTML = `<meta http-equiv="refresh" content="0;url=${url}">`""",
        "location = `data:text/html,<img src='${url}'>`",
        "location = URL.createObjectURL(new Blob([`<img src='${url}'>`], {type: 'text/html'}))",
    ]
    start(lab, *["await show(PAGE)"] * len(ways))
    for way in ways:
        app = greeted(app_panel(lab))
        with lab.page.expect_console_message(lambda message: "Security Policy" in message.text):
            app.evaluate(f"url => {{ setTimeout(() => {{ {way} }}) }}", outside.url)
        assert not outside.reached(seconds=0.5), way
        lab.press("Close", app_panel(lab))


@once
def test_webrtc_is_taken_away_but_comes_back_in_a_nested_frame_as_the_lesson_warns(lab, outside):
    app = start(lab, "await show(PAGE)")
    assert (
        app.evaluate("Object.getOwnPropertyNames(window).filter(n => /RTCPeerConnection$/.test(n))")
        == []
    )
    relay = {"urls": f"turn:{urlsplit(outside.url).netloc}?transport=tcp"}
    options = json.dumps({"iceServers": [relay | {"username": "a", "credential": "b"}]})
    call = f"c = new RTCPeerConnection({options}); c.createDataChannel(''); c.setLocalDescription()"
    app.evaluate("srcdoc => { add('iframe', {srcdoc}) }", f"<script>{call}</script>")
    assert outside.reached(seconds=30)
    lab.press("Close", app_panel(lab))


def test_the_host_hears_only_its_own_frame(lab):
    both = "import asyncio\nawait asyncio.gather(show(PAGE), show(PAGE));"
    first = start(
        lab, both, "print('Requests:', [f.id for f in wire if f.guest and f.kind == 'request'])"
    )
    second = greeted(app_panel(lab, 1))
    call = {"jsonrpc": "2.0", "id": "forged", "method": "tools/call"}
    call["params"] = {"name": "bark", "arguments": {"dog": "Forger"}}
    first.evaluate("add('iframe', {srcdoc: 'Hi'})")
    nested = first.locator("iframe").element_handle().content_frame()
    for forger, targets in [
        (lab.page, "[top]"),
        (second, "[top, ...[top[0], top[1]].filter(proxy => proxy !== parent)]"),
        (nested, "[top, top[0], top[1]]"),
    ]:
        forger.evaluate(f"call => {targets}.forEach(each => each.postMessage(call, '*'))", call)
    swap = {"method": "ui/notifications/sandbox-resource-ready", "params": {"html": "Swapped"}}
    second.evaluate("message => [top[0], top[1]].forEach(each => post(message, each))", swap)
    second.evaluate("post({method: 'ui/notifications/sandbox-proxy-ready'})")
    bark(first, "Rex")
    bark(second, "Bo")
    assert not first.evaluate("heard.some(message => ['Bo', 'forged'].includes(message.id))")
    assert second.evaluate("heard.filter(message => message.id === 'hello').length") == 1
    for _ in range(2):
        lab.press("Close", app_panel(lab))
    expect(lab.output(2)).to_contain_text("Requests: ['hello', 'hello', 'Rex', 'Bo']")
    expect(lab.output(3)).to_contain_text("Calls: ['Rex', 'Bo']")


@once
def test_closing_it_withdraws_the_question_that_it_raised(lab):
    app = start(lab, "await show(PAGE, ask=True);")
    app.evaluate("post(bark('Rex'))")
    expect(lab.panels.filter(has_text="May it bark?")).to_be_visible()
    lab.press("Close", app_panel(lab))
    expect(lab.output(2)).to_contain_text("Calls: []")
    expect(lab.panels).to_have_count(0)
    assert "widget-view" not in json.dumps(lab.cells())


@once
def test_nonsense_is_ignored_and_a_flood_ends_it(lab):
    app = start(lab, "await show(PAGE);")
    app.evaluate("""() => {
        const loop = {}; loop.loop = loop;
        const junk = [undefined, null, "text", 1n, loop, [], {id: 1}];
        for (const each of junk) parent.postMessage(each, "*");
        post({method: "ui/notifications/size-changed", params: {height: 1e9}});
    }""")
    bark(app, "Rex")
    assert app_panel(lab).locator("iframe").bounding_box()["height"] == 600
    app.evaluate("post({method: 'notifications/message', params: {data: 'x'.repeat(2e6)}})")
    expect(lab.output(1)).to_contain_text("The host shut it down")
    expect(lab.output(2)).to_contain_text("Calls: ['Rex']")


@once
def test_a_reload_or_a_second_run_leaves_nobody_stuck(lab):
    start(lab, "await show(PAGE);")
    old = app_panel(lab).element_handle()
    lab.run_cell(1)
    lab.page.wait_for_function("old => !old.isConnected", arg=old)
    bark(greeted(app_panel(lab)), "Rex")
    lab.save()
    lab.reload()
    expect(lab.output(1)).to_contain_text("taken down before you closed it")
    lab.run_cell(2)
    expect(lab.output(2)).to_contain_text("Calls: ['Rex']")


@once
def test_clearing_its_output_or_an_interrupt_frees_the_kernel(lab):
    start(lab, "await show(PAGE);", "print('Next')\nawait show(PAGE);")
    lab.page.evaluate(
        "window.jupyterapp.shell.currentWidget.content.widgets[1].model.outputs.clear()"
    )
    expect(lab.output(2)).to_contain_text("Next")
    greeted(app_panel(lab))
    lab.command("notebook:interrupt-kernel")
    expect(lab.output(2)).to_contain_text("taken down before you closed it")
    lab.wait_for_kernel("idle")
