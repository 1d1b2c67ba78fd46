import base64
import hashlib

import httpx2
import jwt
import pytest

from mcp_lab.security import CLIENT, auth_server, authorization

pytestmark = pytest.mark.anyio

VERIFIER = "a-verifier-that-is-long-enough-for-rfc-7636-to-allow"
DIGEST = hashlib.sha256(VERIFIER.encode()).digest()
GRANT = {
    "client_id": CLIENT["client_id"],
    "redirect_uri": CLIENT["redirect_uris"][0],
    "resource": "https://puppy.example/mcp",
}
ASK = GRANT | {
    "response_type": "code",
    "scope": "reviews:read",
    "state": "a b&c",
    "code_challenge": base64.urlsafe_b64encode(DIGEST).decode().rstrip("="),
    "code_challenge_method": "S256",
}


async def approve(question, details):
    return True


async def reject(question, details):
    return False


@pytest.fixture
async def http():
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
        yield client


async def authorize(http, idp, **changes):
    response = await http.get(f"{idp.issuer}/authorize", params=ASK | changes)
    return httpx2.URL(response.headers["location"]).params


async def redeem(http, idp, code, /, **changes):
    form = GRANT | {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
    return (await http.post(f"{idp.issuer}/token", data=form | changes)).json()


async def test_an_approved_code_buys_a_token_for_what_the_person_saw(http):
    shown = {}

    async def consent(question, details):
        shown.update(details)
        return True

    async with auth_server(consent, user="bob") as idp:
        callback = await authorize(http, idp)
        token = (await redeem(http, idp, callback["code"]))["access_token"]
        (key,) = (await http.get(f"{idp.issuer}/jwks")).json()["keys"]
    assert (callback["state"], callback["iss"]) == ("a b&c", idp.issuer)
    assert "d" not in key
    claims = jwt.decode(token, jwt.PyJWK(key), audience=shown["Server"], issuer=idp.issuer)
    assert claims["sub"] == shown["Signed in as"] == "bob"
    assert claims["scope"] == shown["Scopes"] == "reviews:read"


@pytest.mark.parametrize(
    ("consent", "changes", "error"),
    [
        (reject, {}, "access_denied"),
        (None, {}, "access_denied"),
        (approve, {"code_challenge": ""}, "invalid_request"),
        (approve, {"code_challenge_method": "plain"}, "invalid_request"),
        (approve, {"response_type": "token"}, "unsupported_response_type"),
        (approve, {"resource": ""}, "invalid_target"),
    ],
)
async def test_no_code_without_consent_pkce_and_a_resource(http, consent, changes, error):
    async with auth_server(consent) as idp:
        callback = await authorize(http, idp, **changes)
    assert callback["error"] == error and "code" not in callback


async def test_an_error_in_the_consent_page_is_not_consent(http):
    async def broken(question, details):
        raise RuntimeError

    async with auth_server(broken) as idp:
        response = await http.get(f"{idp.issuer}/authorize", params=ASK)
    assert response.status_code == 500 and "location" not in response.headers


@pytest.mark.parametrize("field", ["client_id", "redirect_uri"])
async def test_never_redirects_for_a_stranger(http, field):
    async with auth_server(approve) as idp:
        asked = ASK | {field: "https://stranger.example/x"}
        response = await http.get(f"{idp.issuer}/authorize", params=asked)
    assert response.status_code == 400 and "location" not in response.headers


@pytest.mark.parametrize("field", ["code_verifier", "client_id", "redirect_uri", "resource"])
async def test_a_wrong_field_is_refused_and_spends_the_code(http, field):
    async with auth_server(approve) as idp:
        code = (await authorize(http, idp))["code"]
        refusal = await redeem(http, idp, code, **{field: "wröng"})
        assert refusal["error"] == "invalid_grant" and field in refusal["error_description"]
        assert (await redeem(http, idp, code))["error"] == "invalid_grant"


async def test_a_code_works_once(http):
    async with auth_server(approve) as idp:
        code = (await authorize(http, idp))["code"]
        assert "access_token" in await redeem(http, idp, code)
        assert (await redeem(http, idp, code))["error"] == "invalid_grant"


async def test_a_code_expires(http, monkeypatch):
    monkeypatch.setattr(authorization, "CODE_LIFETIME", -1)
    async with auth_server(approve) as idp:
        code = (await authorize(http, idp))["code"]
        assert (await redeem(http, idp, code))["error"] == "invalid_grant"


async def test_there_is_no_other_grant(http):
    async with auth_server(approve) as idp:
        refusal = await redeem(http, idp, "", grant_type="client_credentials")
    assert refusal["error"] == "unsupported_grant_type"


@pytest.mark.parametrize("scope", ["reviews:read", "reviews:read offline_access"])
async def test_a_refresh_token_comes_only_with_offline_access(http, scope):
    async with auth_server(approve) as idp:
        tokens = await redeem(http, idp, (await authorize(http, idp, scope=scope))["code"])
    assert ("refresh_token" in tokens) == ("offline_access" in scope)
