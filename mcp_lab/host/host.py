"""The host's policy, as the three callbacks that an SDK `Client` takes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike

from mcp import types
from mcp.client import ClientRequestContext

from mcp_lab.host import sampling
from mcp_lab.host.budget import Budget, OverBudget
from mcp_lab.host.links import UnsafeLink, parse_link
from mcp_lab.host.questions import Answer, Question, ShowsProgress, User
from mcp_lab.host.roots import Roots
from mcp_lab.host.schemas import UnsupportedForm, from_schema
from mcp_lab.host.script import Press
from mcp_lab.models import Model, ModelError, available_models, choose_model
from mcp_lab.models.catalog import Reply
from mcp_lab.notebook.language import _

REFUSED = -1  # the specification's code for a sampling request that the person rejects


class Host:
    """Holds the roots, the models and the budget, and asks its user before it uses them.

    The user is the person at the notebook, unless `user` says otherwise. When the notebook runs
    with nobody there, the `unattended` buttons are pressed in order; after those, the answer is no.
    """

    def __init__(
        self,
        *,
        roots: Iterable[str | PathLike[str]] = (),
        budget: Budget | None = None,
        models: Sequence[Model] | None = None,
        unattended: Iterable[str | Press] = (),
        user: User | None = None,
    ) -> None:
        if user is None:
            from mcp_lab.host.person import Person

            user = Person(unattended)
        self.user = user
        self.roots = Roots(roots)
        self.budget = budget or Budget()
        self.models = models
        self.history: list[tuple[Question, Answer]] = []
        self._lent: dict[Model, Model] = {}

    async def sample(
        self, context: ClientRequestContext, params: types.CreateMessageRequestParams
    ) -> types.CreateMessageResult | types.CreateMessageResultWithTools | types.ErrorData:
        """The `sampling_callback`: review the prompt, call the model, review the answer."""
        if params.max_tokens < 1:
            return types.ErrorData(code=types.INVALID_PARAMS, message="maxTokens must be positive")
        try:
            return await self._sample(_server_name(context), params)
        except OverBudget as error:
            return types.ErrorData(code=REFUSED, message=str(error))
        except ModelError as error:
            return types.ErrorData(code=types.INTERNAL_ERROR, message=str(error))

    async def _sample(
        self, server: str, params: types.CreateMessageRequestParams
    ) -> types.CreateMessageResult | types.CreateMessageResultWithTools | types.ErrorData:
        allowed = self.budget.allowance(sampling.estimate_tokens(params), params.max_tokens)
        models = available_models() if self.models is None else self.models
        model = choose_model(models, params.model_preferences)
        # The same object each time, since it holds the thinking that a tool loop must send back.
        model = self._lent.setdefault(model, model)
        facts = {_("Model"): model.name, _("Budget"): str(self.budget)}
        if allowed < params.max_tokens:
            too_many = _("{count:,} tokens, more than the budget has left")
            facts[_("Asked for")] = too_many.format(count=params.max_tokens)
        fields = sampling.prompt_fields(params, allowed)
        title = _("{server} wants to use your model").format(server=server)
        question = Question("prompt", title, "", facts, fields)
        answer = await self._ask(question)
        if answer.button != question.yes:
            return types.ErrorData(code=REFUSED, message="User rejected sampling request")

        reply = await self._call_within_budget(model, sampling.edit_prompt(params, answer.values))

        facts = {_("Model"): reply.result.model, _("Stop reason"): str(reply.result.stop_reason)}
        fields = sampling.reply_fields(reply.result)
        title = _("Send this answer to {server}?").format(server=server)
        question = Question("reply", title, "", facts, fields)
        answer = await self._ask(question)
        if answer.button != question.yes:
            return types.ErrorData(code=REFUSED, message="User rejected the model's answer")
        return sampling.edit_reply(reply.result, answer.values)

    async def _call_within_budget(
        self, model: Model, params: types.CreateMessageRequestParams
    ) -> Reply:
        """Reserve the most that the call can cost, and then charge what it did cost."""
        prompt_tokens = sampling.estimate_tokens(params)
        params.max_tokens = self.budget.reserve(prompt_tokens, params.max_tokens)
        reserved = prompt_tokens + params.max_tokens
        used = 0
        try:
            with ExitStack() as shown:
                if isinstance(self.user, ShowsProgress):
                    shown.enter_context(self.user.waiting_for(model.name))
                reply = await model.create_message(params)
            used = reply.input_tokens + reply.output_tokens
        except ModelError as error:
            used = error.tokens
            raise
        finally:
            self.budget.settle(reserved, used)
        return reply

    async def elicit(
        self, context: ClientRequestContext, params: types.ElicitRequestParams
    ) -> types.ElicitResult | types.ErrorData:
        """The `elicitation_callback`: show a form, or ask before offering a link."""
        server = _server_name(context)
        try:
            if isinstance(params, types.ElicitRequestURLParams):
                title = _("{server} wants you to open a page").format(server=server)
                question = Question("link", title, params.message, link=parse_link(params.url))
            else:
                fields = from_schema(params.requested_schema)
                title = _("{server} asks").format(server=server)
                question = Question("form", title, params.message, fields=fields)
        except (UnsafeLink, UnsupportedForm) as error:
            return types.ErrorData(code=types.INVALID_PARAMS, message=f"Cannot ask this: {error}")
        answer = await self._ask(question)
        if answer.button == question.yes:
            content = dict(answer.values) if question.kind == "form" else None
            return types.ElicitResult(action="accept", content=content)
        return types.ElicitResult(action="decline" if answer.button == "Decline" else "cancel")

    async def list_roots(self, context: ClientRequestContext) -> types.ListRootsResult:
        """The `list_roots_callback`: the workspace folders as they are now."""
        roots = [{"uri": path.as_uri(), "name": path.name} for path in self.roots.paths]
        return types.ListRootsResult.model_validate({"roots": roots})

    async def confirm(self, title: str, details: Mapping[str, object] | None = None) -> bool:
        """Ask the user a question of the host's own, such as whether a risky tool may run."""
        facts = {name: str(value) for name, value in (details or {}).items()}
        question = Question("confirm", title, facts=facts)
        return (await self._ask(question)).button == question.yes

    async def _ask(self, question: Question) -> Answer:
        answer = await self.user.ask(question)
        self.history.append((question, answer))
        return answer


def _server_name(context: ClientRequestContext) -> str:
    info = context.session.server_info
    return f"“{info.name}”" if info and info.name else _("An unnamed server")
