"""Read the SDK's migration guide, which is docs/migration.md in its source distribution."""

import re


def sections(guide: str) -> list[str]:
    """The anchor of each section that describes a change."""
    without_code = re.sub(r"(?ms)^```.*?^```", "", guide)
    _, _, changes = without_code.partition("## Suggested migration order")
    return [_anchor(title) for title in re.findall(r"(?m)^### (.+)", changes)]


def _anchor(title: str) -> str:
    without_link, _, _ = title.partition(" ([SEP")
    without_punctuation = re.sub(r"[^\w\s-]", "", without_link)
    return re.sub(r"[\s-]+", "-", without_punctuation.strip().lower())
