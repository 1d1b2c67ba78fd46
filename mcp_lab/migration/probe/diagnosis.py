"""Saying why a server refused something, in its own words where it gave any."""

from mcp import MCPError
from mcp.types import HEADER_MISMATCH
from mcp_types.methods import validate_server_result
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from mcp_lab.migration.probe.http import ADVICE, WRONG_HOST, WRONG_ORIGIN
from mcp_lab.migration.probe.observations import Era

DISCOVER = "server/discover"
SHOWN_FIELDS = 5
CANNOT_FALL_BACK = (
    "it {} on server/discover, so a host that tries the stateless era first cannot fall back. "
    "It should answer -32601 to a method that it does not know"
)
DROPPED_HEADER = (
    "The probe sent that header, so something on the way drops or changes it. A proxy must pass on "
    "Mcp-Method, Mcp-Name, Mcp-Param-* and MCP-Protocol-Version."
)


def error_text(era: Era, method: str, error: MCPError) -> str:
    if method in era.http_errors:
        return era.http_errors[method].text
    return f"{error.code} {error.message}"


def malformed(method: str, error: ValidationError) -> str:
    missing: list[str] = []
    wrong: dict[str, str] = {}
    for each in error.errors():
        path = ".".join(map(str, each["loc"]))
        if each["type"] != "missing":
            wrong[path] = f"{path} ({each['msg']})"
        elif path not in missing:
            missing.append(path)
    problems = []
    if missing:
        problems.append("lacks " + ", ".join(missing[:SHOWN_FIELDS]))
    if wrong:
        problems.append("has a wrong " + ", ".join(list(wrong.values())[:SHOWN_FIELDS]))
    return f"the answer to {method} {' and '.join(problems)}"


def advice(era: Era) -> str:
    """What to do about the HTTP status that refused the connection."""
    status, said = era.http_errors.get("initialize") or era.http_errors.get(DISCOVER) or (0, "")
    if status == 403 and "invalid origin" in said.lower():
        return WRONG_ORIGIN
    if status == 403 and "invalid host" in said.lower():  # as the TypeScript SDK refuses it
        return WRONG_HOST
    return ADVICE.get(status, "")


def discover_fault(era: Era) -> str:
    """What is wrong with an answer to server/discover that offers the stateless era."""
    for frame in era.wire.where(DISCOVER, kind="result"):
        for version in MODERN_PROTOCOL_VERSIONS:
            if version in str(frame.result.get("supportedVersions")):
                try:
                    validate_server_result(DISCOVER, version, frame.result)
                except ValidationError as error:
                    return malformed(DISCOVER, error)
    return ""


def older_sdk(era: Era) -> str:
    """What to do about a server that fell back to the handshake era."""
    upgrade = (
        "Upgrade its SDK, then probe again. In Python that is mcp 2.x, and `mcp-lab audit` lists "
        "what will break."
    )
    if DISCOVER not in era.http_errors:
        return upgrade
    # A new server that does not get this header answers just as an old one does.
    return (
        f"server/discover got {era.http_errors[DISCOVER].text}. {upgrade} If that is done already, "
        "look for a proxy that drops the MCP-Protocol-Version header."
    )


def why_it_fell_back(era: Era) -> str:
    """Why the stateless era could not be tried, or nothing if the server simply lacks it."""
    answers = era.wire.where(DISCOVER, sender="server")
    offered = str([frame.result.get("supportedVersions") for frame in answers])
    if any(version in offered for version in MODERN_PROTOCOL_VERSIONS):
        return (
            "The server offers the stateless era, but its answer to server/discover was too late "
            "for the SDK. If it is slow to start, probe it by URL."
        )
    status, said = era.http_errors.get(DISCOVER, (0, ""))
    if any(frame.error.get("code") == HEADER_MISMATCH for frame in answers):
        return (
            f"server/discover got {said or HEADER_MISMATCH}, so hosts fall back to the handshake "
            f"era. {DROPPED_HEADER}"
        )
    if status in (401, 403, 421, 429) or status > 501:
        return f"server/discover got {said}, which says nothing about the eras that it speaks."
    return ""
