"""Rewrite the derived part of the table of SDK changes by comparing two installed SDKs.

python scripts/derive_sdk_changes.py OLD_PYTHON GUIDE

OLD_PYTHON has `mcp[cli,ws]` 1.x, this interpreter has 2.x, and GUIDE is the SDK's
docs/migration.md, which .ci/install-tools puts in .tools/sdk-guide. Each interpreter describes its
own SDK by running this file with no arguments.
"""

import importlib
import inspect
import json
import pkgutil
import re
import subprocess
import sys
import textwrap
import typing
import warnings
from collections.abc import Iterator
from importlib.metadata import metadata, requires
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parent.parent / "mcp_lab" / "migration" / "changes" / "derived.toml"
HEADER = "# Written by scripts/derive_sdk_changes.py.\n"
# The classes and functions that people use directly, by their names in 2.x.
SURFACE = {
    *("MCPServer", "Server", "Context", "ServerSession", "ClientSession", "ClientSessionGroup"),
    *("StreamableHTTPTransport", "StreamableHTTPSessionManager", "SseServerTransport"),
    *("OAuthClientProvider", "ClientCredentialsOAuthProvider", "PrivateKeyJWTOAuthProvider"),
    *("streamable_http_client", "sse_client", "stdio_client", "stdio_server"),
}
RENAMED = {"FastMCP": "MCPServer", "streamablehttp_client": "streamable_http_client"}
MOVED = {"mcp.server.fastmcp": "mcp.server.mcpserver", "mcp.shared.version": "mcp.types.version"}

Json = dict[str, Any]


def describe() -> Json:
    """The SDK that this interpreter has."""
    import mcp

    names, surface = {}, {}
    found = pkgutil.walk_packages(mcp.__path__, "mcp.")
    for name in ["mcp", *(each.name for each in found if "._" not in each.name)]:
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError as error:
            if error.name == name:  # A stub, which exists only to say that the module is gone.
                continue
            raise
        public = {k: v for k, v in vars(module).items() if re.fullmatch(r"[^_\W]\w*", k)}
        names[name] = {key: _origin(key, value, name) for key, value in public.items()}
        for key, value in public.items():
            is_low_level_context = key == "Context" and name == "mcp.server.context"
            is_home = getattr(value, "__module__", "") == name and not is_low_level_context
            if is_home and RENAMED.get(key, key) in SURFACE and value.__name__ == key:
                surface[RENAMED.get(key, key)] = _members(value)
    models = {k: v for k, v in vars(mcp.types).items() if hasattr(v, "model_fields")}
    return {
        "version": metadata("mcp")["Version"],
        "python": metadata("mcp")["Requires-Python"].removeprefix(">="),
        "requires": [line for line in requires("mcp") or [] if "extra ==" not in line],
        "names": names,
        "surface": surface,
        "models": {
            name: {
                key: [field.alias or key, sorted(set(_models_in(field.annotation)) & set(models))]
                for key, field in model.model_fields.items()
            }
            for name, model in models.items()
            if name.isidentifier() and model.__module__.startswith("mcp")
        },
    }


def _origin(name: str, value: object, module: str) -> str:
    """Where a name was defined, or "" for a module."""
    home = getattr(value, "__module__", None) or module
    is_alias = getattr(sys.modules.get(home), name, None) is not value
    return "" if inspect.ismodule(value) else module if is_alias else home


def _members(value: Any) -> dict[str, list[str]]:
    """Each public member with its parameters. "" stands for calling the thing itself."""
    members = {name: getattr(value, name, None) for name in dir(value) if name[0] != "_"}
    own = {k: v for k, v in members.items() if not k.startswith("model_")}
    return {
        name: list(inspect.signature(member).parameters) if callable(member) else []
        for name, member in {**own, "": value}.items()
    }


def _models_in(annotation: Any) -> Iterator[str]:
    yield getattr(annotation, "__name__", "")
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)


def derive(old: Json, new: Json, guide: str) -> str:
    from scripts.harness.sdk_guide import sections  # The old SDK's interpreter runs this file too.

    homes = {module: _followed(module) for module in old["names"]}
    gone = {module for module in old["names"] if module not in new["names"]}
    gone |= {home for home in homes.values() if home not in new["names"]}
    names: dict[str, list[str]] = {}
    moved = {}
    for module, home in homes.items():
        for name, origin in old["names"][module].items():
            # People take other libraries' names from `mcp.types`, and from nowhere else.
            if not origin.startswith("mcp") and not (origin and module == "mcp.types"):
                continue
            if home not in new["names"] or name in new["names"][home]:
                continue
            names[home] = sorted([*names.get(home, []), name])
            if name in new["names"].get(_followed(origin), {}):
                moved[f"{home}.{name}"] = f"{_followed(origin)}.{name}"
            elif origin.startswith("pydantic") and name.endswith(("Url", "Model", "Field")):
                moved[f"{home}.{name}"] = f"pydantic.{name}"
    attributes, keywords = {}, {}
    for owner, members in old["surface"].items():
        now = new["surface"][owner]
        attributes[owner] = sorted(members.keys() - now.keys())
        for member in members.keys() & now.keys():
            lost = set(members[member]) - {*now[member], "self", "kwargs", "extra", "data"}
            keywords[f"{owner}.{member}".rstrip(".")] = sorted(lost)
    fields = {
        alias: name
        for model, parts in new["models"].items()
        for name, (alias, _) in parts.items()
        if alias != name and alias in old["models"].get(model, {})
    }
    floors = re.findall(r"^([\w-]+)(?:\[\w+\])?>=([\d.]+)", "\n".join(new["requires"]), re.M)
    head = {
        "old": old["version"],
        "new": new["version"],
        "python": new["python"],
        "sections": sections(guide),
        "modules": sorted(m for m in gone if m.rpartition(".")[0] not in gone),
    }
    tables: dict[str, Json] = {
        "names": names,
        "moved": moved,
        "attributes": attributes,
        "keywords": keywords,
        "fields": fields,
        "floors": dict(sorted(floors, key=lambda f: [-int(n) for n in f[1].split(".")])),
        "models": {
            model: [":".join([name, *kinds]) for name, (_, kinds) in parts.items()]
            for model, parts in new["models"].items()
            if model in old["models"]
        },
    }
    parts = [_table("derived", head)]
    parts += [_table(f"derived.{k}", dict(sorted(v.items()))) for k, v in tables.items()]
    return "\n".join(parts)


def _followed(module: str) -> str:
    return next((module.replace(k, v) for k, v in MOVED.items() if module.startswith(k)), module)


def _table(name: str, values: Json) -> str:
    lines = [f"[{name}]"]
    for key, value in values.items():
        line = f"{json.dumps(key) if '.' in key else key} = {json.dumps(value)}"
        if len(line) > 100 and isinstance(value, list):
            items = json.dumps(value)[1:-1] + ","
            rows = textwrap.wrap(items, 96, break_long_words=False, break_on_hyphens=False)
            line = "\n    ".join([line.partition("[")[0] + "[", *rows]) + "\n]"
        lines += [line] if value else []
    return "\n".join(lines) + "\n"


def _ask(python: str) -> Json:
    return dict(json.loads(subprocess.check_output([python, "-P", __file__])))


if __name__ == "__main__":
    if sys.argv[1:]:
        old_python, guide = sys.argv[1:]
        derived = derive(_ask(old_python), _ask(sys.executable), Path(guide).read_text("utf-8"))
        TABLE.write_text(HEADER + derived, encoding="utf-8", newline="\n")
    else:
        warnings.simplefilter("ignore")
        print(json.dumps(describe()))
