import json

from bs4 import BeautifulSoup

from mcp_lab.notebook.language import using
from mcp_lab.wire import Frame, Recording, Wire, side_by_side

NASTY = "<img src=x onerror=alert(1)>\x1b[2J\u202e"


def frame(sender, kind, method="tools/call", id=1, request=None, **message):
    return Frame(sender, kind, json.dumps(message), method=method, id=id, request=request)


def page(shown):
    return BeautifulSoup(shown._repr_html_(), "html.parser")


def test_each_kind_is_named_in_words_and_opens_to_its_json():
    asked = {"inputRequests": {"a": {"method": "roots/list"}}}
    recording = Recording(
        frames=[
            frame("client", "request", params={"name": "add"}),
            frame("server", "reverse_request", "roots/list"),
            frame(
                "server",
                "notification",
                "notifications/progress",
                None,
                params={"progress": 1.0, "total": 3},
            ),
            frame("server", "input_required", result=asked),
            frame("client", "request", id=2, params={"name": "add", "inputResponses": {}}),
            frame("server", "error", id=2, error={"code": -1, "message": "No"}),
            frame("server", "result", id=3, result={"isError": True}),
        ]
    )
    lines = [
        "Client -> Server  request #1: tools/call · add",
        "Client <- Server  reverse request #1: roots/list",
        "Client <- Server  notification: notifications/progress · 1 of 3",
        "Client <- Server  input_required #1: tools/call · needs roots/list",
        "Client -> Server  retry #2: tools/call · add",
        "Client <- Server  error #2: tools/call · -1 No",
        "Client <- Server  result #3: tools/call · isError",
    ]
    assert str(recording).splitlines() == lines
    rows = page(recording).select("details")
    assert [json.loads(row.pre.text) for row in rows] == [each.message for each in recording]
    assert [row.select_one(".arrow").text for row in rows] == [
        line[18:].replace(": ", " ", 1) for line in lines
    ]


def test_a_bar_runs_from_a_request_to_its_response():
    outer, inner = frame("client", "request"), frame("server", "reverse_request")
    responses = frame("client", "result", request=inner), frame("server", "result", request=outer)
    rows = page(Recording(frames=[outer, inner, *responses])).select("details")
    assert [[bar["class"][1] for bar in row.select(".bar")] for row in rows] == [
        ["start"],
        ["middle", "start"],
        ["middle", "end"],
        ["end"],
    ]


def test_text_stays_text_and_nothing_is_loaded():
    wire = Wire(NASTY)
    wire.note("http_request", peer=NASTY, label=NASTY, message={"body": NASTY})
    wire.frames.append(frame("server", "error", NASTY, NASTY, error={"message": NASTY}))
    assert not page(wire).select("img, script, link, [src], [href]")
    assert "url(" not in wire._repr_html_()
    for form in (str(wire), page(wire).text):
        assert "<img src=x" in form and "\x1b" not in form and "\u202e" not in form


def test_a_failure_over_http_is_drawn_as_an_error_whatever_its_status():
    wire = Wire()
    wire.note("http_response", label="200 OK", message={"body": {"result": {}}})
    wire.note("http_response", label="200 OK", message={"body": "no error here"})
    wire.note("http_response", label="200 OK", message={"body": {"error": {"code": -32602}}})
    wire.note("http_response", label="401 Unauthorized", message={})
    failed = ["error" in row["class"] for row in page(wire).select("details")]
    assert failed == [False, False, True, True]


def test_a_long_recording_is_abridged_without_parsing_the_rest():
    frames = [frame("client", "request", id=number) for number in range(10_000)]
    recording = Recording(frames=frames)
    assert len(page(recording).select("details")) == 80
    assert "9,920 of 10,000 frames not shown" in page(recording).text
    assert str(recording).endswith("#9999: tools/call")
    assert sum("message" in vars(each) for each in frames) == 80


def test_a_huge_message_is_cut_short():
    recording = Recording(frames=[frame("server", "result", result={"text": "x" * 5_000_000})])
    assert len(recording._repr_html_()) < 40_000
    assert "cut short" in page(recording).text


def test_side_by_side():
    both = side_by_side(Recording("Old", [frame("client", "request")]), Recording("New"))
    assert [title.text for title in page(both).select(".wire .title")] == ["Old", "New"]
    assert repr(both).endswith("New\nNo frames.")


def test_a_lessons_title_is_shown_translated_and_a_learners_as_typed():
    ours, theirs = Recording("The handshake era"), Recording("Approve")
    with using("zh"):
        shown = page(side_by_side(ours, theirs)).select(".wire .title")
        assert [title.text for title in shown] == ["握手时代", "Approve"]
        assert repr(ours).startswith("握手时代\n") and ours.title == "The handshake era"
