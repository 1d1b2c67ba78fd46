import pytest
from bs4 import BeautifulSoup
from mcp import types

from mcp_lab.host import Host, Robot, press
from mcp_lab.host import panel as panel_module
from mcp_lab.host.links import parse_link
from mcp_lab.host.panel import Panel
from mcp_lab.host.questions import Question
from mcp_lab.host.schemas import from_schema

pytestmark = pytest.mark.anyio

TITLED = [{"const": "a", "title": "Alpha"}, {"const": "b", "title": "Beta"}]
SHAPES = {
    "text": ({"type": "string"}, "one", "two"),
    "day": ({"type": "string", "format": "date"}, "2026-07-28", "2027-07-28"),
    "count": ({"type": "integer"}, 0, 7),
    "share": ({"type": "number"}, 0.5, 2.25),
    "flag": ({"type": "boolean"}, True, False),
    "choice": ({"type": "string", "enum": ["a", "b"]}, "a", "b"),
    "named": ({"type": "string", "enum": ["a", "b"], "enumNames": ["Same", "Same"]}, "a", "b"),
    "titled": ({"type": "string", "oneOf": TITLED}, "a", "b"),
    "several": ({"type": "array", "items": {"type": "string", "enum": ["a", "b"]}}, ["a"], []),
    "several_titled": ({"type": "array", "items": {"anyOf": TITLED}}, ["b"], ["a", "b"]),
}


def form(properties, required=()):
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return types.ElicitRequestFormParams(message="<i>Well?</i>", requested_schema=schema)


def link(url):
    return types.ElicitRequestURLParams(message="Go", url=url)


async def test_every_shape_has_its_default_and_takes_an_edit(context, records):
    params = form({name: spec | {"default": first} for name, (spec, first, _) in SHAPES.items()})
    edits = {name: second for name, (_, _, second) in SHAPES.items()}
    host = Host(unattended=[press("Submit")])
    assert (await host.elicit(context, params)).content == {n: s[1] for n, s in SHAPES.items()}
    host = Host(unattended=[press("Submit", **edits)])
    assert (await host.elicit(context, params)).content == edits


async def test_optional_fields_left_empty_are_left_out(context, records):
    params = form({name: spec for name, (spec, _, _) in SHAPES.items()})
    assert (await Host(unattended=["Submit"]).elicit(context, params)).content == {}


@pytest.mark.parametrize(
    ("spec", "shape", "value"),
    [
        ({"anyOf": [{"type": "string"}, {"type": "null"}], "default": None}, "line", "hi"),
        ({"type": ["integer", "null"]}, "number", 3),
        ({"$ref": "#/$defs/Size"}, "choice", "l"),
        ({"allOf": [{"$ref": "#/$defs/Size"}]}, "choice", "l"),
        ({"anyOf": [{"$ref": "#/$defs/Size"}, {"type": "null"}]}, "choice", "s"),
        ({"type": "array", "items": {"$ref": "#/$defs/Size"}}, "choices", ["s", "l"]),
        ({"oneOf": TITLED}, "choice", "b"),
        ({"type": "integer", "enum": [0, 2, 4]}, "choice", 0),
        ({"type": "string", "pattern": r"^\p{L}+$"}, "line", "Rex旺财"),
        ({"type": "string", "const": "DELETE"}, "line", "DELETE"),
        ({"type": "string", "format": "email"}, "line", "o'rex+vet@mail.example.com"),
        ({"type": "boolean"}, "boolean", False),
    ],
)
async def test_the_schemas_that_real_servers_send(context, records, spec, shape, value):
    params = form({"x": spec, "untouched": {"type": "boolean"}})
    params.requested_schema["$defs"] = {"Size": {"type": "string", "enum": ["s", "l"]}}
    for host in (Host(unattended=[press("Submit", x=value)]), Host(user=Robot(form={"x": value}))):
        assert (await host.elicit(context, params)).content == {"x": value}
        assert host.history[0][0].fields[0].shape == shape


