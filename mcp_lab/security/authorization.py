"""An OAuth 2.1 authorization server FOR TEACHING ONLY.

It has no login: it believes that one named user is at the browser. It knows one client, has no
revocation endpoint, and forgets its signing key and its refresh tokens when it stops. In production
this whole role belongs to an identity provider.
"""

import base64
import hashlib
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from mcp_lab.serving import serve

Consent = Callable[[str, dict[str, str]], Awaitable[bool]]

# A Client ID Metadata Document. A real server fetches it from its `client_id`; lessons run
# offline, so this server holds a copy. Neither address is ever contacted.
CLIENT: dict[str, Any] = {
    "client_id": "https://host.example/client.json",
    "client_name": "MCP Lab host",
    "redirect_uris": ["https://host.example/callback/cimd"],
    "grant_types": ["authorization_code", "refresh_token"],
    "token_endpoint_auth_method": "none",
}
CODE_LIFETIME = 60
TOKEN_LIFETIME = 300
OFFLINE_ACCESS = "offline_access"
"""The scope with which a client asks for a refresh token."""


@dataclass
class _Approval:
    """What the person agreed to at one sign-in. All of its refresh tokens share it."""

    resource: str
    scope: str
    refresh_token: str | None = None
    """The only one that still works."""


class AuthServer:
    """Issues audience-bound JWTs through the authorization code flow with PKCE.

    A refresh token works once. Using it again revokes the one that replaced it.
    """

    grants: tuple[str, ...] = ("authorization_code", "refresh_token")
    client_authentication: tuple[str, ...] = ("none",)

    def __init__(self, user: str, consent: Consent | None) -> None:
        self.issuer = ""
        self.token_lifetime = TOKEN_LIFETIME
        """In seconds, for the access tokens that `/token` issues from now on."""
        self._user = user
        self._consent = consent
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._codes: dict[str, tuple[Mapping[str, str], float]] = {}
        self._approvals: dict[str, _Approval] = {}  # by refresh token, spent ones included

    def mint(
        self, user: str, audience: str, scope: str, *, lifetime: int = TOKEN_LIFETIME, **more: Any
    ) -> str:
        """Sign an access token with no questions asked. A negative lifetime makes a stale one.

        Other keywords are claims.
        """
        expires = int(time.time()) + lifetime
        claims = {
            "iss": self.issuer,
            "sub": user,
            "aud": audience,
            "scope": scope,
            "client_id": CLIENT["client_id"],
            "iat": expires - abs(lifetime),
            "exp": expires,
            "jti": secrets.token_urlsafe(),
            **more,
        }
        return jwt.encode(claims, self._key, "ES256", headers={"kid": "lab", "typ": "at+jwt"})

    def claims(self, token: str, audience: str) -> dict[str, Any] | None:
        """What a token says, if it is ours, unexpired and meant for `audience`."""
        key = self._key.public_key()
        try:
            return jwt.decode(token, key, ["ES256"], issuer=self.issuer, audience=audience)
        except jwt.PyJWTError:
            return None

    def app(self, issuer: str) -> Starlette:
        self.issuer = issuer
        return Starlette(
            routes=[
                Route("/.well-known/oauth-authorization-server", self._metadata),
                Route("/jwks", self._public_keys),
                Route("/authorize", self._authorize),
                Route("/token", self._token, methods=["POST"]),
            ]
        )

    async def _metadata(self, request: Request) -> Response:
        return JSONResponse(
            {
                "issuer": self.issuer,
                "authorization_endpoint": f"{self.issuer}/authorize",
                "token_endpoint": f"{self.issuer}/token",
                "jwks_uri": f"{self.issuer}/jwks",
                "response_types_supported": ["code"],
                "grant_types_supported": self.grants,
                "scopes_supported": [OFFLINE_ACCESS] if "refresh_token" in self.grants else [],
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": self.client_authentication,
                "client_id_metadata_document_supported": True,
                "authorization_response_iss_parameter_supported": True,
            }
        )

    async def _public_keys(self, request: Request) -> Response:
        key = ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        return JSONResponse({"keys": [{**key, "kid": "lab", "use": "sig", "alg": "ES256"}]})

    async def _authorize(self, request: Request) -> Response:
        asked = dict(request.query_params)
        # These two are answered in place: a redirect would go wherever the request said.
        if asked.get("client_id") != CLIENT["client_id"]:
            return _refuse("invalid_client", "Unknown client_id")
        if asked.get("redirect_uri") not in CLIENT["redirect_uris"]:
            return _refuse("invalid_request", "The client's document does not list redirect_uri")
        answer = await self._decide(asked)
        if "state" in asked:
            answer["state"] = asked["state"]
        query = urlencode({**answer, "iss": self.issuer})
        return RedirectResponse(f"{asked['redirect_uri']}?{query}", status_code=302)

    async def _decide(self, asked: Mapping[str, str]) -> dict[str, str]:
        if asked.get("response_type") != "code":
            return _error("unsupported_response_type", "Only response_type=code is supported")
        if asked.get("code_challenge_method") != "S256" or not asked.get("code_challenge"):
            return _error("invalid_request", "PKCE with S256 is required")
        if not asked.get("resource"):
            return _error("invalid_target", "Name the MCP server in resource")
        details = {
            "Signed in as": self._user,
            "Server": asked["resource"],
            "Scopes": asked.get("scope", ""),
            "Returns to": asked["redirect_uri"],
        }
        question = f"Let {CLIENT['client_name']} act for you?"
        if self._consent is None or not await self._consent(question, details):
            return _error("access_denied", "The person did not approve")
        code = secrets.token_urlsafe()
        self._codes[code] = asked, time.monotonic() + CODE_LIFETIME
        return {"code": code}

    async def _token(self, request: Request) -> Response:
        async with request.form() as form:
            sent = {name: str(value) for name, value in form.items()}
        if sent.get("grant_type") == "authorization_code":
            return self._redeem_code(sent)
        if sent.get("grant_type") == "refresh_token":
            return self._refresh(sent)
        return _refuse("unsupported_grant_type", f"Use one of: {', '.join(self.grants)}")

    def _redeem_code(self, sent: Mapping[str, str]) -> Response:
        # Any attempt spends the code, so a thief gets one guess at the verifier.
        asked, deadline = self._codes.pop(sent.get("code", ""), (None, 0.0))
        if asked is None or time.monotonic() > deadline:
            return _refuse("invalid_grant", "The code is unknown, used or expired")
        if _challenge(sent.get("code_verifier", "")) != asked["code_challenge"]:
            return _refuse("invalid_grant", "The code_verifier does not match the code_challenge")
        for name in ("client_id", "redirect_uri", "resource"):
            if sent.get(name) != asked[name]:
                return _refuse("invalid_grant", f"The code was issued for another {name}")
        approval = _Approval(asked["resource"], asked.get("scope", ""))
        return self._tokens_for(approval, approval.scope)

    def _refresh(self, sent: Mapping[str, str]) -> Response:
        approval = self._approvals.get(sent.get("refresh_token", ""))
        if approval is None or approval.refresh_token is None:
            return _refuse("invalid_grant", "The refresh token is unknown or revoked")
        if sent.get("client_id") != CLIENT["client_id"]:
            return _refuse("invalid_grant", "The refresh token was issued for another client_id")
        if sent["refresh_token"] != approval.refresh_token:
            # Two parties have held it, and nothing says which of them is the thief.
            approval.refresh_token = None
            return _refuse("invalid_grant", "The refresh token was used before. Sign in again")
        if sent.get("resource") != approval.resource:
            return _refuse("invalid_target", "The refresh token was issued for another resource")
        scope = sent.get("scope") or approval.scope
        if not set(scope.split()) <= set(approval.scope.split()):
            return _refuse("invalid_scope", f"The person approved only: {approval.scope}")
        return self._tokens_for(approval, scope)

    def _tokens_for(self, approval: _Approval, scope: str) -> Response:
        lifetime = self.token_lifetime
        body = {
            "access_token": self.mint(self._user, approval.resource, scope, lifetime=lifetime),
            "token_type": "Bearer",
            "expires_in": lifetime,
            "scope": scope,
        }
        if OFFLINE_ACCESS in approval.scope.split():
            approval.refresh_token = secrets.token_urlsafe()
            self._approvals[approval.refresh_token] = approval
            body["refresh_token"] = approval.refresh_token
        return JSONResponse(body, headers={"Cache-Control": "no-store"})


@asynccontextmanager
async def auth_server(
    consent: Consent | None = None, *, user: str = "alice"
) -> AsyncIterator[AuthServer]:
    """Run the teaching server on loopback. `consent`, such as `host.confirm`, is its consent page.

    Without one, every authorization request is denied.
    """
    server = AuthServer(user, consent)
    async with serve(factory=server.app):
        yield server


def _challenge(verifier: str) -> str:
    digest = hashlib.sha256(verifier.encode()).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def _error(code: str, description: str) -> dict[str, str]:
    return {"error": code, "error_description": description}


def _refuse(code: str, description: str) -> Response:
    return JSONResponse(_error(code, description), status_code=400)
