"""Take the website's pictures of a waiting panel, one in each language, in a real JupyterLab."""

from pathlib import Path

from mcp_lab.lessons import find_lesson
from mcp_lab.notebook.language import available
from scripts.harness.ambient import clear_ambient_settings
from scripts.harness.lab import browser_or_exit, running_lab

FOLDER = Path(__file__).parent / "website" / "static"


def main() -> None:
    clear_ambient_settings()
    browser = browser_or_exit()
    for language in available():
        with running_lab(browser, language=language, width=720, height=1000) as lab:
            lab.open(find_lesson("sampling").name)
            lab.command("notebook:run-all-cells")
            panel = lab.page.locator(".mcp-lab-live", has=lab.page.locator(".panel.waiting"))
            panel.screenshot(path=FOLDER / f"panel-{language}.png")


if __name__ == "__main__":
    main()
