"""The server's half of webhook delivery (SEP-3415). Lesson 18 lists what it leaves out."""

import base64
import hashlib
import hmac
import json
import secrets
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import anyio
from mcp import MCPError, Method, types
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import principal_components
from mcp.server.extension import Extension, MethodBinding
from pydantic import BaseModel, Field
from standardwebhooks import Webhook

from mcp_lab.puppy.callback_urls import Unreachable, is_well_formed, post
from mcp_lab.puppy.pushes import PUSHED, Repository

EVENTS = "io.modelcontextprotocol/events"
NOT_FOUND, FORBIDDEN, EXHAUSTED, UNSUPPORTED, CALLBACK_ERROR = range(-32023, -32028, -1)
SHORTEST_MS, LONGEST_MS = 60_000, 3_600_000
MOST_SUBSCRIPTIONS = 20
MOST_ATTEMPTS = 5

Principal = tuple[str | None, ...]
"""The client, the issuer and the subject of a token."""


class Delivery(BaseModel):
    url: str
    mode: str | None = None
    secret: str | None = Field(default=None, repr=False)


class HookParams(types.RequestParams):
    name: str
    arguments: dict[str, Any] = {}
    delivery: Delivery
    cursor: str | None = None
    ttl_ms: int | None = None


class Grant(types.Result):
    id: str
    refresh_before: datetime | None
    cursor: str | None = None
    truncated: bool = False


class Listing(types.Result):
    events: list[dict[str, Any]]


LIST = Method("events/list", types.PaginatedRequestParams, Listing)
SUBSCRIBE = Method("events/subscribe", HookParams, Grant, name_param="name")
UNSUBSCRIBE = Method("events/unsubscribe", HookParams, types.Result, name_param="name")


def signed_headers(
    secret: str, subscription_id: str, message_id: str, body: bytes, at: datetime | None = None
) -> dict[str, str]:
    at = at or datetime.now(UTC)
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, at, body),
        "x-mcp-subscription-id": subscription_id,
    }


@dataclass
class Subscription:
    id: str
    owner: Principal
    url: str
    branch: str
    secret: str = field(repr=False)
    position: int
    """Every push up to this one has been acknowledged, passed over or given up on."""
    expires: datetime
    message_id: str = ""
    """Of the message in flight, which keeps it through its retries."""
    attempts: int = 0


