"""Checks for lesson 04: named cases on roots that came over the wire, then generated ones."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp import Client
from mcp.server.mcpserver import Context, ListRoots, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ListRootsResult

from mcp_lab.practice.exercises.cases import (
    ERAS,
    case,
    expect,
    require,
    require_honest,
    require_returned,
)
from mcp_lab.practice.exercises.comparing import compare, solution
from mcp_lab.practice.exercises.crashes import Crashes
from mcp_lab.practice.exercises.sentences import joined, say
from mcp_lab.puppy import link_folder
from mcp_lab.puppy.guard import uri_to_path
from mcp_lab.wire import Wire

REFUSED = say("refused with ToolError")
NAMES = {"Path": Path, "ToolError": ToolError, "urlsplit": urlsplit, "url2pathname": url2pathname}
FILES = ["barn/main.py", "barn/src/a..b.py", "barn-loft/pay.py", "shop/main.py", "shop/till.py"]
FILES += ["shop/src"]  # a file here, and a folder in barn
LINKS = {
    "alias": "barn",
    "barn/tunnel": "barn-loft",
    "barn/inner": "barn/src",
    "shop/door": "barn/src",
}


@contextmanager
def _folders() -> Iterator[Path]:
    with TemporaryDirectory(prefix="mcp-lab-") as name:
        top = Path(name).resolve()
        for file in FILES:
            (top / file).parent.mkdir(parents=True, exist_ok=True)
            (top / file).touch()
        for link, target in LINKS.items():
            link_folder(top / link, top / target)
        yield top


def _ask() -> ListRoots:
    return ListRoots()


async def _with_roots(wire: Wire, uris: list[str], work: Callable[[list[str]], Any]) -> Any:
    """What `work` makes of the URIs that a server is sent, or REFUSED."""
    server, outcome, crashes = MCPServer("Review Puppy", log_level=None), [], Crashes(ToolError)

    @server.tool()
    async def attempt(listed: Annotated[ListRootsResult, Resolve(_ask)]) -> str:
        with crashes.caught():
            outcome.append(work([str(root.uri) for root in listed.roots]))
        return str(outcome[0])

    async def share(context: object) -> ListRootsResult:
        return ListRootsResult.model_validate({"roots": [{"uri": uri} for uri in uris]})

    async with Client(wire.to(server), list_roots_callback=share) as client:
        with crashes.raised():
            await client.call_tool("attempt")
    return outcome[0] if outcome else REFUSED


async def _with_folders(wire: Wire, folders: list[Path], work: Callable[[list[Path]], Any]) -> Any:
    uris = [folder.as_uri() for folder in folders]
    return await _with_roots(wire, uris, lambda got: work([Path(uri_to_path(u)) for u in got]))


def _short(path: Any, top: Path) -> str:
    """A path as the learner would name it, so that a failure reads well."""
    require_honest(path)
    if path == REFUSED:
        return REFUSED
    require_returned(path, Path, "a `Path`")
    real: Path = path.resolve()
    return real.relative_to(top).as_posix() if real.is_relative_to(top) else str(real)


def _describe(folders: list[Path], top: Path, other: str) -> str:
    """The roots by the names that they were given, and the links that matter to this case."""
    names = [folder.relative_to(top).as_posix() for folder in folders]
    parts = {part for name in (*names, other) for part in name.split("/")}
    links = [
        say("{link} links to {to}", link=link, to=to)
        for link, to in LINKS.items()
        if Path(link).name in parts
    ]
    if not links:
        return say("the roots {names}", names=names)
    return say("the roots {names} ({links})", names=names, links=joined(links, "; "))


async def check_1(answer: Callable[[str], Path]) -> None:
    def generate(random: Random, size: int) -> tuple[str]:
        letters = ["a", "Z", " a", "%", "%20", "#", "?", ";", "+", "&", "é", "犬", "a/b"]
        name = "".join(random.choices(letters, k=size + 1))
        if random.random() < 0.2:
            machine = random.choice(["nas", "10.0.0.7", "localhost.example.com"])
            return (f"file://{machine}{urlsplit((top / name).as_uri()).path}",)
        return ((top / name).as_uri(),)

    def show(uri: str) -> str:
        return uri.replace(urlsplit(top.as_uri()).path, "/...")

    with _folders() as top:
        uris = {(top / name).as_uri(): name for name in ("barn", "cat flap", "狗", "100%25 #1")}
        uris[f"{top.as_uri()}/c++"] = "c++"  # a plus sign need not be encoded, and is no space
        uris[(top / "shop").as_uri().replace("file://", "file://localhost")] = "shop"
        uris["file://barn"] = uris["file://fileserver/barn"] = REFUSED
        for uri, expected in uris.items():
            with case(say("the root {uri}", uri=show(uri)), wire := Wire()):
                got = await _with_roots(wire, [uri], lambda sent: answer(sent[0]))
                expect(_short(got, top), expected, "the folder")
        reference = solution("04.1", **NAMES)
        await compare(
            answer, reference, generate, view=lambda got: _short(got, top), show=show, sizes=4
        )


async def check_2(answer: Callable[[list[Path], str], Path]) -> None:
    def show(folders: list[Path], rel_path: str) -> str:
        path, roots = rel_path.replace(str(top), "/..."), _describe(folders, top, rel_path)
        return say("{path} with {roots}", path=path, roots=roots)

    async def attempt(roots: str, rel_path: str, expected: str) -> None:
        folders = [top / name for name in roots.split()]
        with case(show(folders, rel_path), wire := Wire()):
            got = await _with_folders(wire, folders, lambda sent: answer(sent, rel_path))
            expect(_short(got, top), expected, "the file")

    def generate(random: Random, size: int) -> tuple[list[Path], str]:
        # No path here leaves one root and is a file of another: the task leaves that open.
        paths = ["main.py", "till.py", "src", "./main.py", "inner/a..b.py", "door/a..b.py"]
        paths += ["tunnel/pay.py", "../barn-loft/pay.py", "src/a..b.py", "ghost.py"]
        roots = random.sample(["barn", "shop", "alias"], min(size, 3))
        return [top / name for name in roots], random.choice(paths)

    with _folders() as top:
        await attempt("barn shop", "main.py", "barn/main.py")
        await attempt("barn shop", "till.py", "shop/till.py")
        await attempt("alias", "main.py", "barn/main.py")
        await attempt("barn", "src/../main.py", "barn/main.py")
        await attempt("barn", "../shop/till.py", REFUSED)
        await attempt("barn", str(top / "shop" / "till.py"), REFUSED)
        await attempt("barn", "../barn-loft/pay.py", REFUSED)
        await attempt("barn", "tunnel/pay.py", REFUSED)
        await attempt("barn shop", "door/a..b.py", REFUSED)
        reference = solution("04.2", **NAMES)
        await compare(answer, reference, generate, view=lambda got: _short(got, top), show=show)


async def check_3(answer: Callable[[list[Path], Path], list[Path]]) -> None:
    def show(folders: list[Path], allowed: Path) -> str:
        name = allowed.relative_to(top).as_posix()
        roots = _describe(folders, top, name)
        return say("only {name} is allowed, with {roots}", name=name, roots=roots)

    def view(got: Any) -> list[str]:
        require(isinstance(got, list), "Return a list, even if it is empty.")
        require(
            all(isinstance(path, Path) for path in got),
            say("Expected paths, but got {got}.", got=got),
        )
        return sorted({_short(path, top) for path in got})

    async def attempt(roots: str, allowed: str, expected: list[str]) -> None:
        folders = [top / name for name in roots.split()]
        with case(show(folders, top / allowed), wire := Wire()):
            got = await _with_folders(wire, folders, lambda sent: answer(sent, top / allowed))
            expect(view(got), expected, "the folders")

    def generate(random: Random, size: int) -> tuple[list[Path], Path]:
        names = [".", "barn", "barn/src", "barn-loft", "shop", *LINKS]
        roots = random.sample(names, (size + 1) // 2)
        return [top / name for name in roots], top / random.choice(names)

    with _folders() as top:
        await attempt("barn/src", "barn", ["barn/src"])
        await attempt("shop barn", "barn", ["barn"])
        await attempt(".", "barn", ["barn"])
        await attempt("barn-loft", "barn", [])
        await attempt("barn", "barn-loft", [])
        await attempt("barn/tunnel", "barn", [])
        await attempt("barn/src", "alias", ["barn/src"])
        await compare(answer, solution("04.3", **NAMES), generate, view=view, show=show)


class _Undeclared:
    """A call's context, as it is on a server that has seen no declaration from its client."""

    client_capabilities = None

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ctx, name)


