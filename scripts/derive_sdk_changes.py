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
    return {
        "version": metadata("mcp")["Version"],
        "python": metadata("mcp")["Requires-Python"].removeprefix(">="),
        "requires": [line for line in requires("mcp") or [] if "extra ==" not in line],
        "names": names,
        "surface": surface,
        "models": _models(mcp.types),
    }


def _models(types: object) -> Json:
    """Each field of each model, with its name on the wire and the models that it can hold."""
    models = {name: value for name, value in vars(types).items() if hasattr(value, "model_fields")}
    described: Json = {}
    for name, model in models.items():
        if not name.isidentifier() or not model.__module__.startswith("mcp"):
            continue
        described[name] = {}
        for key, field in model.model_fields.items():
            holds = sorted(set(_models_in(field.annotation)) & set(models))
            described[name][key] = {"alias": field.alias or key, "holds": holds}
    return described


def _origin(name: str, value: object, module: str) -> str:
    """Where a name was defined, or "" for a module."""
    if inspect.ismodule(value):
        return ""
    home = getattr(value, "__module__", None) or module
    is_alias = getattr(sys.modules.get(home), name, None) is not value
    return module if is_alias else home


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

    head = {
        "old": old["version"],
        "new": new["version"],
        "python": new["python"],
        "sections": sections(guide),
        "modules": _lost_modules(old, new),
    }
    names, moved = _lost_and_moved_names(old, new)
    attributes, keywords = _lost_attributes_and_keywords(old, new)
    tables: dict[str, Json] = {
        "names": names,
        "moved": moved,
        "attributes": attributes,
        "keywords": keywords,
        "fields": _renamed_fields(old, new),
        "floors": _floors(new["requires"]),
        "models": _shared_models(old, new),
    }
    parts = [_table("derived", head)]
    for name, values in tables.items():
        parts.append(_table(f"derived.{name}", dict(sorted(values.items()))))
    return "\n".join(parts)


def _lost_modules(old: Json, new: Json) -> list[str]:
    """The modules that are gone, without those inside a package that is gone."""
    expected = set(old["names"]) | {_new_home(module) for module in old["names"]}
    gone = expected - set(new["names"])
    return sorted(module for module in gone if module.rpartition(".")[0] not in gone)


def _lost_and_moved_names(old: Json, new: Json) -> tuple[Json, Json]:
    lost: dict[str, list[str]] = {}
    moved = {}
    for module, origins in old["names"].items():
        home = _new_home(module)
        for name, origin in origins.items():
            # People take other libraries' names from `mcp.types`, and from nowhere else.
            if not origin.startswith("mcp") and not (origin and module == "mcp.types"):
                continue
            if home not in new["names"] or name in new["names"][home]:
                continue
            lost[home] = sorted([*lost.get(home, []), name])
            if name in new["names"].get(_new_home(origin), {}):
                moved[f"{home}.{name}"] = f"{_new_home(origin)}.{name}"
            elif origin.startswith("pydantic") and name.endswith(("Url", "Model", "Field")):
                moved[f"{home}.{name}"] = f"pydantic.{name}"
    return lost, moved


def _lost_attributes_and_keywords(old: Json, new: Json) -> tuple[Json, Json]:
    attributes, keywords = {}, {}
    for owner, members in old["surface"].items():
        now = new["surface"][owner]
        attributes[owner] = sorted(members.keys() - now.keys())
        for member in members.keys() & now.keys():
            lost = set(members[member]) - {*now[member], "self", "kwargs", "extra", "data"}
            keywords[f"{owner}.{member}".rstrip(".")] = sorted(lost)
    return attributes, keywords


def _renamed_fields(old: Json, new: Json) -> Json:
    renamed = {}
    for model, fields in new["models"].items():
        for name, field in fields.items():
            if field["alias"] != name and field["alias"] in old["models"].get(model, {}):
                renamed[field["alias"]] = name
    return renamed


def _floors(requirements: list[str]) -> Json:
    """Each package's lowest allowed version: the lower one, if it depends on the Python."""
    floors: dict[str, str] = {}
    for requirement in requirements:
        if found := re.match(r"(?P<name>[\w-]+)(\[\w+\])?>=(?P<floor>[\d.]+)", requirement):
            name, floor = found["name"], found["floor"]
            floors[name] = min(floor, floors.get(name, floor), key=_version_numbers)
    return floors


def _version_numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def _shared_models(old: Json, new: Json) -> Json:
    """The fields of each model that both SDKs have, as `field:Model:Model`."""
    shared = {}
    for model, fields in new["models"].items():
        if model in old["models"]:
            shared[model] = [":".join([name, *field["holds"]]) for name, field in fields.items()]
    return shared


def _new_home(module: str) -> str:
    for old, new in MOVED.items():
        if module.startswith(old):
            return module.replace(old, new)
    return module


def _table(name: str, values: Json) -> str:
    lines = [f"[{name}]"]
    for key, value in values.items():
        if not value:
            continue
        spelled = json.dumps(key) if "." in key else key
        line = f"{spelled} = {json.dumps(value)}"
        if len(line) > 100 and isinstance(value, list):
            items = json.dumps(value)[1:-1] + ","
            rows = textwrap.wrap(items, 96, break_long_words=False, break_on_hyphens=False)
            line = "\n    ".join([f"{spelled} = [", *rows]) + "\n]"
        lines.append(line)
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
