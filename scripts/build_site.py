"""Build the website from the notebooks and the docs. See docs/website.md."""

import argparse
import sys
from pathlib import Path

from scripts.harness.ambient import clear_ambient_settings
from scripts.website.build import build
from scripts.website.commands import SiteError
from scripts.website.repository import Repository


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder, or that of an earlier build")
    parser.add_argument(
        "--repository",
        metavar="URL",
        help="the course's address on GitHub, for the Binder and Codespaces buttons",
    )
    args = parser.parse_args()
    clear_ambient_settings()
    try:
        repository = Repository.at(args.repository) if args.repository else None
    except ValueError as error:
        parser.error(str(error))
    try:
        build(args.out, repository)
    except (SiteError, OSError) as error:
        sys.exit(str(error))
    print(f"Built {args.out / 'index.html'}")


if __name__ == "__main__":
    main()
