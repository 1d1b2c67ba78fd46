"""Running Sphinx once for each language, and putting the editions together."""

import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mcp_lab.notebook.language import ENGLISH, available, locale
from scripts.website.pages import write_sources
from scripts.website.repository import Repository


class SiteError(Exception):
    """Why the site was not built."""


def folder(language: str) -> str:
    """Where an edition lives in the site. English is at the top."""
    return "" if language == ENGLISH else f"{language}/"


def build(out: Path, repository: Repository | None = None) -> None:
    """Write the site into `out`. Nothing there is deleted, and a failed build writes nothing."""
    visible = [each for each in out.glob("*") if not each.name.startswith(".")]
    if visible and not (out / "_static" / "site.css").exists():
        raise SiteError(f"{out} holds files that are not an earlier build. Name a new folder.")
    with tempfile.TemporaryDirectory(prefix="mcp-lab-site-") as scratch:
        sources = {language: Path(scratch, language, "source") for language in available()}
        for language, source in sources.items():
            write_sources(source, language, repository)
        with ThreadPoolExecutor() as pool:
            runs = [pool.submit(sphinx, sources[each], each, repository) for each in sources]
        for language, html in zip(sources, [run.result() for run in runs], strict=True):
            shutil.copytree(html, out / folder(language), dirs_exist_ok=True)
    # Without this file, GitHub Pages drops the folders whose names start with an underscore.
    (out / ".nojekyll").touch()


def sphinx(source: Path, language: str, repository: Repository | None = None) -> Path:
    """Build one edition beside its sources. Any warning, such as a dead link, is an error."""
    settings = {
        "edition": language,
        "language": language if language == ENGLISH else locale(language),
        "repository": repository.name if repository else "",
    }
    html = source.with_name("html")
    command = [sys.executable, "-X", "utf8", "-m", "sphinx", "-W", "--quiet", "--no-color"]
    command += [f"--define={name}={value}" for name, value in settings.items()]
    command += ["-c", str(Path(__file__).parent), "-d", str(source.with_name("doctrees"))]
    done = subprocess.run([*command, source, html], capture_output=True, encoding="utf-8")
    if done.returncode:
        reasons = done.stderr.replace(str(source), "")
        raise SiteError(f"The {language} edition was not built.\n{reasons}")
    return html
