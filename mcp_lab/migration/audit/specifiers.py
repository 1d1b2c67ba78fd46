"""Say which versions a requirement allows, in pip's notation or in Poetry's."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version


def allowed(written: str) -> SpecifierSet:
    """What cannot be understood allows every version."""
    written = written.strip()
    # Poetry's ^1.2, ~1.2 and 1.2.*.
    if short := re.fullmatch(r"([\^~]?)(\d+)(?:\.(\d+))?[\w.*]*", written):
        sign, major, minor = short.groups("0")
        if sign == "^" and major != "0":
            written = f">={written[1:]},<{int(major) + 1}"
        elif sign:
            written = f">={written[1:]},<{major}.{int(minor) + 1}"
        else:
            written = f"=={written}"
    try:
        return SpecifierSet(written)
    except InvalidSpecifier:
        return SpecifierSet()


def reaches(versions: SpecifierSet, floor: str) -> bool:
    """Whether some version at or above `floor` is allowed."""
    # A range begins at a version that it names or, after `>`, just above one.
    named = [
        Version(each.version.removesuffix(".*")) for each in versions if each.operator != "==="
    ]
    nearby = [Version(f"{each.base_version}.1") for each in named]
    candidates = [Version(floor), Version("9999"), *named, *nearby]
    return any(v >= Version(floor) and versions.contains(v, prereleases=True) for v in candidates)
