"""What an edition calls the pages of the docs, most of which stay in English."""

import re
from pathlib import PurePosixPath

from mcp_lab.course.copies import TRANSLATED_PAGES, in_language
from mcp_lab.notebook.language import ENGLISH, N_, translate
from scripts.website.commands import ROOT

IN_ENGLISH = N_("{name} (in English)")
TITLES = (
    N_("Hosting an MCP App"),
    N_("Audit and migrate"),
    N_("Working on the course"),
    N_("Upgrading dependencies"),
    N_("Grading safely"),
    N_("Grading"),
    N_("Hand-outs and your own lessons"),
    N_("Running the course elsewhere"),
    N_("Teaching with MCP Lab"),
    N_("The lab: wire, host and progress"),
    N_("Models"),
    N_("Performance"),
    N_("Probing a live server"),
    N_("Review Puppy"),
    N_("Replicas behind nginx, with Valkey"),
    N_("Tracing"),
    N_("Translating"),
    N_("Updates"),
    N_("Upgrading a server from mcp 1.x"),
    N_("The website"),
)
"""The titles of the pages that stay in English, listed so that the catalog has them."""


def stays_english(page: str) -> bool:
    """`page` is Sphinx's name for it, such as docs/lab."""
    path = PurePosixPath(page)
    return path.parent.name == "docs" and f"{path.name}.md" not in TRANSLATED_PAGES


def title(page: str, language: str) -> str:
    text = in_language(ROOT / f"{page}.md", language)
    return str(re.findall(r"(?m)^# (.+)$", text)[0])


def link_text(page: str, language: str) -> str:
    if language == ENGLISH or not stays_english(page):
        return title(page, language)
    name = translate(title(page, ENGLISH), "site", language)
    return translate(IN_ENGLISH, "site", language).format(name=name)
