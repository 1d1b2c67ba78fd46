"""Reaching a URL, and keeping the HTTP errors that the SDK turns into JSON-RPC ones."""

import json
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from mcp_lab.migration.probe.observations import Era, HttpError
from mcp_lab.migration.probe.output_limit import MOST_MEGABYTES

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
HEADER_VALUE = re.compile(r"[!-~]([ -~]*[!-~])?")  # printable ASCII, with no space at either end

SIGN_IN = "It wants credentials that it accepts: pass them with --header (headers=)."
WRONG_PATH = (
    "For a URL, check its path, often /mcp, and that it serves Streamable HTTP rather than the "
    "older SSE transport."
)
UNKNOWN_NAME = (
    "It does not know the name in the {} header, which a proxy may have set. In Python, add that "
    "name to TransportSecuritySettings({}=...)."
)
WRONG_HOST = UNKNOWN_NAME.format("Host", "allowed_hosts")
WRONG_ORIGIN = UNKNOWN_NAME.format("Origin", "allowed_origins")
ADVICE = {401: SIGN_IN, 403: SIGN_IN, 404: WRONG_PATH, 405: WRONG_PATH, 421: WRONG_HOST}


def check_headers(headers: Mapping[str, str]) -> None:
    """Refuse what HTTP cannot carry, before a library quotes it in an error."""
    for name, value in headers.items():
        if not HEADER_NAME.fullmatch(name) or not HEADER_VALUE.fullmatch(value):
            raise ValueError("A header is a name, a colon and a value, in ASCII on one line.")


@asynccontextmanager
async def connect(url: str, headers: Mapping[str, str], era: Era) -> AsyncIterator[Any]:
    async def keep_error(response: httpx2.Response) -> None:
        if response.is_error and response.request.method == "POST":
            await response.aread()
            method = str(json.loads(await response.request.aread()).get("method"))
            said = f"HTTP {response.status_code} {response.reason_phrase}: {_body(response)}"
            era.http_errors[method] = HttpError(response.status_code, said.removesuffix(": "))

    hooks = {"response": [keep_error]}
    async with (
        httpx2.AsyncClient(headers=dict(headers), timeout=None, event_hooks=hooks) as client,
        streamable_http_client(
            url, http_client=client, max_sse_event_size=MOST_MEGABYTES * 1_000_000
        ) as streams,
    ):
        yield streams


def _body(response: httpx2.Response) -> str:
    try:
        error = response.json()["error"]
        return f"{error['code']} {error['message']}"
    except (ValueError, LookupError, TypeError):
        return response.text.strip()
