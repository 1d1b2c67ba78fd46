"""What is left of an app once it has closed."""

from dataclasses import dataclass, field
from typing import Any

from mcp_lab.apps.page import Page
from mcp_lab.apps.samples import photograph
from mcp_lab.notebook.html import render, visible


@dataclass(repr=False)
class Visit:
    page: Page
    ending: str = "interrupted"
    advice: str = ""
    model_context: dict[str, Any] = field(default_factory=dict)
    """The last that the app wanted the model to know."""

    @property
    def live(self) -> bool:
        """Whether a browser ran the page."""
        return self.ending not in ("scripted", "blocked", "unstarted")

    def __repr__(self) -> str:
        return visible(f"The app {self.page.uri} [{self.ending}] {self.advice}".strip())

    def _repr_html_(self) -> str:
        return render("apps/visit.html", visit=self, photographed=photograph(self.page).is_file())
