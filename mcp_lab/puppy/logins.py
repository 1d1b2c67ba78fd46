"""Review Puppy over loopback HTTP, with a login for whoever the lesson names."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from mcp import Client
from mcp.client.oauth import BearerAuth
from mcp.server import MCPServer
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.extension import Extension

from mcp_lab.serving import serve

ISSUER = "https://login.example"


@asynccontextmanager
async def serve_with_logins(extension: Extension) -> AsyncIterator[Callable[[str], Client]]:
    """Yields `log_in(name)`, which makes a client with a token of that person's own."""
    issued: dict[str, AccessToken] = {}

    class Verifier:
        async def verify_token(self, token: str) -> AccessToken | None:
            return issued.get(token)

    auth = AuthSettings.model_validate({"issuer_url": ISSUER, "resource_server_url": None})
    server = MCPServer("Review Puppy", extensions=[extension], auth=auth, token_verifier=Verifier())
    async with serve(server.streamable_http_app()) as url:

        def log_in(name: str) -> Client:
            token = secrets.token_urlsafe(32)
            issued[token] = AccessToken(
                token=token, client_id="host", subject=name, claims={"iss": ISSUER}, scopes=[]
            )
            return Client(f"{url}/mcp", auth=BearerAuth(token))

        yield log_in
