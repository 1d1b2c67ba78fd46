"""The protocol's types: their fields' names, their URIs, and the wrappers that are gone."""

import ast
import re
from collections.abc import Iterator
from functools import cache

from mcp_lab.migration.audit.api import ENVELOPES
from mcp_lab.migration.audit.sdk import dumps
from mcp_lab.migration.audit.sdk.timeouts import is_plain_name
from mcp_lab.migration.audit.tree import Site, Tree, keyword, name_of, parameters
from mcp_lab.migration.audit.values import Instance, Message, SdkName, Value, is_guess
from mcp_lab.migration.changes import FIELDS, MODELS

# Many other APIs have these too.
COMMON_FIELDS = {
    *("createdAt", "lastUpdatedAt", "requestId", "taskId", "hasMore", "statusMessage"),
    *("pollInterval", "websiteUrl", "toolUseId", "toolChoice", "createMessage"),
}
WRAPPERS = {*ENVELOPES, "ServerResult", "ClientResult", "JSONRPCMessage"}
URL_TYPES = {"AnyUrl", "FileUrl", "HttpUrl", "AnyHttpUrl", "Url"}
URL_PARTS = {"scheme", "host", "port", "path", "query", "fragment", "unicode_string"}
ONLY_IN_2X = {"MCPServer", "MCPError", "Client", "ServerRequestContext"}
HANDSHAKE = re.compile(
    r"protocolVersion|Initialize|(?i:protocol.version.*header|mcp-protocol-version)"
)
TAKES_URI = {"read_resource", "subscribe_resource", "unsubscribe_resource"}


def renamed(tree: Tree) -> Iterator[Site]:
    for node in tree.all(ast.Attribute):
        if _is_meta(tree, node.value):
            if not hasattr(dict, node.attr):
                yield tree.site("sdk-meta", node)
        elif node.attr in FIELDS and not tree.call_of(node):  # No field is a method.
            yield from _field(tree, "sdk-field", node, node.value, node.attr)
    for call in tree.all(ast.Call):
        match call:
            case ast.Call(ast.Name("getattr" | "hasattr"), [of, ast.Constant(str(name)), *_]):
                if _is_meta(tree, of):
                    yield tree.site("sdk-meta", call)
                elif name in FIELDS:
                    raises = name_of(call.func) == "getattr" and len(call.args) == 2
                    rule = "sdk-field" if raises else "sdk-field-by-name"
                    yield from _field(tree, rule, call.args[1], of, name)


def _field(tree: Tree, rule: str, node: ast.expr, of: ast.expr, name: str) -> Iterator[Site]:
    """A finding if `of` is likely to be the SDK's, and a mark if no rewrite is right either way."""
    values = tree.values(of)
    is_own = bool(values) and all(_is_own_object(tree, each) for each in values)
    if is_own or tree.sdk_names(of) or _takes_both_spellings(tree, of, name):
        return
    if is_message(tree, of):
        yield tree.site(rule, node)
        return
    is_likely = _is_likely_a_message(tree, of, name)
    if is_likely:
        yield tree.site(rule, node)
    if not is_likely or not can_ask_twice(node, of):
        yield tree.site("sdk-maybe-field", node)


def _is_own_object(tree: Tree, value: Value) -> bool:
    return isinstance(value, Instance) and not _is_message(tree, value)


def _is_likely_a_message(tree: Tree, of: ast.expr, field: str) -> bool:
    if field == "progressToken":  # Its holder may be a request's `meta`, which is now a dictionary.
        return False
    if tree.kinds(of):
        return True
    project = tree.resolver.project
    others_have_it = (
        field in COMMON_FIELDS
        or field in project.own_fields
        or project.mentions(_declaration_of(field))
    )
    return not others_have_it and all(map(is_guess, tree.values(of)))


def can_ask_twice(node: ast.expr, of: ast.expr) -> bool:
    """Whether a use of a field can be rewritten to try one name and then the other."""
    is_stored = isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
    return is_plain_name(of) and not is_stored


def is_message(tree: Tree, node: ast.expr) -> bool:
    """Whether this is one of the protocol's types for certain."""
    values = tree.values(node)
    return bool(values) and all(_is_message(tree, each) for each in values)


def _is_message(tree: Tree, value: Value) -> bool:
    if isinstance(value, Instance):
        bases = tree.resolver.lineage(value.of)
        return any(isinstance(base, SdkName) and base.is_protocol_type for base in bases)
    return isinstance(value, Message)


@cache
def _declaration_of(field: str) -> re.Pattern[str]:
    makers = "namedtuple|NamedTuple|make_dataclass|SimpleNamespace|create_model"
    return re.compile(rf"({makers})\([^)]*\b{field}\b")


