"""The links that need the repository's address."""

import re
from dataclasses import dataclass

from mcp_lab.notebook.language import ENGLISH

_ADDRESS = re.compile(
    r"(?i)(?:(?:https?://)?(?:www\.)?github\.com/|git@github\.com:)"
    r"([a-z0-9-]+/[a-z0-9_.-]+?)(?:\.git)?/?"
)


@dataclass(frozen=True)
class Repository:
    name: str
    """OWNER/NAME."""

    @classmethod
    def at(cls, address: str) -> "Repository":
        if match := _ADDRESS.fullmatch(address.strip()):
            return cls(match[1])
        raise ValueError(f"{address!r} is not an address like https://github.com/OWNER/NAME")

    @property
    def url(self) -> str:
        return f"https://github.com/{self.name}"

    @property
    def codespaces(self) -> str:
        return f"https://codespaces.new/{self.name}"

    def binder(self, notebook: str, language: str) -> str:
        """Opens a lesson in the folder that .jupyter/jupyter_server_config.py makes."""
        folder = "mcp-course" if language == ENGLISH else f"mcp-course-{language}"
        return f"https://mybinder.org/v2/gh/{self.name}/HEAD?urlpath=lab/tree/{folder}/{notebook}"

    def file(self, path: str) -> str:
        return f"{self.url}/blob/HEAD/{path}"
