"""What lesson 10 needs around an OAuth resource server: an issuer, and a view of the HTTP."""

from mcp_lab.security.authorization import CLIENT, AuthServer, auth_server
from mcp_lab.security.puppy import protected_puppy
from mcp_lab.wire.http import Recorder

__all__ = ["CLIENT", "AuthServer", "Recorder", "auth_server", "protected_puppy"]
