"""Making the Anthropic client, for the offline endpoint or a real one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from mcp_lab.models.errors import ModelError
from mcp_lab.models.replies import require_a_message

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

TIMEOUT_SECONDS = 300.0  # a local model on a CPU may write only a few tokens a second


def live_model() -> str:
    """The real model that the learner opted in to, or "" when offline."""
    return os.environ.get("MCP_LAB_MODEL", "").strip()


def model_env() -> dict[str, str]:
    """What a stdio server needs in its `env` to use the same model. Offline, that is nothing."""
    if not live_model():
        return {}
    names = (
        "MCP_LAB_MODEL",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_CUSTOM_HEADERS",
        *(f"{kind}_PROXY" for kind in ("HTTP", "HTTPS", "ALL", "NO")),
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
    )
    return {name: value for name, value in os.environ.items() if name.upper() in names}


def anthropic_client() -> "AsyncAnthropic":
    """A new client. Close it, or use it in `async with`."""
    if not live_model():
        return offline_client()
    return _client(**_live_settings(), middleware=[require_a_message])


def offline_client() -> "AsyncAnthropic":
    import httpx2

    from mcp_lab.models.offline.endpoint import handle

    in_process = httpx2.AsyncClient(transport=httpx2.MockTransport(handle), trust_env=False)
    with _anthropic_variables_hidden():
        return _client(api_key="offline", base_url="http://offline.invalid", http_client=in_process)


def _live_settings() -> dict[str, Any]:
    key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
    token = os.environ.get("ANTHROPIC_AUTH_TOKEN", "").strip()
    url = os.environ.get("ANTHROPIC_BASE_URL", "").strip()
    if not (key or token or url):
        raise ModelError(
            f"MCP_LAB_MODEL is {live_model()}, but ANTHROPIC_API_KEY is not set. Set it (for a "
            "stdio server, in its env), or unset MCP_LAB_MODEL to use the offline engine."
        )
    if not (key + token).isascii() or not (key + token).isprintable():
        raise ModelError("ANTHROPIC_API_KEY holds a character that no key has. Paste it again.")
    # A local server needs no key, but the SDK will not send a request without one.
    return {"api_key": key or token or "none", "base_url": url or "https://api.anthropic.com"}


def _client(**settings: Any) -> "AsyncAnthropic":
    from anthropic import AsyncAnthropic, Timeout

    return AsyncAnthropic(
        timeout=Timeout(TIMEOUT_SECONDS, connect=10),
        max_retries=1,
        # Given explicitly, so that no environment variable can put prompts into spans.
        open_telemetry={"traces": {"content_mode": "metadata_only"}},
        **settings,
    )


@contextmanager
def _anthropic_variables_hidden() -> Iterator[None]:
    """The SDK reads some on import and some on construction, whatever arguments it is given."""
    hidden = {n: os.environ.pop(n) for n in list(os.environ) if n.startswith("ANTHROPIC_")}
    try:
        yield
    finally:
        os.environ.update(hidden)
