"""Keep a language's catalogs in step with the English. See docs/translating.md.

python scripts/translations.py update zh             extract the English; starts a new language too
python scripts/translations.py todo zh 05            list what a catalog needs (--all: every entry)
python scripts/translations.py fill zh 05 FILE       take translations from a plain file
python scripts/translations.py check zh              list all that is stale, missing or unequal
"""

import argparse
import io
import sys
from pathlib import Path

from scripts.harness.ambient import clear_ambient_settings
from scripts.translation import catalogs, sources


def write_readme(language: str) -> None:
    file, text = catalogs.readme(language)
    file.write_text(text, encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("action", choices=["update", "todo", "fill", "check"])
    parser.add_argument("language")
    parser.add_argument("catalog", nargs="?")
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--all", action="store_true")
    args = parser.parse_args()
    clear_ambient_settings()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    language, name, english = args.language, args.catalog, sources.english()
    if name not in english and (name or args.action in ("todo", "fill")):
        parser.error(f"name a catalog: {', '.join(sorted(english))}")
    if args.action == "fill" and not args.file:
        parser.error("name the file of translations")

    wrong: list[str] = []
    if args.action == "update":
        for each in [name] if name else english:
            catalogs.save(language, each, catalogs.updated(language, each, english[each]))
        write_readme(language)
    elif args.action == "check":
        found = catalogs.problems(language, english)
        wrong = [line for line in found if line.startswith(name or "")]
    elif args.action == "todo":
        catalog = catalogs.updated(language, name, english[name])
        print("\n".join(catalogs.listing(catalog, args.all)), end="")
    else:
        catalog = catalogs.updated(language, name, english[name])
        wrong = catalogs.fill(catalog, args.file.read_text(encoding="utf-8-sig"))
        catalogs.save(language, name, catalog)
        if name == "docs":
            write_readme(language)
        left = sum(bool(catalogs.faults(each)) for each in catalogs.numbered(catalog).values())
        print(f"{name}.po: {left} left to translate")
    sys.exit("\n".join(wrong) or None)


if __name__ == "__main__":
    main()
