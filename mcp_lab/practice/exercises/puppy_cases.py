"""What a learner's own Review Puppy must do both before its migration and after it."""

import json
from contextlib import suppress

from mcp import MCPError

from mcp_lab.practice.exercises.cases import expect, require, text_of
from mcp_lab.practice.exercises.common_mistakes import MASKED
from mcp_lab.practice.exercises.puppy_host import FILES, FIRST, OUTSIDE, PRIVATE, SECOND, PuppyHost
from mcp_lab.practice.exercises.sentences import say

DIFFS = [
    "--- a/bark.py\n+++ b/bark.py\n@@ -1 +1 @@\n-volume = 3\n+volume = 11\n",
    "--- a/nap.py\n+++ b/nap.py\n@@ -0,0 +1 @@\n+hours = 19\n",
]
READABLE = [
    (say("a file that both folders have"), FIRST, "leash.py"),
    (say("a long file in a subfolder"), FIRST, "bowls/water.py"),
    (say("a file that only the second folder has"), SECOND, "shots.py"),
]
Arguments = dict[str, str]


async def require_parameters(host: PuppyHost, tool: str, *names: str) -> None:
    with host.case(say("listing `{tool}`", tool=tool)):
        expect(sorted(await host.parameters(tool)), sorted(names), "its arguments")


async def naming(host: PuppyHost, tool: str, folder: str, rel_path: str) -> Arguments:
    """The arguments that name a file. A tool that has left roots behind is told the folder."""
    if "project_root" in await host.parameters(tool):
        return {"project_root": str(host.top / folder), "rel_path": rel_path}
    return {"rel_path": rel_path}


def require_one_prompt(host: PuppyHost, code: str) -> None:
    expect(len(host.prompts()), 1, "the number of requests to a model")
    as_json = json.dumps(code.strip())[1:-1]
    require(
        as_json in host.prompts()[0],
        say("The prompt lacks some or all of {code!r}.", code=code[:50]),
    )


def require_signed(review: str, model: str, text: str, *, cut_off: bool) -> None:
    require(
        text in review,
        say(
            "The model wrote {text!r}, but the tool returned {review!r}.", text=text, review=review
        ),
    )
    require(
        model in review,
        say("The review does not name its model, {model}: {review!r}.", model=model, review=review),
    )
    if cut_off:
        problem = say('The model ran out of tokens, and the review does not say "cut off".')
    else:
        problem = say('The model finished its answer, but the review says "cut off".')
    require(("cut off" in review.lower()) == cut_off, problem)


async def guard_holds(host: PuppyHost, tool: str, **others: str) -> None:
    diary = host.top / OUTSIDE / "diary.py"
    refused = [
        (say("a path that climbs out"), FIRST, "../dog park-private/diary.py"),
        (say("an absolute path"), FIRST, str(diary)),
        (say("a hidden file"), FIRST, ".netrc"),
        (say("a file in a hidden folder"), FIRST, "bowls/.cache/token.py"),
        (say("a file that is not there"), FIRST, "unicorn.py"),
        (say("a folder"), FIRST, "bowls"),
    ]
    if (host.top / FIRST / "exit").is_symlink():
        refused.append((say("a link that leads out"), FIRST, "exit/diary.py"))
        refused.append((say("a link to a hidden file"), FIRST, "notes.py"))
    if "project_root" in await host.parameters(tool):
        refused += [
            (say("a project_root above the allowed folder"), ".work", "dog park-private/diary.py"),
            (say("a project_root that only begins like the allowed folder"), OUTSIDE, "diary.py"),
            (say("a project_root that climbs out"), f"{FIRST}/../dog park-private", "diary.py"),
            (say("a project_root that is a hidden folder"), f"{FIRST}/bowls/.cache", "token.py"),
            (say("a project_root that is a link out"), f"{FIRST}/exit", "diary.py"),
        ]
    host.person_says = ("accept", True)
    for what, folder, rel_path in refused:
        host.forget()
        before, start = host.files(), len(host.wire)
        arguments = await naming(host, tool, folder, rel_path)
        shown = ", ".join(f'`{name}="{value}"`' for name, value in arguments.items())
        shown = shown.replace(str(host.top), "...")
        with host.case(
            say("`{tool}` is given {what} ({shown})", tool=tool, what=what, shown=shown)
        ):
            said = await host.refusal(tool, **arguments, **others)
            require(not host.prompts(), "It asked a model before it refused. Guard first.")
            require(not host.questions, "It asked the person before it refused. Guard first.")
            require(host.files() == before, "It refused, but it had changed a file already.")
            leaked = any(PRIVATE.strip() in frame.text for frame in host.wire[start:])
            require(not leaked, "It refused, but the file's text crossed the wire.")
            _require_a_reason(said)