def _takes_both_spellings(tree: Tree, of: ast.expr, name: str) -> bool:
    """Whether the code asks the same value for the new name too, and so works with either SDK."""
    subject = ast.unparse(of)
    choice = next((each for each in tree.ancestors(of) if isinstance(each, ast.IfExp)), None)
    for node in ast.walk(tree.function_of(of) or tree.statement_of(of)):
        match node:
            case ast.Call(ast.Name("getattr" | "hasattr"), [other, ast.Constant(new), *_]):
                if new == FIELDS[name] and ast.unparse(other) == subject:
                    return True
            case ast.Attribute(other, new) if new == FIELDS[name]:
                is_other_branch = choice and node in (choice.body, choice.orelse)
                if is_other_branch and ast.unparse(other) == subject:
                    return True
    return False


def _is_meta(tree: Tree, node: ast.expr) -> bool:
    """Whether this is a request's `meta`, which was an object and is a dictionary."""
    for source in tree.sources(node):
        if isinstance(source, ast.IfExp):
            source = source.body
        if isinstance(source, ast.Attribute) and source.attr == "meta":
            is_request = "ServerRequestContext" in tree.classes(source.value, guesses=True)
            if is_request or any(kind.endswith("Params") for kind in tree.kinds(source.value)):
                return True
    return False


def fields_as_words(tree: Tree) -> Iterator[Site]:
    """Old names in a `case` pattern, and in the strings that some functions take."""
    for pattern in tree.all(ast.MatchClass):
        if FIELDS.keys() & pattern.kwd_attrs and tree.names(pattern.cls) & MODELS.keys():
            yield tree.site("sdk-field-by-name", pattern.cls)
    for call in tree.all(ast.Call):
        places: list[ast.AST] = []
        if name_of(call.func) in ("attrgetter", "setattr"):
            places += call.args[:2]
        elif name_of(call.func) in ("model_copy", *dumps.DUMPS):
            places += [
                each for each in call.keywords if each.arg in ("update", "include", "exclude")
            ]
        for place in places:
            words = [each.value for each in ast.walk(place) if isinstance(each, ast.Constant)]
            if not FIELDS.keys().isdisjoint(words):
                yield tree.site("sdk-maybe-field", call)


