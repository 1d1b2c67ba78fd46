"""Claims of lesson 10 that its own cells do not run."""

import httpx2
import pytest
from mcp.client.oauth import BearerAuth, OAuthError

from mcp_lab.security import protected_puppy
from tests.practice.interview import proofs
from tests.security.signing_in import agree

pytestmark = pytest.mark.anyio


async def test_the_client_sends_no_token_over_plain_http_off_loopback():
    sent = []
    async with httpx2.AsyncClient(transport=httpx2.MockTransport(sent.append)) as http:
        with pytest.raises(OAuthError, match="(?i)https"):
            await http.post("http://puppy.example/mcp", auth=BearerAuth("token"))
    assert not sent


async def test_a_session_serves_only_the_user_who_opened_it():
    ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    async with (
        protected_puppy(agree) as (idp, url),
        httpx2.AsyncClient(timeout=60, trust_env=False) as http,
    ):
        alice, bob = (BearerAuth(idp.mint(user, url, "reviews:read")) for user in ("alice", "bob"))
        opened = await http.post(url, json=proofs.initialize(), auth=alice)
        session = {"Mcp-Session-Id": opened.headers["Mcp-Session-Id"]}
        for auth, status in [(alice, 200), (bob, 404), (None, 401)]:
            response = await http.post(url, json=ping, headers=session, auth=auth)
            assert response.status_code == status