async def _resolved_roots(
    answer: Callable[..., Any], wire: Wire, mode: str, uris: list[str] | None, declared: bool = True
) -> list[str]:
    """The roots that a tool gets from the learner's resolver. With no `uris`, the host has none."""
    server, crashes, received = MCPServer("Review Puppy", log_level=None), Crashes(), list[str]()

    async def resolver(ctx: Context) -> ListRoots | ListRootsResult:
        with crashes.caught():
            got = answer(ctx if declared else _Undeclared(ctx))
            if inspect.isawaitable(got):
                got = await got
            if isinstance(got, ListRoots):
                require(uris is not None, "It asked a host that has not declared roots.")
                return got
            require_returned(got, ListRootsResult, "`ListRoots()` or a `ListRootsResult`")
            return ListRootsResult(roots=got.roots)

    @server.tool()
    def where(listed: Annotated[ListRootsResult, Resolve(resolver)]) -> None:
        received.extend(str(root.uri) for root in listed.roots)

    async def share(context: object) -> ListRootsResult:
        return ListRootsResult.model_validate({"roots": [{"uri": uri} for uri in uris or []]})

    callback = None if uris is None else share
    async with Client(wire.to(server), mode=mode, list_roots_callback=callback) as client:
        with crashes.raised():
            await client.call_tool("where")
    return received


