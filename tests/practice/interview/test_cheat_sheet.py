"""The cheat sheet's last column says where each change is taught, and it must be taught there."""

import re
from pathlib import Path

import pytest
from mcp import types

from mcp_lab.lessons import find_lesson, lessons
from tests.practice.interview.proofs import BY_ID

SHEET = (Path(__file__).parents[3] / "docs" / "cheat-sheet.md").read_text(encoding="utf-8")
ROWS = [
    (said, re.findall(r"[\w-]+", where))
    for said, where in re.findall(r"^\|(.+)\|(.*)\|$", SHEET, re.MULTILINE)
    if where.strip() not in ("Where", ":---")
]
# The changelog of revision 2026-07-28: each protocol change, by the words that mark it.
CHANGES = {
    "major 1": ["Mcp-Session-Id", "handle", "connection"],
    "major 2": ["_meta", "serverInfo", "-32022"],
    "major 3": ["server/discover"],
    "major 4": ["subscriptions/listen"],
    "major 5": ["ping", "logging/setLevel", "logLevel", "roots/list_changed"],
    "major 6": ["tasks/get", "tasks/update"],
    "major 7": ["MRTR"],
    "major 8": ["resultType"],
    "major 9": ["Last-Event-ID"],
    "minor 1": ["extensions"],
    "minor 2": ["traceparent"],
    "minor 3": ["deterministic"],
    "minor 4": ["Mcp-Method", "Mcp-Name", "x-mcp-header"],
    "minor 5": ["ttlMs", "cacheScope"],
    "minor 6": ["-32002"],
    "minor 7": ["`iss`"],
    "minor 8": ["application_type"],
    "minor 9": ["issuer"],
    "minor 10": ["any JSON value", "2020-12", "$ref"],
    "minor 11": ["elicitation/complete"],
    "minor 12": ["-32019", "-32020", "-32021"],
    "deprecated 1": ["Roots", "Sampling", "Logging"],
    "deprecated 2": ["HTTP+SSE"],
    "deprecated 3": ["includeContext"],
    "deprecated 4": ["Dynamic client registration"],
}
# The official extensions: the stage of each (SEP-3392, SEP-3415), and the words that mark it in a
# lesson or a question.
EXTENSIONS = {
    "ui": ("Stable", "io.modelcontextprotocol/ui"),
    "oauth-client-credentials": ("Stable", "ClientCredentials"),
    "enterprise-managed-authorization": ("Stable", "ID-JAG"),
    "tasks": ("Beta", "tasks/get"),
    "events": ("Beta", "events/poll"),
    "skills": ("Beta", "skills/list"),
    "server-card": ("Beta", "Server Card"),
}


def taught(place):
    """A lesson with its stored outputs, or a question with its explanations."""
    if place.isdigit():
        return find_lesson(place).read_text(encoding="utf-8")
    question = BY_ID[place]
    return " ".join([question.ask, *(f"{o.text} {o.why}" for o in question.options)])


def test_every_lesson_and_question_that_it_names_exists():
    named = {place for _, places in ROWS for place in places}
    named |= set(re.findall(r"[Ll]esson (\d+)", SHEET))
    assert named and named <= {lesson.stem[:2] for lesson in lessons()} | BY_ID.keys()


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_found_where_the_sheet_says(change):
    for mark in map(str.casefold, CHANGES[change]):
        places = [place for said, places in ROWS if mark in said.casefold() for place in places]
        assert any(mark in taught(place).casefold() for place in places), (mark, places)


def extension_rows():
    """Each row of the table of extensions, as its identifier's stage and places."""
    rows = {}
    for said, places in ROWS:
        if found := re.search(r"\| `([\w-]+)` \| (Stable|Beta) \|", said):
            identifier, stage = found.groups()
            rows[identifier] = (stage, places)
    return rows


def test_it_lists_every_official_extension_and_no_other():
    assert extension_rows().keys() == EXTENSIONS.keys()


@pytest.mark.parametrize("identifier", EXTENSIONS)
def test_an_extension_has_its_stage_and_is_found_in_every_place_named(identifier):
    stage, mark = EXTENSIONS[identifier]
    listed_stage, places = extension_rows()[identifier]
    assert listed_stage == stage
    assert places
    for place in places:
        assert mark in taught(place), place


@pytest.mark.parametrize(
    ("code", "meaning"),
    [
        (types.PARSE_ERROR, "Not JSON"),
        (types.INVALID_REQUEST, "not a valid request"),
        (types.METHOD_NOT_FOUND, "No such method"),
        (types.INVALID_PARAMS, "Invalid params"),
        (types.INTERNAL_ERROR, "Internal error"),
        (types.HEADER_MISMATCH, "header does not match"),
        (types.MISSING_REQUIRED_CLIENT_CAPABILITY, "required capability"),
        (types.UNSUPPORTED_PROTOCOL_VERSION, "Unsupported revision"),
        (types.URL_ELICITATION_REQUIRED, "URL elicitation is required"),
    ],
)
def test_an_error_code_is_the_sdks(code, meaning):
    [row] = [said for said, _ in ROWS if meaning in said]
    assert f"`{code}`" in row.partition("|")[0]
