"""The SDK's OAuth client, signed in at the teaching authorization server."""

import httpx2
from mcp.client.oauth import InMemoryOAuthStore, OAuthApp

from mcp_lab.security import CLIENT


async def agree(question, details):
    return True


class Device:
    """One copy of a host. `sent` holds each request that it made."""

    def __init__(self, url, store=None):
        self.sent = []
        app = OAuthApp(
            CLIENT["client_name"],
            client_metadata_url=CLIENT["client_id"],
            redirect_uri="https://host.example/callback/{issuer_hash}",
            store=InMemoryOAuthStore() if store is None else store,
            http_client_factory=self.http,
        )
        self.auth = app.auth(url, user_id="alice")

    def http(self):
        async def note(request):
            await request.aread()
            self.sent.append(request)

        return httpx2.AsyncClient(timeout=60, trust_env=False, event_hooks={"request": [note]})

    async def sign_in(self):
        request = await self.auth.start_authorization(session_id="browser")
        async with self.http() as browser:
            redirect = await browser.get(request.url)
        await self.auth.finish_authorization(redirect.headers["Location"], session_id="browser")
        return await self.auth.get_tokens()

    async def redeem(self, tokens, **changes):
        """Send a refresh token by hand, as a thief would, and return the answer."""
        form = {
            "grant_type": "refresh_token",
            "refresh_token": tokens.refresh_token,
            "client_id": CLIENT["client_id"],
            "resource": tokens.resource,
        }
        async with self.http() as http:
            endpoint = tokens.authorization_server.token_endpoint
            return (await http.post(endpoint, data=form | changes)).json()