async def check_a(answer: Callable[..., Any]) -> None:
    uris = ["file:///farm/barn", "file:///farm/shop"]
    for era, mode in ERAS.items():
        with case(say("a host with two roots, in {era}", era=era), wire := Wire()):
            expect(await _resolved_roots(answer, wire, mode, uris), uris, "the tool's roots")
        with case(say("a host that has not declared roots, in {era}", era=era), wire := Wire()):
            expect(await _resolved_roots(answer, wire, mode, None), [], "the tool's roots")
    with case("`ctx.client_capabilities` is `None`"):
        got = await _resolved_roots(answer, Wire(), "legacy", None, declared=False)
        expect(got, [], "the tool's roots")


async def check_b(answer: Callable[[Path, Path], str]) -> None:
    files = [
        ("barn", "main.py", b"feed()\n", "feed()\n"),
        ("barn", "src/a..b.py", "# 犬, café".encode(), "# 犬, café"),
        ("barn", ".netrc", b"password hay", REFUSED),
        ("barn", "src/.token", b"hay", REFUSED),
        ("barn", ".ssh/id_rsa", b"hay", REFUSED),
        ("barn", "src/.aws/old/credentials", b"hay", REFUSED),
        (".work/shop", "till.py", b"ring()", "ring()"),
        ("barn", "photo.txt", b"\xff\xd8\xff\xe0 JFIF", REFUSED),
    ]
    with TemporaryDirectory(prefix="mcp-lab-") as name:
        for root, rel_path, content, expected in files:
            folder = Path(name, root).resolve()
            path = folder / rel_path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            with case(
                say(
                    "`{path}` in the folder `{root}`, holding {content!r}",
                    path=rel_path,
                    root=root,
                    content=content,
                )
            ):
                try:
                    got = answer(folder, path)
                except ToolError:
                    got = REFUSED
                expect(got, expected, "the outcome")
