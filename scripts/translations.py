"""Keep a language's catalogs in step with the English. See docs/translating.md.

python scripts/translations.py update zh             extract the English; starts a new language too
python scripts/translations.py todo zh 05            list what a catalog needs (--all: every entry)
python scripts/translations.py fill zh 05 FILE       take translations from a plain file
python scripts/translations.py check zh              report what is behind; fail on what is faulty
"""

import argparse
import io
import sys
from pathlib import Path

from mcp_lab.notebook.language import available
from scripts.harness.ambient import clear_ambient_settings
from scripts.translation import catalogs, sources


def write_readme(language: str) -> None:
    file, text = catalogs.readme(language)
    file.write_text(text, encoding="utf-8", newline="\n")


def check(language: str, english: dict[str, dict[str, str]], name: str | None) -> list[str]:
    """Print a notice for what is behind, and return the faults."""
    for line in catalogs.behind(language, english):
        if line.startswith(name or ""):
            print(f"Notice ({language}): {line}")
    return list(catalogs.faulty(language, {name: english[name]} if name else english))


def fill(language: str, name: str, texts: catalogs.Texts, file: Path) -> list[str]:
    """Store the file's sound translations, and return the reasons for refusing the rest."""
    catalog = catalogs.updated(language, name, texts)
    refused = catalogs.fill(language, catalog, file.read_text(encoding="utf-8-sig"))
    catalogs.save(language, name, catalog)
    if name == "docs":
        write_readme(language)
    entries = catalogs.by_label(catalog).values()
    left = [entry for entry in entries if catalogs.work_needed(language, entry)]
    print(f"{name}.po: {len(left)} left to translate")
    return refused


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
    if args.action == "check" and language not in available():
        parser.error(f"name a language: {', '.join(available()[1:])}")
    if args.action == "fill" and not args.file:
        parser.error("name the file of translations")

    wrong: list[str] = []
    if args.action == "update":
        for each in [name] if name else english:
            catalogs.save(language, each, catalogs.updated(language, each, english[each]))
        write_readme(language)
    elif args.action == "check":
        wrong = check(language, english, name)
    elif args.action == "todo":
        catalog = catalogs.updated(language, name, english[name])
        print("\n".join(catalogs.listing(language, catalog, args.all)), end="")
    else:
        wrong = fill(language, name, english[name], args.file)
    sys.exit("\n".join(wrong) or None)


if __name__ == "__main__":
    main()
