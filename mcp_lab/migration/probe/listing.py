"""Reading what a server says of itself, and every page of its lists."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types import METHOD_NOT_FOUND
from pydantic import ValidationError

from mcp_lab.migration.probe.diagnosis import error_text, malformed
from mcp_lab.migration.probe.observations import Era, Json

MOST_PAGES = 1000


class ListKind(NamedTuple):
    method: str
    capability: str
    key: str
    """The field that names an item."""


# By the field of the result that holds the items.
LISTS = {
    "tools": ListKind("tools/list", "tools", "name"),
    "resources": ListKind("resources/list", "resources", "uri"),
    "resourceTemplates": ListKind("resources/templates/list", "resources", "uriTemplate"),
    "prompts": ListKind("prompts/list", "prompts", "name"),
}


async def read_listing(client: Client, era: Era, begin: Callable[[str], None]) -> None:
    dump: dict[str, Any] = {"mode": "json", "by_alias": True, "exclude_none": True}
    capabilities = client.server_capabilities.model_dump(**dump)
    era.listing = {"instructions": client.instructions, "capabilities": capabilities}
    if client.server_info:
        era.listing["serverInfo"] = client.server_info.model_dump(**dump)
    fetchers: dict[str, Callable[..., Awaitable[Any]]] = {
        "tools": client.list_tools,
        "resources": client.list_resources,
        "resourceTemplates": client.list_resource_templates,
        "prompts": client.list_prompts,
    }
    for kind, (method, capability, _) in LISTS.items():
        if capability not in capabilities:
            era.listing[kind] = {}
            continue
        begin(f"listing {capability}")
        try:
            await _read_pages(era, kind, fetchers[kind])
        except ConnectionClosedError:
            raise
        except MCPError as error:
            # A server with resources often has only one of their two lists.
            if error.code == METHOD_NOT_FOUND and capability == "resources":
                era.listing[kind] = {}
            else:
                said = error_text(era, method, error)
                era.gaps.append(f"{method} failed ({said}), so hosts get no {capability}.")
        except ValidationError as error:
            era.faults.append(
                f"In the {era.name} era, {malformed(method, error)}, so hosts that check it show "
                f"no {capability}."
            )


async def _read_pages(era: Era, kind: str, fetch: Callable[..., Awaitable[Any]]) -> None:
    method, _, key = LISTS[kind]
    items: Json = {}
    cursor = None
    for _page in range(MOST_PAGES):
        start = len(era.wire)
        cursor = (await fetch(cursor=cursor)).next_cursor
        # From the wire, since the SDK's models drop the fields that they do not know.
        for item in era.wire[start:].where(method, kind="result")[-1].result[kind]:
            items.setdefault(item[key], item)
        if cursor is None:  # an empty cursor is a cursor
            era.listing[kind] = items
            return
    era.gaps.append(f"{method} had not ended after {MOST_PAGES:,} pages, the probe's limit.")
