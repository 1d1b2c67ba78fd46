"""A protected Review Puppy like the one that lesson 10 builds, for a client to sign in to."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from mcp.server import MCPServer
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from starlette.types import ASGIApp

from mcp_lab.security.authorization import AuthServer, Consent, auth_server
from mcp_lab.serving import serve


@dataclass(frozen=True)
class LocalVerifier:
    """Checks tokens with the key of an authorization server in the same process."""

    idp: AuthServer
    audience: str

    async def verify_token(self, token: str) -> AccessToken | None:
        claims = self.idp.claims(token, self.audience)
        if claims is None:
            return None
        return AccessToken(
            token=token,
            client_id=claims["client_id"],
            subject=claims["sub"],
            scopes=claims["scope"].split(),
            expires_at=claims["exp"],
            resource=self.audience,
            claims=claims,
        )


def whoami() -> str:
    """Say whose token this is."""
    caller = get_access_token()
    return f"Puppy takes you for {caller.subject if caller else 'nobody'}."


@asynccontextmanager
async def protected_puppy(consent: Consent) -> AsyncIterator[tuple[AuthServer, str]]:
    """Run an authorization server, and a Puppy that trusts it. Yields the first and Puppy's URL."""
    async with auth_server(consent) as idp:

        def build(base: str) -> ASGIApp:
            url = f"{base}/mcp"
            settings = AuthSettings.model_validate(
                {
                    "issuer_url": idp.issuer,
                    "resource_server_url": url,
                    "required_scopes": ["reviews:read"],
                    "validate_token_resource": True,
                }
            )
            verifier = LocalVerifier(idp, url)
            server = MCPServer(
                "review-puppy", auth=settings, token_verifier=verifier, log_level=None
            )
            server.add_tool(whoami)
            return server.streamable_http_app()

        async with serve(factory=build) as base:
            yield idp, f"{base}/mcp"
