"""The files in a lesson's numbered folder that its checks name. No other goes to a learner."""

import ast
import glob
import re
from collections.abc import Iterator
from pathlib import Path

ALWAYS_NEEDED = ("checks.py", "questions.toml", "scenes.py")

_BACKUP_OR_HIDDEN = re.compile(
    r"""^[.\#~] | ~$                                         # hidden, or an editor's own copy
      | ^(__pycache__|thumbs\.db|desktop\.ini)$              # left by Python or Windows
      | \.(bak|backup|old|orig|rej|save|swp|tmp)(\.|\d*$)    # checks.py.bak, checks.old.py
      | ([ _-](copy|副本)\ ?\d*|\ \(\d+\))(\.\w+)?$           # checks copy.py, checks (2).py
      | conflicted\ copy                                     # left by file synchronization
    """,
    re.IGNORECASE | re.VERBOSE,
)


def files_in(folder: Path) -> list[Path]:
    """Every file under a folder, but for backups and what editors leave behind."""
    found = []
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        if file.is_file() and not any(_BACKUP_OR_HIDDEN.search(part) for part in parts):
            found.append(file)
    return found


def needed(folder: Path) -> list[Path]:
    """The files that the lab reads, those that they name, and so on."""
    candidates = files_in(folder)
    found = [folder / name for name in ALWAYS_NEEDED if (folder / name).is_file()]
    for file in found:  # which grows as it is read
        if file.suffix != ".py":
            continue
        try:
            tree = ast.parse(file.read_bytes())
        except (SyntaxError, ValueError):
            continue  # A check may hand broken code to the learner's tool.
        for pattern in sorted(set(_patterns(tree))):
            for candidate in candidates:
                if candidate not in found and candidate.relative_to(folder).match(pattern):
                    found.append(candidate)
        for name in _folders(tree):
            for candidate in candidates:
                inside = f"/{name}/" in f"/{candidate.relative_to(folder).as_posix()}"
                if inside and candidate not in found:
                    found.append(candidate)
    return found


def _patterns(tree: ast.AST) -> Iterator[str]:
    """A glob pattern for each file that a module names, imports or searches for."""
    for node in ast.walk(tree):
        match node:
            case ast.Constant(value=str(text)) if Path(text).name:  # "cases.json"
                yield glob.escape(text)
            case ast.JoinedStr(values=[*_, ast.Constant(value=str(end))]) if Path(f"_{end}").suffix:
                # f"case{n}.json", which has to end in an extension
                yield "".join(map(_literal_or_star, node.values))
            case ast.Import(names=names):
                yield from (f"{each.name.replace('.', '/')}.py" for each in names)
            case ast.ImportFrom(module=str(module)):
                yield f"{module.replace('.', '/')}.py"
            case ast.Call(args=[*_, ast.Constant(value=str(text))]) if Path(text).name:
                if _called(node) in ("glob", "rglob"):
                    yield text.removeprefix("**/")
                elif _called(node) in ("module", "import_module"):
                    yield f"{text}.py"


def _folders(tree: ast.AST) -> Iterator[str]:
    """The last part of each path that a module builds. If that is a folder, all of it is needed."""
    continued = set()  # paths that are only the start of a longer one, as in HERE / "data" / "a"
    for node in ast.walk(tree):  # An expression comes before its parts.
        match node:
            case ast.BinOp(op=ast.Div(), right=ast.Constant(value=str(text))):
                continued.add(node.left)
                if node not in continued:
                    yield text.strip("/")
            case ast.Call(args=[*_, ast.Constant(value=str(text))]):
                if _called(node) in ("join", "joinpath", "with_name") and node not in continued:
                    yield text.strip("/")


def _called(call: ast.Call) -> str:
    return ast.unparse(call.func).rpartition(".")[2]


def _literal_or_star(part: ast.expr) -> str:
    return glob.escape(str(part.value)) if isinstance(part, ast.Constant) else "*"