async def test_a_required_box_left_alone_is_a_no(context, records):
    params = form({"sure": {"type": "boolean"}}, ["sure"])
    assert (await Host(unattended=["Submit"]).elicit(context, params)).content == {"sure": False}


async def test_a_number_outside_the_choice_is_no_answer(context):
    params = form({"n": {"type": "integer", "enum": [1, 2, 4]}}, ["n"])
    assert (await Host(user=Robot(form={"n": 3})).elicit(context, params)).action == "cancel"


async def test_a_form_that_requires_a_field_that_it_lacks_is_refused(context):
    params = form({"name": {"type": "string"}}, ["name", "age"])
    result = await Host(user=Robot(form={"name": "x"})).elicit(context, params)
    assert "requires a field 'age'" in result.message


async def test_consent_rests_on_a_buttons_id_and_not_on_its_label(context, records, monkeypatch):
    swapped = {"Submit": "Decline", "Decline": "Submit", "Cancel": "取消"}
    monkeypatch.setattr(panel_module, "label", swapped.get)
    host = Host(unattended=["Submit", "Decline", "Cancel"])
    actions = [(await host.elicit(context, form({}))).action for _ in range(3)]
    assert actions == ["accept", "decline", "cancel"]


async def test_a_cleared_default_does_not_come_back(context, records):
    params = form({"note": {"type": "string", "default": "x"}})
    result = await Host(unattended=[press("Submit", note="")]).elicit(context, params)
    assert result.content == {"note": ""}


@pytest.mark.parametrize(
    ("spec", "typed", "error"),
    [
        ({"type": "string"}, "", "needs a value"),
        ({"type": "string", "enum": ["a"]}, "", "needs a value"),
        ({"type": "string", "minLength": 3}, "ab", "at least 3"),
        ({"type": "string", "pattern": "^a"}, "b", "pattern ^a"),
        ({"type": "string", "format": "email"}, "nobody", "name@example.com"),
        ({"type": "string", "format": "email"}, "@", "name@example.com"),
        ({"type": "string", "format": "email"}, "rex@", "domain after"),
        ({"type": "string", "format": "email"}, "a b@c.example", "a space"),
        ({"type": "string", "format": "email"}, "a@b@c.example", "one address"),
        ({"type": "string", "pattern": r"^\p{L}+$"}, "R2", "pattern"),
        ({"type": "string", "pattern": "^(?!main$)"}, "main", "pattern"),
        ({"type": "string", "const": "DELETE"}, "no", "exactly DELETE"),
        ({"type": "boolean", "const": True}, None, "exactly True"),
        ({"type": "integer", "enum": [1, 2, 4]}, 3, "needs a value"),
        ({"anyOf": [{"type": "string", "minLength": 3}, {"type": "null"}]}, "ab", "at least 3"),
        ({"type": "string", "format": "uri"}, "not a uri", "https://"),
        ({"type": "string", "format": "date"}, "2026-02-30", "days 1 to 28"),
        ({"type": "string", "format": "date-time"}, "2026-02-03", "T09:30"),
        ({"type": "integer"}, "1.5", "whole number"),
        ({"type": "integer", "maximum": 10}, " 11 ", "10 or less"),
        ({"type": "number"}, "1,5", "Enter a number"),
        ({"type": "number"}, "nan", "Enter a number"),
        ({"type": "array", "items": {"enum": ["a"]}, "minItems": 1}, [], "at least 1"),
    ],
)
def test_an_error_stands_by_its_field_and_nothing_is_sent(spec, typed, error):
    answers = []
    fields = from_schema({"properties": {"x": spec, "y": {"type": "string"}}, "required": ["x"]})
    panel = Panel(Question("form", "Title", fields=fields), answers.append)
    panel.play(press("Submit", x=typed))
    shown = {name: control.widget.children[-1].value for name, control in panel.controls.items()}
    panel.close()
    assert error in shown["x"] and not shown["y"] and not answers