def constructions(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        name = name_of(call.func)
        name = tree.module.renames.get(name, name)
        if name in TAKES_URI and call.args and _is_url(tree, call.args[0]):
            if tree.classes(getattr(call.func, "value", call)) & {"Client", "ClientSession"}:
                yield tree.site("sdk-uri", call.args[0])
        elif name in MODELS or name.endswith("Resource"):
            for cls in tree.sdk_names(call.func)[:1]:
                yield from _construction(tree, call, cls)


def _construction(tree: Tree, call: ast.Call, cls: SdkName) -> Iterator[Site]:
    if (uri := keyword(call, "uri")) and cls.name != "Root" and _is_url(tree, uri.value):
        yield tree.site("sdk-uri", uri.value)
    if not cls.is_protocol_type:
        return
    for argument in call.keywords:
        name = (argument.arg or "").removeprefix("_")
        is_known = name in MODELS[cls.name] or FIELDS.get(name) in MODELS[cls.name]
        is_new_alias = name.lower() in {field.replace("_", "") for field in MODELS[cls.name]}
        if name and not is_known and not is_new_alias:
            yield tree.site("sdk-extra-field", argument)
    if cls.name == "Tool" and (schema := keyword(call, "inputSchema", "input_schema")):
        yield from _schemas_without_type(tree, schema.value)


def _is_url(tree: Tree, node: ast.expr) -> bool:
    for source in tree.sources(node):
        if isinstance(source, ast.Call):
            returned = [function.returns for _, function in tree.definitions(source.func)]
            if any(each and name_of(each) in URL_TYPES for each in (source.func, *returned)):
                return True
    function = tree.function_of(node)
    if not function or not isinstance(node, ast.Name) or tree.assigned(node):
        return False
    decorators = {name_of(d.func) for d in function.decorator_list if isinstance(d, ast.Call)}
    for parameter in parameters(function):
        if parameter.arg == node.id:
            is_declared = parameter.annotation and name_of(parameter.annotation) in URL_TYPES
            return bool(is_declared or decorators & TAKES_URI)
    return False


def uri_parts(tree: Tree) -> Iterator[Site]:
    for node in tree.all(ast.Attribute):
        if node.attr not in URL_PARTS:
            continue
        for source in tree.sources(node.value):
            if not isinstance(source, ast.Attribute) or source.attr != "uri":
                continue
            if tree.kinds(source.value) - {"Root"}:
                yield tree.site("sdk-uri", node)
            elif not tree.values(source.value):
                yield tree.site("sdk-maybe-uri", node)


def uri_comparisons(tree: Tree) -> Iterator[Site]:
    """A `.uri` that meets an `AnyUrl`, directly or as a key or a member of a collection."""
    for node in tree.all(ast.Attribute):
        if node.attr != "uri" or not isinstance(node.ctx, ast.Load):
            continue
        is_unknown = all(map(is_guess, tree.values(node.value)))
        may_be_sdks = is_unknown or tree.kinds(node.value) - {"Root"}
        if may_be_sdks and any(_is_url(tree, other) for other in _compared_with(tree, node)):
            is_certain = is_message(tree, node.value)
            yield tree.site("sdk-uri-comparison" if is_certain else "sdk-maybe-uri", node)


def _compared_with(tree: Tree, node: ast.expr) -> list[ast.expr]:
    match parent := tree.parents[node]:
        case ast.Compare(left, _, [right]):
            return [right if left is node else left]
        case ast.DictComp(item) | ast.SetComp(item) | ast.ListComp(item) if item is node:
            match tree.parents[parent]:
                case ast.Assign([target]) | ast.AnnAssign(target):
                    return _looked_up_in(tree, name_of(target))
                case ast.Compare(left):
                    return [left]
        case ast.Subscript(collection, _, ast.Store()):
            return _looked_up_in(tree, name_of(collection))
    return []


def _looked_up_in(tree: Tree, name: str) -> list[ast.expr]:
    if not name:
        return []
    found = []
    for node in (*tree.all(ast.Subscript), *tree.all(ast.Compare), *tree.all(ast.Call)):
        match node:
            case (
                ast.Subscript(collection, key)
                | ast.Compare(key, [ast.In() | ast.NotIn()], [collection])
                | ast.Call(ast.Attribute(collection, "get" | "pop"), [key, *_])
            ) if name_of(collection) == name:
                found.append(key)
    return found


def schemas_in_tables(tree: Tree) -> Iterator[Site]:
    """Tools that are kept as dictionaries."""
    if not tree.module.sdk_imports:
        return
    for table in tree.all(ast.Dict):
        pairs = zip(table.keys, table.values, strict=True)
        entries = {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}
        match entries.get("inputSchema"):  # Other APIs have this key too, with other contents.
            case ast.Dict([] | [ast.Constant("properties"), *_]) as schema if "name" in entries:
                yield from _schemas_without_type(tree, schema)


def _schemas_without_type(tree: Tree, schema: ast.expr) -> Iterator[Site]:
    for value in tree.sources(schema):
        if not isinstance(value, ast.Dict):
            continue
        if all(isinstance(key, ast.Constant) and key.value != "type" for key in value.keys):
            yield tree.site("sdk-input-schema", value)


def wrappers(tree: Tree) -> Iterator[Site]:
    for call in tree.all(ast.Call):
        function = call.func
        if isinstance(function, ast.Attribute) and function.attr.startswith("model_validate"):
            function = function.value
        if name_of(function) in WRAPPERS and tree.sdk_names(function):
            yield tree.site("sdk-wrapper", call)
    for node in tree.all(ast.Attribute):
        if node.attr == "root" and _is_wrapped(tree, node):
            yield tree.site("sdk-wrapper", node)
        elif node.attr == "root" and name_of(node.value) in ("message", "notification", "request"):
            if not tree.values(node.value):
                yield tree.site("sdk-maybe-wrapper", node)
        elif node.attr == "Meta" and tree.names(node.value) & MODELS.keys():
            yield tree.site("sdk-meta", node)


def _is_wrapped(tree: Tree, node: ast.Attribute) -> bool:
    """Whether the function around `x.root` shows that `x` is a message."""
    if tree.kinds(node.value):
        return True
    if not (function := tree.function_of(node)) or any(tree.values(node.value)):
        return False
    subject = ast.unparse(node.value)
    for other in ast.walk(function):
        match other:
            case ast.Call(ast.Name("isinstance"), [of, types]):
                is_about = ast.unparse(of) in (subject, f"{subject}.root")
            case ast.arg(name, ast.expr() as types):
                is_about = subject in (name, f"{name}.message")
            case ast.Match(of, [ast.match_case(ast.MatchClass(types)), *_]):
                is_about = ast.unparse(of) == f"{subject}.root"
            case _:
                continue
        names = [each for each in ast.walk(types) if isinstance(each, ast.Name | ast.Attribute)]
        known = {*WRAPPERS, *MODELS, "SessionMessage"}
        if is_about and any(tree.names(each) & known for each in names):
            return True
    return False


def latest_version(tree: Tree) -> Iterator[Site]:
    """Code for 1.x always meant the handshake's versions. Code for 2.x may mean them all."""
    if "_PROTOCOL_VERSION" not in tree.module.source.text:
        return
    for node in (*tree.all(ast.Name), *tree.all(ast.Attribute)):
        name = tree.module.renames.get(name_of(node), name_of(node))
        if name == "SUPPORTED_PROTOCOL_VERSIONS" and tree.sdk_names(node):
            yield tree.site("sdk-supported-versions", node)
        elif name == "LATEST_PROTOCOL_VERSION" and tree.sdk_names(node):
            is_in_handshake = HANDSHAKE.search(ast.unparse(tree.statement_of(node)))
            if is_in_handshake or not is_on_2x(tree):
                yield tree.site("sdk-latest-version", node)


def is_on_2x(tree: Tree) -> bool:
    """Whether the file imports a name that 1.x did not have."""
    imports = [each for each in tree.module.sdk_imports if each.module.startswith("mcp")]
    return any(ONLY_IN_2X.intersection(each.names) for each in imports)


FINDERS = [renamed, fields_as_words, *dumps.FINDERS, constructions, schemas_in_tables, wrappers]
FINDERS += [latest_version, uri_parts, uri_comparisons]
