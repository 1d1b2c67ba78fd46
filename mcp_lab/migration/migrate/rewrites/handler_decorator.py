"""Write the one decorator that stands in for a project's 1.x decorators.

It has only the methods that the project serves, and only the branches that its handlers may need.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from mcp_lab.migration.changes import TABLE
from mcp_lab.migration.migrate.rewrites.return_shapes import UNKNOWN


@dataclass
class Needs:
    """What the handlers ask of their decorator. A kind is the name of a 1.x decorator."""

    shapes: dict[str, set[str]] = field(default_factory=dict)  # What each kind may return.
    takes_request: dict[str, set[bool]] = field(default_factory=dict)  # For each kind of listing.
    may_fail: set[str] = field(default_factory=set)  # The kinds that may raise an exception.
    options: set[str] = field(default_factory=set)  # The keys of `OPTIONS` that are passed.
    remembers_tools: bool = False  # To list them again for each call might be noticed.
    has_other_listing: bool = False  # A handler that is not one of these may list the tools.
    checks_output: bool = False
    asks_for_urls: bool = False
    is_typed: bool = False
    context_variable: str = ""


OPTIONS = {"validate_input": "True", "takes_request": "False", "whole": "None"}  # With defaults.
Case = tuple[str, list[str]]  # A condition, and the lines that answer when it holds.


class DecoratorWriter:
    def __init__(
        self, needs: Needs, spell: Callable[[str], str], fresh: Callable[[str], str]
    ) -> None:
        """`spell` says how to write an import, and `fresh` finds a name that is not in use."""
        self.needs, self.spell, self.fresh = needs, spell, fresh
        self.types = spell("mcp.types")
        self.helpers: list[list[str]] = []

    def functions(self, name: str) -> list[list[str]]:
        """The lines of the decorator, and then of each function that it calls."""
        needs = self.needs
        options = [f"{option}={OPTIONS[option]}" for option in sorted(needs.options)]
        lines = [
            self._signature(f"def {name}", "server", "method", "params_type", *options),
            '    """Register a handler, and do around it what mcp 1.x did."""',
        ]
        if needs.remembers_tools:
            lines.append('    tools = vars(server).setdefault("listed_tools", {})')
        lines += ["", self._signature("    async def answer", "function", "ctx", "params")]
        if needs.context_variable:
            lines.append(f"        {needs.context_variable}.set(ctx)")
        lines += [
            *_indented(self._answer(), 2),
            "",
            self._signature("    def register", "function"),
            *_indented(self._registering(), 2),
            "        return function",
            "",
            "    return register",
        ]
        return [lines, *self.helpers]

    def _signature(self, start: str, *parameters: str) -> str:
        if not self.needs.is_typed:
            return f"{start}({', '.join(parameters)}):"
        anything, typed = self.spell("typing.Any"), []
        for parameter in parameters:
            name, _, default = parameter.partition("=")
            typed.append(f"{name}: {anything} = {default}" if default else f"{name}: {anything}")
        returns = anything
        if "params_type" in parameters:  # The decorator itself.
            returns = f"{self.spell('collections.abc.Callable')}[[{anything}], {anything}]"
        return f"{start}({', '.join(typed)}) -> {returns}:"

    def _registering(self) -> list[str]:
        arguments = f"(method, params_type, {self.spell('functools.partial')}(answer, function))"
        if "progress_notification" not in self.needs.shapes:
            return [f"server.add_request_handler{arguments}"]
        return [
            'if method == "notifications/progress":',
            f"    server.add_notification_handler{arguments}",
            "else:",
            f"    server.add_request_handler{arguments}",
        ]

    def _answer(self) -> list[str]:
        safe: list[Case] = []
        risky: list[Case] = []
        if "whole" in self.needs.options:
            risky.append(("whole", ["return await function(whole(params=params))"]))
        # The last case needs no `if`, so the longest goes there.
        for kind in sorted(self.needs.shapes, key=lambda kind: (kind == "call_tool", kind)):
            row = TABLE["decorators"][kind]
            test = f'method == "{row["method"]}"'
            is_safe = kind not in self.needs.may_fail and "whole" not in self.needs.options
            (safe if is_safe else risky).append((test, self._case(kind, row)))
        if not risky:
            return _as_branches(safe)
        tried = ["try:", *_indented(_as_branches(risky)), *self._errors(len(risky) > 1)]
        return [*_as_if_statements(safe), *tried]

    def _errors(self, has_several_cases: bool) -> list[str]:
        """1.x made a tool's exception a result, and sent any other's text with the code 0."""
        lines = []
        if "call_tool" in self.needs.shapes:
            as_result = [
                f"text = {self.types}.TextContent(text=str(error))",
                f"return {self.types}.CallToolResult(content=[text], is_error=True)",
            ]
            if self.needs.asks_for_urls:
                lines = [f"except {self.spell('mcp.UrlElicitationRequiredError')}:", "    raise"]
            lines.append("except Exception as error:")
            if not has_several_cases:
                return [*lines, *_indented(as_result)]
            test = 'method == "tools/call"'
            if "whole" in self.needs.options:
                test += " and not whole"
            lines += _indented(_as_if_statements([(test, as_result)]))
        else:
            lines.append("except Exception as error:")
        error = self.spell("mcp.MCPError")
        return [
            *lines,
            f"    if isinstance(error, {error}):",
            "        raise",
            f"    raise {error}(code=0, message=str(error)) from error",
        ]

    def _case(self, kind: str, row: dict[str, str]) -> list[str]:
        if "field" in row:
            return self._listing(kind, row)
        if kind == "call_tool":
            return self._call_tool()
        if kind == "read_resource":
            return self._read_resource()
        passed = [self._uri() if name == "uri" else f"params.{name}" for name in row["takes"]]
        call = f"await function({', '.join(passed)})"
        if kind == "completion":
            nothing = f"{self.types}.Completion(values=[])"
            return [
                f"found = {call}",
                f"return {self.types}.CompleteResult(completion=found or {nothing})",
            ]
        if row.get("result") == "EmptyResult":
            return [call, f"return {self.types}.EmptyResult()"]
        return [f"return {call}"]

    def _uri(self) -> str:
        return f"{self.spell('pydantic.AnyUrl')}(params.uri)"

    def _listing(self, kind: str, row: dict[str, str]) -> list[str]:
        shapes, result = self.needs.shapes[kind], f"{self.types}.{row['result']}"
        request = f"{result.removesuffix('Result')}Request(params=params)"
        if self.needs.takes_request[kind] == {False}:
            call = "await function()"
        elif self.needs.takes_request[kind] == {True}:
            call = f"await function({request})"
        else:
            call = f"await (function({request}) if takes_request else function())"
        # 1.x forgot the earlier tools after a plain list, and kept them after a page.
        remembers = kind == "list_tools" and self.needs.remembers_tools
        forget = ["tools.clear()"] if remembers else []
        if shapes == {"result"}:
            lines = [f"result = {call}"]
        elif shapes.isdisjoint({"result", UNKNOWN}):
            lines = [f"result = {result}({row['field']}={call})", *forget]
        else:
            lines = [
                f"result = {call}",
                f"if not isinstance(result, {result}):",
                *_indented([f"result = {result}({row['field']}=result)", *forget]),
            ]
        if remembers:
            lines.append("tools.update((tool.name, tool) for tool in result.tools)")
        if len(lines) == 1:
            return [lines[0].replace("result = ", "return ", 1)]
        return [*lines, "return result"]

    def _call_tool(self) -> list[str]:
        lines = [
            *self._find_tools(),
            "tool, arguments = tools.get(params.name), params.arguments or {}",
        ]
        lines.append(
            "if tool and validate_input:" if "validate_input" in self.needs.options else "if tool:"
        )
        return [*lines, *_indented(self._validation("arguments", "Input")), *self._tool_result()]

    def _find_tools(self) -> list[str]:
        """The lines after which `tools` has the called tool, if the server lists it."""
        entry = 'server.get_request_handler("tools/list")'
        if not self.needs.remembers_tools:
            return [
                f"listed = await {entry}.handler(ctx, None)",
                "tools = {tool.name: tool for tool in listed.tools}",
            ]
        lines = [f"listing = {entry}", "if listing and params.name not in tools:"]
        first_page = f"await listing.handler(ctx, {self.types}.PaginatedRequestParams())"
        if not self.needs.has_other_listing:
            return [*lines, f"    {first_page}"]
        return [
            *lines,
            f"    page = {first_page}",
            "    tools.update((tool.name, tool) for tool in page.tools)",
        ]

    def _validation(self, value: str, side: str) -> list[str]:
        jsonschema = self.spell("jsonschema")
        return [
            "try:",
            f"    {jsonschema}.validate({value}, tool.{side.lower()}_schema)",
            f"except {jsonschema}.ValidationError as e:",
            f'    raise ValueError(f"{side} validation error: {{e.message}}") from e',
        ]

    def _tool_result(self) -> list[str]:
        shapes, result = self.needs.shapes["call_tool"], f"{self.types}.CallToolResult"
        call = "await function(params.name, arguments)"
        if shapes <= {"result"}:
            return [f"return {call}"]
        if shapes == {"list"} and not self.needs.checks_output:
            return [f"content = {call}", f"return {result}(content=content)"]
        lines = [f"content = {call}"]
        if shapes & {"result", UNKNOWN}:
            lines += [f"if isinstance(content, {result}):", "    return content"]
        if shapes & {"none", UNKNOWN}:
            lines += [
                'if not hasattr(content, "__iter__"):',
                "    kind = type(content).__name__",
                '    raise TypeError(f"Unexpected return type from tool: {kind}")',
            ]
        if shapes.isdisjoint({"dict", "pair", UNKNOWN}) and not self.needs.checks_output:
            return [*lines, f"return {result}(content=list(content))"]
        lines.append("structured = None")
        if shapes & {"dict", UNKNOWN}:
            as_json = f"{self.spell('json')}.dumps(content, indent=2)"
            lines += [
                "if isinstance(content, dict):",
                "    structured = content",
                f"    content = [{self.types}.TextContent(text={as_json})]",
            ]
        if shapes & {"pair", UNKNOWN}:
            lines += [
                "if isinstance(content, tuple) and len(content) == 2:",
                "    content, structured = content",
            ]
        if self.needs.checks_output:
            lines += [
                "if tool and tool.output_schema is not None:",
                "    if structured is None:",
                '        problem = "outputSchema defined but no structured output returned"',
                '        raise ValueError(f"Output validation error: {problem}")',
                *_indented(self._validation("structured", "Output")),
            ]
        return [*lines, f"return {result}(content=list(content), structured_content=structured)"]

    def _read_resource(self) -> list[str]:
        shapes, result = self.needs.shapes["read_resource"], f"{self.types}.ReadResourceResult"
        lines = [f"uri = {self._uri()}", "data = await function(uri)"]
        if shapes & {"none", UNKNOWN}:
            lines += [
                'if not hasattr(data, "__iter__"):',
                '    problem = "Unexpected return type from read_resource"',
                '    raise ValueError(f"{problem}: {type(data)}")',
            ]
        if shapes <= {"str", "none"}:
            fields = 'uri=str(uri), text=data, mime_type="text/plain"'
            return [
                *lines,
                f"text = {self.types}.TextResourceContents({fields})",
                f"return {result}(contents=[text])",
            ]
        if shapes & {"str", "bytes", UNKNOWN}:
            part = self.spell("mcp.server.lowlevel.helper_types.ReadResourceContents")
            lines += ["if isinstance(data, str | bytes):", f"    data = [{part}(data)]"]
        contents = f"[{self._contents()}(str(uri), part) for part in data]"
        return [*lines, f"contents = {contents}", f"return {result}(contents=contents)"]

    def _contents(self) -> str:
        name, as_text = self.fresh("resource_contents"), f"{self.types}.TextResourceContents"
        lines = [
            self._signature(f"def {name}", "uri", "part"),
            '    shared = {"uri": uri, "_meta": getattr(part, "meta", None)}',
            "    if isinstance(part.content, str):",
            '        kind = part.mime_type or "text/plain"',
            f"        return {as_text}(text=part.content, mime_type=kind, **shared)",
            f"    blob = {self.spell('base64')}.b64encode(part.content).decode()",
            '    kind = part.mime_type or "application/octet-stream"',
            f"    return {self.types}.BlobResourceContents(blob=blob, mime_type=kind, **shared)",
        ]
        self.helpers.append(lines)
        return name


def _as_if_statements(cases: list[Case]) -> list[str]:
    lines = []
    for test, body in cases:
        lines += [f"if {test}:", *_indented(body)]
    return lines


def _as_branches(cases: list[Case]) -> list[str]:
    """As `_as_if_statements`, but the last case is all that is left, and needs no test."""
    *others, (_, last_body) = cases
    return [*_as_if_statements(others), *last_body]


def _indented(lines: list[str], levels: int = 1) -> list[str]:
    return ["    " * levels + line for line in lines]
