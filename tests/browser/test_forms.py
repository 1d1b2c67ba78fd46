"""The schemas that real servers send, filled in as a person would."""

import pytest
from playwright.sync_api import expect

from scripts.harness.lab import click

SETUP = """%load_ext mcp_lab
from types import SimpleNamespace
from mcp import types
from mcp_lab.host import Host

async def ask(**schema):
    params = types.ElicitRequestFormParams(message="Well?", requested_schema=schema)
    result = await Host().elicit(SimpleNamespace(session=SimpleNamespace(server_info=None)), params)
    print("Got:", result.content if isinstance(result, types.ElicitResult) else result.message)
print("Ready")
"""
TEXT = {"type": "string"}
SIZES = [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]
FORMS = {
    "or_null": ({"x": {"anyOf": [TEXT, {"type": "null"}], "default": None}}, []),
    "untouched_box": ({"x": TEXT, "notify": {"type": "boolean"}}, []),
    "reference": ({"x": {"$ref": "#/$defs/Size"}}, ["x"]),
    "titled": ({"x": {"oneOf": SIZES}}, ["x"]),
    "numbers": ({"x": {"type": "integer", "enum": [1, 2, 4]}}, ["x"]),
    "letters": ({"x": TEXT | {"pattern": r"^\p{L}+$"}}, ["x"]),
    "const": ({"x": TEXT | {"const": "DELETE"}}, ["x"]),
    "email": ({"x": TEXT | {"format": "email"}}, ["x"]),
    "lacking": ({"x": TEXT}, ["x", "age"]),
}


@pytest.fixture(scope="module")
def run(lab):
    def run(name):
        index = 1 + list(FORMS).index(name)
        lab.run_cell(index)
        return lab.output(index)

    shared = {"type": "object", "$defs": {"Size": TEXT | {"enum": ["s", "l"]}}}
    cells = [f"await ask(properties={p}, required={r}, **{shared})" for p, r in FORMS.values()]
    lab.open_cells("forms.ipynb", SETUP, *cells)
    lab.run_cell(0)
    expect(lab.output(0)).to_contain_text("Ready")
    return run


@pytest.mark.parametrize("form", ["or_null", "untouched_box"])
def test_an_optional_field_is_sent_only_if_it_was_touched(lab, run, form):
    output = run(form)
    lab.panels.get_by_role("textbox").fill("hi")
    lab.press("Submit")
    expect(output).to_contain_text("Got: {'x': 'hi'}")


@pytest.mark.parametrize(
    ("form", "labels", "value"),
    [("reference", ["s", "l"], "l"), ("titled", ["Small", "Large"], "l"), ("numbers", "124", 4)],
)
def test_a_choice(lab, run, form, labels, value):
    output = run(form)
    expect(lab.panels.locator(".choice .widget-checkbox")).to_have_text(list(labels))
    click(lab.panels.get_by_role("checkbox").last)
    lab.press("Submit")
    expect(output).to_contain_text(f"Got: { {'x': value} }")


@pytest.mark.parametrize(
    ("form", "wrong", "error", "right"),
    [
        ("letters", "R2", "must match the pattern", "Rex"),
        ("const", "no", "must be exactly DELETE", "DELETE"),
        ("email", "@", "Write it like name@example.com", "rex@example.com"),
    ],
)
def test_an_error_stands_by_its_field(lab, run, form, wrong, error, right):
    output = run(form)
    lab.panels.get_by_role("textbox").fill(wrong)
    click(lab.panels.locator(".button-Submit"))
    expect(lab.panels.locator(".field").get_by_role("alert")).to_contain_text(error)
    lab.panels.get_by_role("textbox").fill(right)
    lab.press("Submit")
    expect(output).to_contain_text(f"Got: { {'x': right} }")


def test_a_form_that_requires_a_field_that_it_lacks_is_not_shown(lab, run):
    expect(run("lacking")).to_contain_text("requires a field 'age'")
    expect(lab.panels).to_have_count(0)
