"""Tokens for a service that calls another: client credentials and token exchange (RFC 8693).

FOR TEACHING ONLY, like the authorization server that it extends.
"""

import base64
import secrets
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote_plus

from mcp.server import MCPServer
from mcp.server.auth.settings import AuthSettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp

from mcp_lab.security.authorization import TOKEN_LIFETIME, AuthServer, _error, _refuse
from mcp_lab.security.puppy import LocalVerifier
from mcp_lab.serving import serve

EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange"
ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token"
EXCHANGED_LIFETIME = 60


@dataclass(frozen=True)
class Service:
    client_id: str
    secret: str
    url: str
    upstream: str
    scope: str


class DelegatingServer(AuthServer):
    """Issues tokens to registered services, in their own name or in a user's."""

    grants = ("client_credentials", EXCHANGE)
    client_authentication = ("client_secret_basic",)

    def __init__(self) -> None:
        super().__init__(user="", consent=None)
        self._services: dict[str, Service] = {}

    def register(self, client_id: str, secret: str, *, url: str, upstream: str, scope: str) -> None:
        """Let the service at `url` have tokens for `upstream`. In its own name, it gets `scope`."""
        self._services[client_id] = Service(client_id, secret, url, upstream, scope)

    async def _token(self, request: Request) -> Response:
        async with request.form() as form:
            sent = {name: str(value) for name, value in form.items()}
        service = self._authenticate(request.headers.get("Authorization", ""))
        if service is None:
            problem = _error("invalid_client", "Unknown client, or the wrong secret")
            return JSONResponse(problem, 401, {"WWW-Authenticate": 'Basic realm="token"'})
        if sent.get("grant_type") not in self.grants:
            return _refuse("unsupported_grant_type", f"Use one of: {', '.join(self.grants)}")
        if sent.get("resource") != service.upstream:
            return _refuse("invalid_target", "This client may not call that resource")
        if sent["grant_type"] == EXCHANGE:
            return self._exchange(service, sent)
        return self._issue(service, sent, service.client_id, service.scope, TOKEN_LIFETIME)

    def _authenticate(self, header: str) -> Service | None:
        scheme, _, encoded = header.partition(" ")
        try:
            client_id, secret = map(unquote_plus, base64.b64decode(encoded).decode().split(":", 1))
            service = self._services[client_id]
        except (KeyError, ValueError):
            return None
        right = secrets.compare_digest(secret.encode(), service.secret.encode())
        return service if right and scheme.lower() == "basic" else None

    def _exchange(self, service: Service, sent: Mapping[str, str]) -> Response:
        """The new token has no more scope than the old one, and no longer to live."""
        user = self.claims(sent.get("subject_token", ""), service.url)
        if user is None or sent.get("subject_token_type") != ACCESS_TOKEN:
            return _refuse("invalid_request", "Send a valid access token that was meant for you")
        lifetime = min(EXCHANGED_LIFETIME, user["exp"] - int(time.time()))
        actor = {"sub": service.client_id}
        return self._issue(service, sent, user["sub"], user["scope"], lifetime, act=actor)

    def _issue(
        self,
        service: Service,
        sent: Mapping[str, str],
        subject: str,
        allowed: str,
        lifetime: int,
        **claims: Any,
    ) -> Response:
        scope = sent.get("scope", allowed)
        if not set(scope.split()) <= set(allowed.split()):
            return _refuse("invalid_scope", f"The most that you may ask for is: {allowed}")
        claims["client_id"] = service.client_id
        token = self.mint(subject, service.upstream, scope, lifetime=lifetime, **claims)
        body: dict[str, Any] = {"access_token": token, "token_type": "Bearer", "scope": scope}
        if sent["grant_type"] == EXCHANGE:
            body["issued_token_type"] = ACCESS_TOKEN
        body["expires_in"] = lifetime
        return JSONResponse(body, headers={"Cache-Control": "no-store"})


@asynccontextmanager
async def identity_provider() -> AsyncIterator[DelegatingServer]:
    """Run a `DelegatingServer` on loopback."""
    server = DelegatingServer()
    async with serve(factory=server.app):
        yield server


@asynccontextmanager
async def protected(
    idp: DelegatingServer, name: str, **options: Any
) -> AsyncIterator[tuple[MCPServer, str]]:
    """Run an empty server that takes only tokens meant for it. Yields the server and its URL.

    Other keywords go to `MCPServer`.
    """
    built: list[MCPServer] = []

    def build(base: str) -> ASGIApp:
        url = f"{base}/mcp"
        auth = AuthSettings.model_validate(
            {"issuer_url": idp.issuer, "resource_server_url": url, "validate_token_resource": True}
        )
        verifier = LocalVerifier(idp, url)
        built.append(MCPServer(name, auth=auth, token_verifier=verifier, log_level=None, **options))
        return built[0].streamable_http_app()

    async with serve(factory=build) as base:
        yield built[0], f"{base}/mcp"