class Webhooks(Extension):
    """Offers `git.pushed` by webhook. `may_watch(principal, branch)` says who may hear of what.

    `unvetted` lists exact URLs that need be neither `https` nor public. It is for a lesson or test.
    """

    identifier = EVENTS

    def __init__(
        self,
        repo: Repository,
        may_watch: Callable[[Principal, str], bool],
        *,
        unvetted: Collection[str] = (),
    ) -> None:
        self.repo, self.may_watch, self.unvetted = repo, may_watch, frozenset(unvetted)
        self.subscriptions: dict[str, Subscription] = {}
        self.last_post: tuple[dict[str, str], bytes] | None = None
        """The headers and body that went out last, for the lesson to show."""
        self._delivering = anyio.Lock()

    def methods(self) -> Sequence[MethodBinding]:
        stateless = frozenset({"2026-07-28"})
        return [
            LIST.server_binding(self._list, protocol_versions=stateless),
            SUBSCRIBE.server_binding(self._subscribe, protocol_versions=stateless),
            UNSUBSCRIBE.server_binding(self._unsubscribe, protocol_versions=stateless),
        ]

    async def _list(self, ctx: object, params: object) -> Listing:
        pushed = {
            "name": PUSHED,
            "description": "Somebody pushed a commit to a branch.",
            "delivery": ["webhook"],
            "inputSchema": _strings("branch"),
            "payloadSchema": _strings("branch", "commit", "message"),
        }
        return Listing(events=[pushed])

    async def _subscribe(self, ctx: object, params: HookParams) -> Grant:
        owner, branch, url = _caller(), _branch(params), params.delivery.url
        if not self.may_watch(owner, branch):
            raise MCPError(FORBIDDEN, "Forbidden")
        if params.delivery.mode != "webhook":
            unsupported = {"feature": "deliveryMode", "value": params.delivery.mode}
            raise MCPError(UNSUPPORTED, "Unsupported", unsupported)
        if url not in self.unvetted and not is_well_formed(url):
            raise MCPError(types.INVALID_PARAMS, "The callback must be an https URL")
        secret = _secret(params.delivery)
        asked = self.repo.position(params.cursor)
        start = min(max(asked, self.repo.forgotten), self.repo.latest)
        ttl_ms = LONGEST_MS if params.ttl_ms is None else params.ttl_ms
        ttl_ms = min(max(ttl_ms, SHORTEST_MS), LONGEST_MS)
        expires = datetime.now(UTC) + timedelta(milliseconds=ttl_ms)
        new = Subscription(_id(owner, url, branch), owner, url, branch, secret, start, expires)

        if not any(other.url == url for other in self._others(new)):
            await self._challenge(new)
        self._others(new)  # the quota may have filled during the challenge
        kept = self.subscriptions.setdefault(new.id, new)
        kept.secret, kept.expires = secret, expires
        truncated = kept is new and start != asked
        return Grant(
            id=kept.id, refresh_before=expires, cursor=str(kept.position), truncated=truncated
        )

    async def _unsubscribe(self, ctx: object, params: HookParams) -> types.Result:
        key = _id(_caller(), params.delivery.url, _branch(params))
        if self.subscriptions.pop(key, None) is None:
            raise MCPError(NOT_FOUND, "No such subscription", {"kind": "subscription"})
        return types.Result()

    def _others(self, new: Subscription) -> list[Subscription]:
        """The live subscriptions of the same owner. Raises if they leave no room for this one."""
        self._expire()
        others = [each for each in self.subscriptions.values() if each.owner == new.owner]
        if new.id not in self.subscriptions and len(others) >= MOST_SUBSCRIPTIONS:
            raise MCPError(EXHAUSTED, "Too many subscriptions", {"limit": "subscriptions"})
        return others

    def _expire(self) -> None:
        for each in list(self.subscriptions.values()):
            if each.expires <= datetime.now(UTC):
                del self.subscriptions[each.id]

    async def _challenge(self, to: Subscription) -> None:
        nonce = secrets.token_urlsafe(32)
        message = {"type": "verification", "challenge": nonce}
        try:
            status, reply = await self._post(to, _message_id(message), message)
        except Unreachable as error:
            raise MCPError(CALLBACK_ERROR, "Callback failed", {"reason": str(error)}) from None
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            if 200 <= status < 300 and hmac.compare_digest(json.loads(reply)["challenge"], nonce):
                return
        raise MCPError(CALLBACK_ERROR, "Callback failed", {"reason": "challenge_failed"})

    async def deliver(self) -> None:
        """Send what is waiting, in order. A message that fails is tried again on the next call."""
        async with self._delivering:
            for each in list(self.subscriptions.values()):
                while self._is_live(each) and each.position < self.repo.latest:
                    if not await self._advance(each):
                        break

    def _is_live(self, subscription: Subscription) -> bool:
        self._expire()
        return self.subscriptions.get(subscription.id) is subscription

    async def _advance(self, to: Subscription) -> bool:
        """Deal with the next push. False means that this subscription must wait."""
        message: dict[str, Any]
        if not self.may_watch(to.owner, to.branch):
            del self.subscriptions[to.id]
            message = {"type": "terminated", "error": {"code": FORBIDDEN, "message": "Forbidden"}}
            with suppress(Unreachable):
                await self._post(to, _message_id(message), message)
            return False
        if to.position < self.repo.forgotten:
            # Each try may name a later cursor, so it is a new message.
            position, message = self.repo.forgotten, {"type": "gap"}
            to.message_id = ""
        else:
            position, message = to.position + 1, self.repo.event(to.position + 1)
            if message["data"]["branch"] != to.branch:
                to.position = position
                return True

        to.message_id = to.message_id or _message_id(message)
        to.attempts += 1
        settled = to.attempts >= MOST_ATTEMPTS
        with suppress(Unreachable):
            status, _ = await self._post(to, to.message_id, message | {"cursor": str(position)})
            settled = settled or 200 <= status < 300 or status in (410, 413)
        if settled:
            to.position, to.message_id, to.attempts = position, "", 0
        return settled

    async def _post(
        self, to: Subscription, message_id: str, message: dict[str, Any]
    ) -> tuple[int, bytes]:
        body = json.dumps(message).encode()
        headers = signed_headers(to.secret, to.id, message_id, body)
        self.last_post = headers, body
        return await post(to.url, headers, body, self.unvetted)


def _strings(*names: str) -> dict[str, Any]:
    properties = {name: {"type": "string"} for name in names}
    schema = {"type": "object", "properties": properties, "required": list(names)}
    return schema | {"additionalProperties": False}


def _caller() -> Principal:
    token = get_access_token()
    if token is None or not token.subject:
        raise MCPError(FORBIDDEN, "Webhooks need a login")
    return principal_components(token)


def _branch(params: HookParams) -> str:
    if params.name != PUSHED:
        raise MCPError(NOT_FOUND, "No such event type", {"kind": "event"})
    branch = params.arguments.get("branch")
    if not isinstance(branch, str) or len(params.arguments) > 1:
        raise MCPError(types.INVALID_PARAMS, "The one argument is a branch")
    return branch


def _secret(delivery: Delivery) -> str:
    secret = delivery.secret or ""
    with suppress(ValueError):
        key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
        if secret.startswith("whsec_") and 24 <= len(key) <= 64:
            return secret
    raise MCPError(types.INVALID_PARAMS, "The secret must be whsec_ and 24 to 64 bytes in base64")


def _id(owner: Principal, url: str, branch: str) -> str:
    key = json.dumps([owner, url, PUSHED, branch])
    return "sub_" + hashlib.sha256(key.encode()).hexdigest()[:32]


def _message_id(message: dict[str, Any]) -> str:
    return f"msg_{message.get('type', 'event')}_{secrets.token_hex(16)}"
