"""Why the system refused to read or write a file, in the learner's language."""

from mcp_lab.notebook.language import N_, _

COMMON = (
    N_("Access is denied"),
    N_("Disk quota exceeded"),
    N_("File exists"),
    N_("File name too long"),
    N_("Is a directory"),
    N_("No space left on device"),
    N_("No such file or directory"),
    N_("Not a directory"),
    N_("Operation not permitted"),
    N_("Permission denied"),
    N_("Read-only file system"),
)
"""The system's own words. Any others are shown as it gave them."""


def reason(error: OSError) -> str:
    return _(error.strerror) if error.strerror else str(error)


def with_reason(error: OSError) -> str:
    """The whole error, with its number and its file."""
    return str(error).replace(error.strerror or str(error), reason(error), 1)
