"""The answers about a client's OAuth flow, observed on the SDK's client."""

import json
from contextlib import suppress
from urllib.parse import parse_qsl

import httpx2
import pytest
from mcp.client.oauth import AuthorizationFailedError, InMemoryOAuthStore, OAuthApp

from mcp_lab.security import protected_puppy
from tests.practice.interview.proofs import ISSUER, URL, initialize, only, proof
from tests.security.signing_in import Device, agree

pytestmark = pytest.mark.anyio

OTHER = "https://other.example"


class World:
    """An MCP server, its authorization servers and a person who agrees, around the real client."""

    def __init__(self, **in_redirect):
        self.issuer, self.needs, self.in_redirect = ISSUER, "read", in_redirect
        self.registered, self.authorized, self.redeemed, self.granted = {}, [], [], {}
        self.app = OAuthApp(
            "host",
            redirect_uri="http://127.0.0.1:3000/callback/{issuer_hash}",
            authorization_handler=self.sign_in,
            store=InMemoryOAuthStore(),
            http_client_factory=self.http,
        )

    def http(self):
        return httpx2.AsyncClient(transport=httpx2.MockTransport(self.answer), trust_env=False)

    async def call(self):
        async with self.http() as http:
            response = await http.post(URL, auth=self.app.auth(URL, user_id="alice"))
        assert response.status_code == 200

    async def sign_in(self, auth, refusal):
        asked = httpx2.URL((await auth.start_authorization(refusal)).url).params
        self.authorized.append(asked)
        back = {"code": "code", "state": asked["state"], **self.in_redirect}
        await auth.finish_authorization(str(httpx2.URL(asked["redirect_uri"], params=back)))

    def answer(self, request):
        match request.url.path:
            case "/mcp":
                return self.guard(request.headers.get("Authorization", "").removeprefix("Bearer "))
            case "/.well-known/oauth-protected-resource/mcp":
                body = {"resource": URL, "authorization_servers": [self.issuer]}
            case "/.well-known/oauth-authorization-server":
                body = {
                    "issuer": self.issuer,
                    "authorization_endpoint": f"{self.issuer}/authorize",
                    "token_endpoint": f"{self.issuer}/token",
                    "registration_endpoint": f"{self.issuer}/register",
                    "response_types_supported": ["code"],
                    "code_challenge_methods_supported": ["S256"],
                    "token_endpoint_auth_methods_supported": ["client_secret_post"],
                }
            case "/register":
                self.registered[self.issuer] = json.loads(request.content)
                body = {"client_id": f"id at {self.issuer}", "client_secret": self.issuer}
            case "/token":
                issuer = f"https://{request.url.host}"
                self.redeemed.append(dict(parse_qsl(request.content.decode()), at=issuer))
                token = f"token{len(self.redeemed)}"
                self.granted[token] = issuer, self.authorized[-1]["scope"].split()
                body = {"access_token": token, "token_type": "Bearer", "refresh_token": "again"}
        return httpx2.Response(200, json=body)

    def guard(self, token):
        issuer, scopes = self.granted.get(token, (None, []))
        if issuer == self.issuer and self.needs in scopes:
            return httpx2.Response(200)
        known = issuer == self.issuer
        status, error = (403, "insufficient_scope") if known else (401, "invalid_token")
        challenge = f'Bearer error="{error}", scope="{self.needs}"'
        return httpx2.Response(status, headers={"WWW-Authenticate": challenge})


@proof
async def test_mix_up_attack():
    silent, named = World(), World(iss=OTHER)
    await silent.call()
    # Where the code's issuer goes unnamed, the other three defenses are in place and do not help.
    assert {"code", "code_verifier", "resource"} <= silent.redeemed[0].keys()
    with suppress(AuthorizationFailedError):
        await named.call()
    return only({"`iss`": named.authorized and not named.redeemed})


@proof
async def test_step_up_scopes():
    world = World()
    await world.call()
    world.needs = "write"
    await world.call()
    _, second = world.authorized
    return "for " + " and ".join(f"`{scope}`" for scope in sorted(second["scope"].split()))


@proof
async def test_new_authorization_server():
    world = World()
    await world.call()
    world.issuer = OTHER
    await world.call()
    assert {each["client_secret"] for each in world.redeemed if each["at"] == OTHER} == {OTHER}
    return only({"Register again": OTHER in world.registered})


@proof
async def test_native_application():
    world = World()
    await world.call()
    return f"`application_type`, set to `{world.registered[ISSUER]['application_type']}`"


@proof
async def test_expired_access_token():
    async with protected_puppy(agree) as (idp, url):
        device = Device(url)
        idp.token_lifetime = 0
        secret = (await device.sign_in()).refresh_token
        idp.token_lifetime = 300
        async with device.http() as http:
            assert (await http.post(url, json=initialize(), auth=device.auth)).status_code == 200
    places = {f"{idp.issuer}/token": "token endpoint", url: "MCP server"}
    [carrier] = [
        each for each in device.sent if secret in f"{each.url} {each.headers.raw} {each.content}"
    ]
    return places[str(carrier.url)]


@proof
async def test_refresh_token_used_twice():
    async with protected_puppy(agree) as (_, url):
        device = Device(url)
        tokens = await device.sign_in()
        replacement = (await device.redeem(tokens))["refresh_token"]
        reused = await device.redeem(tokens)
        replaced = await device.redeem(tokens, refresh_token=replacement)
    first = "Refuse it" if "error" in reused else "Accept it"
    return f"{first}, and {'revoke' if 'error' in replaced else 'leave'} its replacement"


@proof
async def test_access_after_revocation():
    async with protected_puppy(agree) as (idp, url):
        device = Device(url)
        tokens = await device.sign_in()
        loot = await device.redeem(tokens)
        await device.redeem(tokens)
        assert "error" in await device.redeem(tokens, refresh_token=loot["refresh_token"])

        async def is_refused(token):
            async with device.http() as http:
                headers = {"Authorization": f"Bearer {token}"}
                return (await http.post(url, json=initialize(), headers=headers)).status_code == 401

        stale = idp.mint("alice", url, loot["scope"], lifetime=-1)
        return only(
            {
                "next request": await is_refused(loot["access_token"]),
                "expires": await is_refused(stale),
            }
        )
