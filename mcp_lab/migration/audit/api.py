"""The parts of mcp 1.x, mcp 2.x and fastmcp that the audit knows.

A role is a kind of SDK object, whichever package or version it comes from. A rule is one of
the rules in migration/changes/.
"""

from enum import StrEnum, auto

from mcp_lab.migration.changes import MODELS


class Role(StrEnum):
    CONTEXT = auto()
    REQUEST = auto()  # The low-level request context.
    SESSION = auto()  # The server's end of a connection.
    SERVER = auto()
    CLIENT = auto()
    CLIENT_GROUP = auto()
    CLIENT_OPTIONS = auto()
    MIDDLEWARE_CONTEXT = auto()


PACKAGES = {"mcp", "mcp_types", "fastmcp"}

CLASSES = {
    "Context": Role.CONTEXT,
    "RequestContext": Role.REQUEST,
    "ServerRequestContext": Role.REQUEST,
    "ServerSession": Role.SESSION,
    "Connection": Role.SESSION,
    "ClientPeer": Role.SESSION,
    "FastMCP": Role.SERVER,
    "MCPServer": Role.SERVER,
    "Server": Role.SERVER,
    "Client": Role.CLIENT,
    "ClientSession": Role.CLIENT,
    "ProxyClient": Role.CLIENT,
    "StatefulProxyClient": Role.CLIENT,
    "ClientSessionGroup": Role.CLIENT_GROUP,
    "ClientSessionParameters": Role.CLIENT_OPTIONS,
    "MiddlewareContext": Role.MIDDLEWARE_CONTEXT,
}
# Functions, and context variables, that give an object with a role.
PROVIDERS = {
    "get_context": Role.CONTEXT,
    "CurrentContext": Role.CONTEXT,
    "_current_context": Role.CONTEXT,
    "request_ctx": Role.REQUEST,
    "get_server": Role.SERVER,
    "create_proxy": Role.SERVER,
    "create_connected_server_and_client_session": Role.CLIENT,
}
# Attributes, and methods' results.
MEMBERS = {
    (Role.CONTEXT, "session"): Role.SESSION,
    (Role.CONTEXT, "connection"): Role.SESSION,
    (Role.CONTEXT, "request_context"): Role.REQUEST,
    (Role.CONTEXT, "_request_context"): Role.REQUEST,
    (Role.CONTEXT, "fastmcp"): Role.SERVER,
    (Role.CONTEXT, "mcp_server"): Role.SERVER,
    (Role.REQUEST, "session"): Role.SESSION,
    (Role.SERVER, "get_context"): Role.CONTEXT,
    (Role.SERVER, "request_context"): Role.REQUEST,
    (Role.SERVER, "_mcp_server"): Role.SERVER,
    (Role.SERVER, "_lowlevel_server"): Role.SERVER,
    (Role.CLIENT, "session"): Role.CLIENT,
    (Role.CLIENT, "new"): Role.CLIENT,
    (Role.CLIENT, "__aenter__"): Role.CLIENT,
    (Role.CLIENT_GROUP, "sessions"): Role.CLIENT,
    (Role.CLIENT_GROUP, "connect_to_server"): Role.CLIENT,
    (Role.MIDDLEWARE_CONTEXT, "fastmcp_context"): Role.CONTEXT,
}
CALLED_MEMBERS = {"get_context", "new", "connect_to_server"}
# The protocol type that a method gives.
RESULTS = {
    (Role.CLIENT, "initialize"): "InitializeResult",
    (Role.CLIENT, "list_tools"): "ListToolsResult",
    (Role.CLIENT, "call_tool"): "CallToolResult",
    (Role.CLIENT, "list_resources"): "ListResourcesResult",
    (Role.CLIENT, "list_resource_templates"): "ListResourceTemplatesResult",
    (Role.CLIENT, "read_resource"): "ReadResourceResult",
    (Role.CLIENT, "list_prompts"): "ListPromptsResult",
    (Role.CLIENT, "get_prompt"): "GetPromptResult",
    (Role.CLIENT, "complete"): "CompleteResult",
    (Role.CLIENT_GROUP, "call_tool"): "CallToolResult",
    (Role.SESSION, "create_message"): "CreateMessageResult",
    (Role.SERVER, "list_tools"): "Tool",
    (Role.SERVER, "list_resources"): "Resource",
    (Role.SERVER, "list_resource_templates"): "ResourceTemplate",
}
HANDLER_DECORATORS = {"tool", "resource", "prompt"}

