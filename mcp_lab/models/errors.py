"""What a failed model call tells the learner."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

THINKING_COUNTS = "A model that thinks first spends the same tokens on that, so raise the limit."


class ModelError(Exception):
    """A model call failed. The message says why and what to do, and never holds a key."""

    def __init__(self, message: str, *, tokens: int = 0) -> None:
        super().__init__(message)
        self.tokens = tokens
        """What the call cost all the same."""


@contextmanager
def model_errors() -> Iterator[None]:
    """Turn the Anthropic SDK's exceptions into `ModelError`."""
    import anthropic

    try:
        yield
    except anthropic.APITimeoutError as error:
        raise ModelError(
            "The model timed out. Try again, or lower max_tokens if it runs on a slow machine."
        ) from error
    except anthropic.APIConnectionError as error:
        raise ModelError(
            "Could not reach the model. Check the network and, if you set ANTHROPIC_BASE_URL, "
            "that it starts with http:// or https:// and that a server is listening there."
        ) from error
    except anthropic.APIStatusError as error:
        # Not chained: a traceback would print the SDK's own message, which can repeat the key.
        raise ModelError(_without_keys(_explain(error.status_code, error.body))) from None


def _without_keys(text: str) -> str:
    headers = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
    keys = [os.environ.get(f"ANTHROPIC_{name}", "") for name in ("API_KEY", "AUTH_TOKEN")]
    keys += [line.partition(":")[2].strip().removeprefix("Bearer ") for line in headers]
    keys = [key.strip() for key in keys if key.strip()]
    for key in sorted(keys, key=len, reverse=True):  # longest first, as one may contain another
        text = text.replace(key, "<key>")
    return text


def _explain(status: int, body: object) -> str:
    match status, body:
        case 401, _:
            # The endpoint's own words are left out, because some repeat the key.
            return "The model's endpoint rejected the API key (401). Check ANTHROPIC_API_KEY."
        case 403, _:
            return "The API key may not use this model (403). Check the key and MCP_LAB_MODEL."
        case 404, _:
            return (
                "The endpoint has no such model (404). Check MCP_LAB_MODEL, and that "
                "ANTHROPIC_BASE_URL, if set, does not end in /v1."
            )
        case 429, _:
            return "The model's rate limit was reached (429). Wait a little and try again."
        case 400, {"error": {"message": str(detail)}} if "tool_choice" in detail:
            return (
                "This model cannot be forced to call a tool (400). Use the tool choice `auto`, and"
                f" ask for the tool in the prompt. The endpoint said: {detail}"
            )
        case _, {"error": {"message": str(detail)}} if status < 500:
            return f"The model's endpoint refused the request ({status}): {detail}"
        case _:
            return f"The model's endpoint failed or is overloaded ({status}). Try again later."
