"""Run a lesson in JupyterLab with real clicks, and save pictures of it from top to bottom.

python scripts/screenshot.py 05 OUT_FOLDER [--dark] [--refuse] [--lang zh]
"""

import argparse
import itertools
import sys
from pathlib import Path

from playwright.sync_api import Locator

from mcp_lab.lessons import find_lesson
from scripts.harness.ambient import clear_ambient_settings
from scripts.harness.lab import browser_or_exit, running_lab

HEIGHT = 1700
OVERLAP = 40


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("lesson", type=find_lesson)
    parser.add_argument("out", type=Path)
    parser.add_argument("--dark", action="store_true", help="use the dark theme")
    parser.add_argument("--refuse", action="store_true", help="say no in every panel")
    parser.add_argument("--lang", default="en", help="the edition")
    args = parser.parse_args()
    clear_ambient_settings()
    browser = browser_or_exit()
    prefix = args.lesson.name[:2]
    with running_lab(browser, language=args.lang, height=HEIGHT) as lab:
        lab.open(args.lesson.name)
        if args.dark:
            lab.command("apputils:change-theme", theme="JupyterLab Dark")
        numbers = itertools.count(1)

        def answer(panel: Locator) -> None:
            panel.screenshot(path=args.out / f"{prefix}-panel-{next(numbers)}.png")
            (lab.refuse if args.refuse else lab.agree)(panel)

        lab.run_all(answer)
        lab.page.wait_for_timeout(1000)
        view = lab.page.locator(".jp-Notebook .jp-WindowedPanel-outer")
        top = 0
        for number in itertools.count(1):
            view.evaluate(f"view => view.scrollTo(0, {top})")
            lab.page.wait_for_timeout(400)
            view.screenshot(path=args.out / f"{prefix}-page-{number:02}.png")
            last = lab.page.locator(".jp-Notebook .jp-Cell").last.bounding_box()
            if last and last["y"] + last["height"] < HEIGHT:
                break
            top += view.evaluate("view => view.clientHeight") - OVERLAP
        print(f"Saved {number} pages and {next(numbers) - 1} panels in {args.out}")
        sys.exit("\n\n".join(lab.unexpected_errors()) or None)


if __name__ == "__main__":
    main()
