"""Find imports that worked in mcp 1.x and fail in 2.x."""

from collections.abc import Iterator

from mcp_lab.migration.audit.facts import Module, SdkImport
from mcp_lab.migration.audit.uses import Use
from mcp_lab.migration.changes import Change, removed


def find_removed_imports(module: Module) -> Iterator[Use]:
    for found in module.sdk_imports:
        gone = _gone(found)
        if gone and not any(_stands_in(other, found) for other in module.sdk_imports):
            detail = " ".join(dict.fromkeys(change.fix for change in gone))
            yield Use("sdk-import", module, found.line, 0, detail=detail)


def _gone(found: SdkImport) -> list[Change]:
    paths = [f"{found.module}.{name}" for name in found.names] or [found.module]
    return [change for path in paths if (change := removed(path))]


def _stands_in(other: SdkImport, found: SdkImport) -> bool:
    """Whether another arm of the same `try` or version check imports what still exists."""
    is_alternative = any(other.arms.get(line, arm) != arm for line, arm in found.arms.items())
    return is_alternative and not other.module.startswith("fastmcp") and not _gone(other)