@pytest.mark.parametrize(
    ("script", "action"), [(["Decline"], "decline"), (["Cancel"], "cancel"), ([], "cancel")]
)
async def test_saying_no_sends_nothing(context, records, script, action):
    params = form({"x": {"type": "string", "default": "private"}})
    assert await Host(unattended=script).elicit(context, params) == types.ElicitResult(
        action=action
    )


@pytest.mark.parametrize(
    "properties",
    [
        {"x": {"type": "object"}},
        {"x": {"$ref": "#/$defs/Nested"}},
        {"x": {"type": "array", "items": {"type": "string"}}},
        {"x": {"type": "string", "minLength": "3"}},
        {"x": {"type": "string", "pattern": "("}},
        {"x": True},
        {"x": {"$ref": "#/properties/x"}},
        {"x": {"$ref": "other.json#/properties/y"}, "y": {"type": "string"}},
        {"x": {"anyOf": [{"type": "string"}, {"type": "integer"}]}},
        {"x": {"type": "array", "items": {"enum": [1, 2]}}},
        {f"x{n}": {"type": "string"} for n in range(101)},
    ],
)
async def test_a_form_that_cannot_be_drawn_is_refused(context, properties):
    result = await Host(user=Robot(form={})).elicit(context, form(properties))
    assert result.code == types.INVALID_PARAMS


@pytest.mark.parametrize(
    "url",
    ["javascript:alert(1)", "file:///etc/passwd", "data:text/html,x", "//a.example", "http://"],
)
async def test_only_web_addresses_are_offered(context, url):
    host = Host(user=Robot(form={}))
    assert "http or https" in (await host.elicit(context, link(url))).message
    assert not host.history


@pytest.mark.parametrize(
    ("url", "domain", "warning"),
    [
        ("HTTPS://Good.Example:8443/a?b=evil.example#c", "good.example", ""),
        ("https://good.example@evil.example/", "evil.example", "before @"),
        ("https://evil.example\\@good.example/", "evil.example", ""),
        ("https://gооd.example/", "xn--gd-fmca.example", "non-ASCII"),
        ("http://good.example/", "good.example", "not encrypted"),
        ("http://[::1]:80/", "[::1]", ""),
    ],
)
def test_the_marked_domain_is_the_one_a_browser_opens(url, domain, warning):
    parsed = parse_link(url)
    assert parsed.domain == domain == parse_link(parsed.url).domain
    assert [warning in each for each in parsed.warnings] == ([True] if warning else [])
    panel = Panel(Question("link", "Open it?", link=parsed), print)
    assert panel.buttons["Open"].button_style == ("" if warning else "primary")


@pytest.mark.parametrize(("button", "links"), [("Open", 1), ("Decline", 0), ("Cancel", 0)])
async def test_there_is_no_link_without_consent(context, records, button, links):
    result = await Host(unattended=[button]).elicit(context, link('https://a.example/"><img>'))
    page = BeautifulSoup(records[0]._repr_html_(), "html.parser")
    assert len(page.select("a")) == links and not page.select("img")
    assert page.mark.text == "a.example"
    assert result.content is None


def test_a_field_states_its_limits_before_they_are_broken():
    count = {"type": "integer", "minimum": 1, "maximum": 9}
    several = {"type": "array", "items": {"enum": ["a", "b"]}, "minItems": 1}
    fields = from_schema({"properties": {"count": count, "several": several}})
    assert [field.bounds for field in fields] == ["at least 1, at most 9", "choose at least 1"]


async def test_confirm(records):
    host = Host(unattended=["Approve", "Reject"])
    assert [await host.confirm("Run it?", {"Tool": "rm"}) for _ in range(3)] == [True, False, False]
    assert "nobody was there" in repr(records[-1])
