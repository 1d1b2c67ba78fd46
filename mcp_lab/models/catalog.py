"""The models that a host can lend, and how it chooses among them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mcp.types import (
    CreateMessageRequestParams,
    CreateMessageResult,
    CreateMessageResultWithTools,
    ModelPreferences,
)

from mcp_lab.models.client import anthropic_client, live_model, offline_client
from mcp_lab.models.errors import THINKING_COUNTS, ModelError, model_errors
from mcp_lab.models.mapping import to_messages_request, to_sampling_result
from mcp_lab.models.offline import QUICK, THOROUGH
from mcp_lab.models.thinking import THINKING, Thoughts


@dataclass(frozen=True)
class Reply:
    """A sampling result, and what it cost."""

    result: CreateMessageResult | CreateMessageResultWithTools
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Model:
    """A model, with the host's rating of it from 0 (least) to 1 (most) on each scale."""

    name: str
    cost: float = 0.5
    speed: float = 0.5
    intelligence: float = 0.5
    thoughts: Thoughts = field(default_factory=Thoughts, init=False, repr=False, compare=False)
    """Its thinking in tool loops. Whoever holds the model for a loop holds this too."""

    async def create_message(self, params: CreateMessageRequestParams) -> Reply:
        """Answer a sampling request, or raise `ModelError`."""
        request = to_messages_request(params, self.name)
        offline = self.name in (THOROUGH, QUICK)
        client = offline_client() if offline else anthropic_client()
        async with client as llm:
            with model_errors():
                message = await llm.messages.create(**self.thoughts.restored(request))
        usage = message.usage
        answered = any(block.type not in THINKING for block in message.content)
        if message.stop_reason == "max_tokens" and not (answered or offline):
            raise ModelError(
                f"The model wrote nothing within its {params.max_tokens} tokens. {THINKING_COUNTS}",
                tokens=usage.input_tokens + usage.output_tokens,
            )
        self.thoughts.remember(request, message)
        return Reply(to_sampling_result(message, params), usage.input_tokens, usage.output_tokens)


def available_models() -> list[Model]:
    """The model named by MCP_LAB_MODEL, or else the offline ones. The default comes first."""
    return [Model(live_model())] if live_model() else offline_models()


def offline_models() -> list[Model]:
    """The rule-based models, which stay offline even when MCP_LAB_MODEL is set."""
    return [
        Model(THOROUGH, cost=0.6, speed=0.4, intelligence=0.6),
        Model(QUICK, cost=0.1, speed=0.9, intelligence=0.2),
    ]


def model_id() -> str:
    """The `model` to pass to a client made by `anthropic_client()`."""
    return available_models()[0].name


def choose_model(models: Sequence[Model], preferences: ModelPreferences | None) -> Model:
    """Narrow by the first hint that matches a name, then weigh priorities. Ties go to the first."""
    wishes = preferences or ModelPreferences()
    for hint in wishes.hints or []:
        if not hint.name:
            continue
        named = [model for model in models if hint.name.lower() in model.name.lower()]
        if named:
            models = named
            break

    def score(model: Model) -> float:
        return (
            (wishes.cost_priority or 0) * (1 - model.cost)
            + (wishes.speed_priority or 0) * model.speed
            + (wishes.intelligence_priority or 0) * model.intelligence
        )

    return max(models, key=score)
