"""The table of SDK changes, against the SDK's migration guide and the installed SDK."""

import importlib
from importlib.metadata import requires, version

import pytest
from mcp import types
from packaging.requirements import Requirement

from mcp_lab.migration.changes import DERIVED, FIELDS, MODELS, TABLE, removed
from scripts.harness.sdk_guide import sections
from tests.support import ROOT, missing


def test_every_section_of_the_guide_is_covered_or_out_of_reach():
    covered, out_of_reach = TABLE["guide"]["covered"], TABLE["guide"]["out_of_reach"]
    assert sorted([*covered, *out_of_reach]) == sorted(DERIVED["sections"])
    assert all(rules and set(rules) <= TABLE["rules"].keys() for rules in covered.values())
    assert all(out_of_reach.values())


@pytest.mark.slow
def test_those_are_the_sections_of_the_published_guide():
    guide = ROOT / ".tools" / "sdk-guide" / "migration.md"
    if not guide.exists():
        missing("the SDK's migration guide is not here; .ci/install-tools fetches it")
    assert sections(guide.read_text(encoding="utf-8")) == DERIVED["sections"]


def test_sections_are_read_from_headings_and_not_from_code():
    guide = "### Index\n## Suggested migration order\n### `A.b()` gone\n```\n### no\n```\n### C - d"
    assert sections(guide) == ["ab-gone", "c-d"]


def test_the_table_was_derived_from_the_sdk_that_the_lab_runs_on():
    assert version("mcp").split(".")[:2] == DERIVED["new"].split(".")[:2]
    for model, fields in MODELS.items():
        assert set(fields) == set(getattr(types, model).model_fields)
    assert FIELDS["isError"] == "is_error"


def test_every_successor_can_be_imported():
    paths = [f"{module}.{name}" for module, names in DERIVED["names"].items() for name in names]
    paths += ["mcp.server.fastmcp.FastMCP", "mcp.shared.version.SUPPORTED_PROTOCOL_VERSIONS"]
    successors = {new for path in paths if (new := removed(path).new)}
    assert len(successors) > 30
    for path in successors:
        module, _, name = path.rpartition(".")
        assert hasattr(importlib.import_module(module), name), path


def test_dropped_packages_are_not_installed_with_the_sdk():
    needed = {Requirement(line).name for line in requires("mcp") if "extra ==" not in line}
    assert needed.isdisjoint(TABLE["dropped"].values())
