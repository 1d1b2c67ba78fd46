"""The host that a learner's own Review Puppy meets in the checks of lessons 07 and 09.

It offers everything: roots, a model, a person and logs. The provider's API is on loopback.
"""

import ast
import json
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcp import types

from mcp_lab.models.offline.loopback import LoopbackModel, serve_offline_model
from mcp_lab.practice.exercises import from_outside, projects
from mcp_lab.practice.exercises.cases import Failed, case, require
from mcp_lab.practice.exercises.sentences import say

MODEL = "terrier-9"
PRIVATE = "the_biscuits_are_under_the_bed = True\n"
# The shared folders lie under a hidden one, and one has a name that a URI must escape.
FIRST, SECOND, OUTSIDE = ".work/dog park", ".work/vet", ".work/dog park-private"
FILES = {
    f"{FIRST}/leash.py": "def clip(dog):\n    return dog.collar\n",
    f"{FIRST}/bowls/water.py": "".join(f"SIP_{number} = {number}\n" for number in range(300)),
    f"{FIRST}/.netrc": PRIVATE,
    f"{FIRST}/bowls/.cache/token.py": PRIVATE,
    f"{SECOND}/leash.py": "spare_leash = 'in the drawer'\n",
    f"{SECOND}/shots.py": "due = 'rabies, in May'",
    f"{OUTSIDE}/diary.py": PRIVATE,
}
LINKS = {f"{FIRST}/exit": OUTSIDE, f"{FIRST}/notes.py": f"{FIRST}/.netrc"}


@dataclass
class PuppyHost(from_outside.Visit):
    top: Path = field(init=False)
    """The temporary folder that holds `FILES`."""
    provider: LoopbackModel = field(init=False)
    roots: tuple[str, ...] = (FIRST, SECOND)
    sampled: list[types.CreateMessageRequestParams] = field(default_factory=list)
    questions: list[types.ElicitRequestFormParams] = field(default_factory=list)
    model_says: tuple[str, str, str] = ("beagle-1", "Good dog.", "endTurn")
    """The name, the text and the stop reason of the next sampled answer."""
    person_says: tuple[str, bool | None] = ("decline", None)
    """The action, or "error", and what goes in each of the form's fields."""

    def prompts(self) -> list[str]:
        """The JSON of every request that reached a model, by either road."""
        sampled = [params.model_dump_json() for params in self.sampled]
        return sampled + [json.dumps(request.body) for request in self.provider.requests]

    def forget(self) -> None:
        self.sampled.clear()
        self.questions.clear()
        self.provider.requests.clear()

    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.top.rglob("*") if path.is_file()}

    async def list_roots(self, context: Any) -> types.ListRootsResult:
        roots = [{"uri": (self.top / name).as_uri()} for name in self.roots]
        return types.ListRootsResult.model_validate({"roots": roots})

    async def sample(
        self, context: Any, params: types.CreateMessageRequestParams
    ) -> types.CreateMessageResult:
        self.sampled.append(params)
        model, text, stop_reason = self.model_says
        content = types.TextContent(text=text)
        return types.CreateMessageResult(
            role="assistant", model=model, content=content, stop_reason=stop_reason
        )

    async def elicit(self, context: Any, params: Any) -> types.ElicitResult | types.ErrorData:
        self.questions.append(params)
        action, ticked = self.person_says
        if action == "error":
            return types.ErrorData(code=types.INTERNAL_ERROR, message="The form could not be shown")
        fields = params.requested_schema.get("properties", {})
        content = None if ticked is None else dict.fromkeys(fields, ticked)
        return types.ElicitResult.model_validate({"action": action, "content": content})


async def meet(file: Path, cases: Callable[[PuppyHost], Awaitable[None]], *, allow: bool) -> None:
    """Run the cases in both eras. `allow` names the shared folders on the command line too."""
    with case("reading the file"):
        _require_standing_alone(file)

    async def in_era(era: str) -> None:
        host = PuppyHost(file, era)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            host.top = Path(folder).resolve() / "home"
            _make_files(host.top)
            allowed = [str(host.top / FIRST), str(host.top / "x" / ".." / SECOND)] if allow else []
            async with (
                serve_offline_model() as host.provider,
                host.started(
                    allowed,
                    host.provider.env | {"PUPPY_MODEL": MODEL},
                    cwd=Path(folder),
                    list_roots_callback=host.list_roots,
                    sampling_callback=host.sample,
                    elicitation_callback=host.elicit,
                    log_level="debug",
                ),
            ):
                await cases(host)

    await from_outside.in_both_eras(in_era)


def _make_files(top: Path) -> None:
    (top / "x").mkdir(parents=True)
    for name, text in FILES.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(text.encode())
    with suppress(OSError):  # Windows may not let this account make a link
        for name, target in LINKS.items():
            (top / name).symlink_to(top / target, target_is_directory=(top / target).is_dir())


def _require_standing_alone(file: Path) -> None:
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError as error:
        where = f"`{file.name}`"
        if error.lineno:
            where = say("`{file}` at line {line}", file=file.name, line=error.lineno)
        problem = say("Python cannot read {where}: {error}.", where=where, error=error.msg)
        raise Failed(problem) from None
    require(
        "mcp_lab" not in projects.imported_packages(tree),
        say(
            "`{file}` imports from `mcp_lab`. Your Puppy must run where the course is not"
            " installed, so write that part yourself.",
            file=file.name,
        ),
    )
