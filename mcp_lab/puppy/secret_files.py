"""Recognizing files that hold secrets. A list like this catches the usual ones, never all."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePath

FOLDERS = {".aws", ".git", ".gnupg", ".kube", ".ssh"}
# Projects keep ordinary files in folders of these names, and the tools their sign-ins.
IN_FOLDERS = {
    ".docker": ["config.json", ".token_seed"],
    ".azure": ["*token*", "msal_*", "azureprofile.json", "service_principal_entries.*"],
}
FILES = [
    *(".env", ".env[ ._~-]*", "*.env", ".envrc"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_*_sk"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx"),
    *("[._]netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials"),
    *("credentials", "*credentials.json", "client_secret*.json", "*.tfstate", "*.tfvars"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml"),
    *("token.json", "tokens.json", "token.pickle", ".dev.vars", ".dev.vars.*"),
    *("kubeconfig", "kubeconfig[._-]*.y*ml", "kubeconfig.y*ml", "*[._-]kubeconfig"),
    # Hosts keep the keys of their MCP servers in these.
    *("mcp.json", "mcp.jsonc", "*[._-]mcp.json", "*mcp[_-]config.json", "*mcp[_-]settings.json"),
    *("mcp[_-]servers.json", "claude_desktop_config.json", ".claude.json", "*.secrets.yaml"),
]
# A file that only shows what to fill in, such as .env.example or secrets.sample.toml.
TEMPLATE = re.compile(
    r"(^|[._-])(example|sample|template|tmpl|dist)(\.(env|jsonc?|toml|ya?ml|tfvars))?$"
)
# A host's general settings, under whatever name, with its servers among them.
SETTINGS = (".json", ".jsonc", ".json5", ".toml", ".yaml", ".yml")
SERVERS = re.compile(
    r"""(?:"(?:mcp_?servers|context_servers|mcp)"\s*:\s*[{\[]|^\[+mcp_servers\b|^mcp_?servers:)""",
    re.IGNORECASE | re.MULTILINE,
)
# What editors, file managers and browsers add to the name of a copy.
COPY = re.compile(r"( -)? copy( \d+)?\b| ?\(\d+\)|^#|[#~]$|\.(bak|backup|old|orig|save|txt)$")
# A header in quotes, with no key material after it, is only code that mentions keys.
PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY( BLOCK)?-----"
    r"""((?!["'`])|\W{1,80}[A-Za-z0-9+/]{32})"""
    r"|PuTTY-User-Key-File-\d:|---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\s"
)


def is_secret_path(path: PurePath) -> bool:
    folders = [_as_opened(part) for part in path.parts[:-1]]
    if FOLDERS.intersection(folders):
        return True
    name = _as_opened(path.name)
    if TEMPLATE.search(name):
        return False
    patterns = list(FILES)
    for folder in folders:
        patterns += IN_FOLDERS.get(folder, [])
    original_name = COPY.sub("", name)
    return any(fnmatchcase(original_name, pattern) for pattern in patterns)


def _as_opened(name: str) -> str:
    """macOS and Windows ignore letter case. Windows also opens ".env. " and ".env::$DATA"."""
    return name.casefold().split(":")[0].rstrip(". ")


def holds_host_settings(path: PurePath, text: str) -> bool:
    name = COPY.sub("", path.name.casefold())
    return name.endswith(SETTINGS) and not TEMPLATE.search(name) and bool(SERVERS.search(text))


def holds_private_key(text: str) -> bool:
    return PRIVATE_KEY.search(text) is not None
