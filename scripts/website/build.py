"""Running Sphinx once for each language, and putting the editions together."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mcp_lab.notebook.language import ENGLISH, available, locale
from scripts.website import downloads, runs
from scripts.website.commands import SiteError, run_module
from scripts.website.pages import write_sources
from scripts.website.repository import Repository


def folder(language: str) -> str:
    """Where an edition lives in the site. English is at the top."""
    return "" if language == ENGLISH else f"{language}/"


def build(out: Path, repository: Repository | None = None) -> None:
    """Write the site into `out`. Nothing there is deleted, and a failed build writes nothing."""
    visible = [each for each in out.glob("*") if not each.name.startswith(".")]
    if visible and not (out / "_static" / "site.css").exists():
        raise SiteError(f"{out} holds files that are not an earlier build. Name a new folder.")
    with tempfile.TemporaryDirectory(prefix="mcp-lab-site-") as scratch:
        site = Path(scratch, "site")
        wheel = downloads.build_wheel(site)
        sources = {language: Path(scratch, language, "source") for language in available()}
        for language, source in sources.items():
            runs.write_lessons(source / "notebooks", language)
            write_sources(source, language, repository)
        with ThreadPoolExecutor() as pool:
            builds = {
                language: pool.submit(sphinx, source, language, repository, wheel)
                for language, source in sources.items()
            }
        for language, html in builds.items():
            edition = site / folder(language)
            shutil.copytree(html.result(), edition, dirs_exist_ok=True)
            downloads.write_notebooks(edition, language)
        shutil.copytree(site, out, dirs_exist_ok=True)
    # Without this file, GitHub Pages drops the folders whose names start with an underscore.
    (out / ".nojekyll").touch()


def sphinx(
    source: Path, language: str, repository: Repository | None = None, wheel: str = ""
) -> Path:
    """Build one edition beside its sources. Any warning, such as a dead link, is an error."""
    settings = {
        "edition": language,
        "language": language if language == ENGLISH else locale(language),
        "repository": repository.name if repository else "",
        "wheel": wheel,
    }
    html = source.with_name("html")
    options = ["-W", "--quiet", "--no-color"]
    options += [f"--define={name}={value}" for name, value in settings.items()]
    options += ["-c", str(Path(__file__).parent), "-d", str(source.with_name("doctrees"))]
    try:
        run_module("sphinx", [*options, source, html], f"The {language} edition was not built.")
    except SiteError as error:
        raise SiteError(str(error).replace(str(source), "")) from None
    return html
