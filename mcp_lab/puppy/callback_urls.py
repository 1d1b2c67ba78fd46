"""Posting to an address that a stranger chose, without letting them into the server's network."""

import socket
from collections.abc import Collection
from ipaddress import IPv6Address, ip_address, ip_network

import anyio
import httpx2

TIMEOUT_SECONDS = 10
LONGEST_REPLY = 4096
GLOBAL_UNICAST = ip_network("2000::/3")
# Tunnels and special ranges that `is_global` lets through in some versions of Python.
SPECIAL = ["192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20"]


class Unreachable(Exception):
    """Its text is a category from SEP-3415, and never anything that the endpoint said."""


def is_public(address: str) -> bool:
    """Whether an IP address is on the public internet. It looks nothing up."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.ipv4_mapped:
            return is_public(str(ip.ipv4_mapped))
        if ip not in GLOBAL_UNICAST:
            return False
    if any(ip in ip_network(network) for network in SPECIAL):
        return False
    return ip.is_global and not ip.is_multicast


def is_well_formed(url: str) -> bool:
    """Whether it is an `https` URL with a host, a possible port and no login."""
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        return False
    has_port = parsed.port is None or 0 < parsed.port < 65536
    return parsed.scheme == "https" and bool(parsed.raw_host) and has_port and not parsed.userinfo


async def look_up(host: str) -> list[str]:
    found = await anyio.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(entry[4][0]) for entry in found]


async def vetted_request(url: str, headers: dict[str, str], body: bytes) -> httpx2.Request:
    """A POST aimed at the very address that was checked, with the name kept for HTTP and TLS."""
    if not is_well_formed(url):
        raise Unreachable("connection_refused")
    parsed = httpx2.URL(url)
    host = parsed.raw_host.decode("ascii")
    addresses = await look_up(host)
    if not addresses or not all(is_public(address) for address in addresses):
        raise Unreachable("connection_refused")
    return httpx2.Request(
        "POST",
        parsed.copy_with(host=addresses[0]),
        headers=headers | {"Host": parsed.netloc.decode("ascii")},
        content=body,
        extensions={"sni_hostname": host},
    )


async def post(
    url: str, headers: dict[str, str], body: bytes, unvetted: Collection[str] = ()
) -> tuple[int, bytes]:
    """The status and the start of the reply. Only the exact URLs in `unvetted` skip the checks."""
    try:
        with anyio.fail_after(TIMEOUT_SECONDS):
            if url in unvetted:
                request = httpx2.Request("POST", url, headers=headers, content=body)
            else:
                request = await vetted_request(url, headers, body)
            return await _send(request)
    except (TimeoutError, httpx2.TimeoutException):
        raise Unreachable("timeout") from None
    except (OSError, UnicodeError, httpx2.HTTPError):
        raise Unreachable("connection_refused") from None


async def _send(request: httpx2.Request) -> tuple[int, bytes]:
    # A bare transport follows no redirect and takes no proxy from the environment.
    async with httpx2.AsyncHTTPTransport() as transport:
        response = await transport.handle_async_request(request)
        reply = b""
        async for chunk in response.aiter_raw():
            reply += chunk
            if len(reply) >= LONGEST_REPLY:
                break
        await response.aclose()
    return response.status_code, reply[:LONGEST_REPLY]
