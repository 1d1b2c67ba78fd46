"""The official conformance suite's checks for Skills, against lesson 19's own server."""

import pytest

from mcp_lab.serving import serve
from tests.interop.test_conformance import conformance
from tests.lessons import tagged

pytestmark = [pytest.mark.anyio, pytest.mark.slow]

# One check from each scenario, which shows that it did not skip them all.
SCENARIOS = {
    "sep-2640-skills-enumeration": "sep-2640-resources-complete",
    "sep-2640-skills-manifest": "sep-2640-skillmd-metadata-name",
    "sep-2640-skills-directory": "sep-2640-directory-read-subdir-mimetype",
}


@pytest.mark.parametrize("scenario", SCENARIOS)
async def test_the_lessons_server(scenario, tmp_path):
    puppy = tagged.load("19", "host").start_puppy()
    async with serve(puppy.streamable_http_app()) as url:
        options = ["--url", f"{url}/mcp", "--scenario", scenario]
        passed, faults = await conformance(tmp_path, "server", *options)
    assert faults == {}
    assert SCENARIOS[scenario] in passed