METHODS = {
    Role.CONTEXT: {
        "sample": "sampling-push",
        "sample_step": "sampling-push",
        "list_roots": "roots-push",
        "elicit": "elicitation-push",
        "elicit_url": "elicitation-url",
        **dict.fromkeys(["log", "debug", "info", "warning", "error"], "logging-send"),
        "send_tool_list_changed": "subscriptions-send",
        "send_prompt_list_changed": "subscriptions-send",
        "send_resource_list_changed": "subscriptions-send",
    },
    Role.SESSION: {
        "create_message": "sampling-push",
        "sample": "sampling-push",
        "list_roots": "roots-push",
        "elicit": "elicitation-push",
        "elicit_form": "elicitation-push",
        "elicit_url": "elicitation-url",
        "send_elicit_complete": "elicitation-complete",
        "send_log_message": "logging-send",
        "log": "logging-send",
        "send_resource_updated": "subscriptions-send",
        "send_tool_list_changed": "subscriptions-send",
        "send_prompt_list_changed": "subscriptions-send",
        "send_resource_list_changed": "subscriptions-send",
        "send_ping": "ping",
        "ping": "ping",
    },
    Role.SERVER: {
        "set_logging_level": "logging-handler",
        "subscribe_resource": "subscriptions-handler",
        "unsubscribe_resource": "subscriptions-handler",
    },
    Role.CLIENT: {
        "set_sampling_callback": "sampling-callback",
        "set_roots": "roots-callback",
        "send_roots_list_changed": "roots-changed",
        "send_progress_notification": "progress-from-client",
        "set_logging_level": "logging-level",
        "subscribe_resource": "subscriptions-subscribe",
        "unsubscribe_resource": "subscriptions-subscribe",
        "send_ping": "ping",
        "ping": "ping",
    },
}
FUNCTIONS = {
    "Sample": "sampling-round",
    "ListRoots": "roots-round",
    "elicit_with_validation": "elicitation-push",
    "elicit_url": "elicitation-url",
    "UrlElicitationRequiredError": "elicitation-required",
}

_CALLBACKS = {
    "sampling_callback": "sampling-callback",
    "sampling_handler": "sampling-callback",
    "list_roots_callback": "roots-callback",
    "roots": "roots-callback",
    "logging_callback": "logging-callback",
    "log_handler": "logging-callback",
}
KEYWORDS = {
    Role.CLIENT: _CALLBACKS,
    Role.CLIENT_OPTIONS: _CALLBACKS,
    Role.SERVER: {
        "sampling_handler": "sampling-fallback",
        "on_roots_list_changed": "roots-handler",
        "on_set_logging_level": "logging-handler",
        "on_subscribe_resource": "subscriptions-handler",
        "on_unsubscribe_resource": "subscriptions-handler",
        "on_ping": "ping-handler",
        "on_progress": "progress-from-client",
    },
}
ALL_KEYWORDS = {keyword for keywords in KEYWORDS.values() for keyword in keywords}
CLIENT_SESSION_POSITIONS = {3: "sampling_callback", 5: "list_roots_callback", 6: "logging_callback"}

# The next three tables go by message: its class or its method's name on the wire.
SENDERS = {"send_request", "send_notification"}
SENT = {
    "CreateMessageRequest": "sampling-push",
    "ListRootsRequest": "roots-push",
    "ElicitRequest": "elicitation-push",
    "PingRequest": "ping",
    "SetLevelRequest": "logging-level",
    "SubscribeRequest": "subscriptions-subscribe",
    "UnsubscribeRequest": "subscriptions-subscribe",
    "LoggingMessageNotification": "logging-send",
    "RootsListChangedNotification": "roots-changed",
    "ResourceUpdatedNotification": "subscriptions-send",
    "ResourceListChangedNotification": "subscriptions-send",
    "ToolListChangedNotification": "subscriptions-send",
    "PromptListChangedNotification": "subscriptions-send",
}
ENVELOPES = {"ServerRequest", "ServerNotification", "ClientRequest", "ClientNotification"}
EMBEDDED = {"CreateMessageRequest": "sampling-round", "ListRootsRequest": "roots-round"}
HANDLER_TABLES = {"request_handlers", "notification_handlers"}
REGISTRARS = {"add_request_handler", "add_notification_handler", *HANDLER_TABLES}
HANDLED = {
    "SetLevelRequest": "logging-handler",
    "logging/setLevel": "logging-handler",
    "SubscribeRequest": "subscriptions-handler",
    "resources/subscribe": "subscriptions-handler",
    "UnsubscribeRequest": "subscriptions-handler",
    "resources/unsubscribe": "subscriptions-handler",
    "RootsListChangedNotification": "roots-handler",
    "notifications/roots/list_changed": "roots-handler",
    "PingRequest": "ping-handler",
    "ping": "ping-handler",
}

# Rules whose call raises in the server, where the person's own `except` may be waiting.
REVERSE_REQUESTS = {"sampling-push", "roots-push", "elicitation-push", "elicitation-url"}

METHOD_NAMES = {name for methods in METHODS.values() for name in methods}
OTHER_MEMBERS = SENDERS | REGISTRARS | CALLED_MEMBERS | {"__init__"}
NOT_ASYNC = {
    *("sampling-round", "roots-round", "sampling-callback", "roots-callback"),
    *HANDLED.values(),
    "elicitation-required",
}
# The order of findings within one severity.
FEATURES = [
    "elicitation",
    "sampling",
    "roots",
    "subscriptions",
    "ping",
    "sdk",
    "progress",
    "logging",
]
WATCHED = {*METHOD_NAMES, *OTHER_MEMBERS, *FUNCTIONS, *CLASSES, "InputRequiredResult"}
# The names that `import *` from an SDK is taken to bring.
EXPORTED = {*CLASSES, *PROVIDERS, *FUNCTIONS, *MODELS, "InputRequiredResult"}