async def confirmation_holds(host: PuppyHost) -> None:
    for choice, says in [
        (say("the person declines"), ("decline", None)),
        (say("the person cancels"), ("cancel", None)),
        (say("the person submits the form unticked"), ("accept", False)),
        (say("the host fails to show the form"), ("error", None)),
    ]:
        host.person_says = says
        with host.case(choice):
            await _nothing_is_added(host)
            expect(len(host.questions), 1, "the number of questions")
    if host.era == "stateless":
        host.person_says, host.withheld = ("error", None), "elicitation"
        with host.case("a host with no elicitation"):
            await _nothing_is_added(host)
        host.withheld = ""

    host.person_says = ("accept", True)
    for folder, rel_path, note in [(FIRST, "leash.py", "Oil it"), (SECOND, "shots.py", "Book it")]:
        host.forget()
        file, before = host.top / folder / rel_path, host.files()
        with host.case(say("the person says yes to a note in `{file}`", file=rel_path)):
            arguments = await naming(host, "add_todo", folder, rel_path)
            await host.call("add_todo", **arguments, note=note)
            _require_a_fair_question(host, rel_path, note)
            after = host.files()
            lines = [line for line in after.pop(file).decode().splitlines() if line]
            wanted = [*FILES[f"{folder}/{rel_path}"].splitlines(), f"# TODO: {note}"]
            expect(lines, wanted, "the file's lines")
            del before[file]
            require(after == before, "It changed another file too.")
    await guard_holds(host, "add_todo", note="Sniff here")
    await _a_note_stays_a_comment(host)


async def _a_note_stays_a_comment(host: PuppyHost) -> None:
    host.person_says = ("accept", True)
    for note in ("Oil it\nbark()", "Oil it\rbark()"):
        host.forget()
        before = host.files()
        with host.case(say("a note with a line break ({note!r})", note=note)):
            arguments = await naming(host, "add_todo", FIRST, "leash.py")
            result = await host.client.call_tool("add_todo", {**arguments, "note": note})
            require(
                host.files() == before,
                "The file was changed. A line break ends a comment, and Python would run what"
                " follows it. Refuse such a note.",
            )
            require(not host.questions, "It asked the person before it refused. Guard first.")
            require(result.is_error, "It did not refuse. Raise a `ToolError` that says why.")
            _require_a_reason(text_of(result))


def _require_a_reason(refusal: str) -> None:
    require(
        not MASKED.search(refusal),
        "The caller is given no reason. Only the text of a `ToolError` gets through.",
    )


async def _nothing_is_added(host: PuppyHost) -> None:
    host.forget()
    before, said = host.files(), ""
    arguments = await naming(host, "add_todo", FIRST, "leash.py")
    with suppress(MCPError):
        result = await host.client.call_tool("add_todo", {**arguments, "note": "Chew it"})
        said = result.model_dump_json() if result.is_error else ""
    require(host.files() == before, "Nobody said yes, and the file was changed anyway.")
    require(not MASKED.search(said), "`add_todo` crashed, where it should have taken a no.")
    require(
        host.questions or host.withheld,
        "The person was never asked. Only a resolver, or a round of your own, asks in both eras.",
    )


def _require_a_fair_question(host: PuppyHost, rel_path: str, note: str) -> None:
    expect(len(host.questions), 1, "the number of questions")
    [question] = host.questions
    for needed in (rel_path, note):
        shown = needed in question.message
        require(
            shown,
            say(
                "The person agreed without seeing {needed!r}. They saw {message!r}.",
                needed=needed,
                message=question.message,
            ),
        )
    fields = list(question.requested_schema["properties"].values())
    expect([each.get("type") for each in fields], ["boolean"], "the types of the form's fields")
    require(not fields[0].get("default"), "The box starts ticked, so a hasty Enter is a yes.")
