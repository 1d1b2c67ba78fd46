"""Photograph lesson 16's apps in Chromium, for the runs in which no browser shows them.

python scripts/photograph_apps.py

Run it after changing an app's HTML or data, and then refresh the lesson.
"""

from playwright.sync_api import Locator

from mcp_lab.apps.samples import FOLDER
from mcp_lab.lessons import find_lesson
from scripts.harness.ambient import clear_ambient_settings
from scripts.harness.apps import app_frame
from scripts.harness.lab import browser_or_exit, running_lab

ROWS = 7


def main() -> None:
    clear_ambient_settings()
    pictures: dict[str, tuple[bytes, str]] = {}
    with running_lab(browser_or_exit()) as lab:

        def photograph(panel: Locator) -> None:
            app, window = app_frame(panel), panel.locator("iframe")
            app.locator("tr").nth(ROWS - 1).wait_for()
            if app.get_by_role("checkbox").count():
                app.get_by_role("button", name="Risk").click()
                for row in app.locator("tr:has(.low)").all():
                    row.get_by_role("checkbox").check()
            window.scroll_into_view_if_needed()  # a frame that is out of sight is not painted
            lab.page.wait_for_timeout(1000)
            rows = [" ".join(text.split()) for text in app.locator("tr").all_inner_texts()]
            alt = "The app, showing a table. " + ". ".join(rows) + "."
            pictures[str(window.get_attribute("data-fingerprint"))] = window.screenshot(), alt
            lab.press("Close", panel)

        lab.open(find_lesson("16").name)
        lab.run_all(photograph)
    for old in [*FOLDER.glob("*.png"), *FOLDER.glob("*.txt")]:
        old.unlink()
    for name, (picture, alt) in pictures.items():
        (FOLDER / f"{name}.png").write_bytes(picture)
        (FOLDER / f"{name}.txt").write_text(alt + "\n", encoding="utf-8")
    print(f"Saved {len(pictures)} photographs in {FOLDER}")


if __name__ == "__main__":
    main()
