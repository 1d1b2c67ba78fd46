"""Read the SDK's migration guide, which is docs/migration.md in its source distribution."""

import re


def sections(guide: str) -> list[str]:
    """The anchor of each section that describes a change."""
    prose = re.sub(r"(?ms)^```.*?^```", "", guide).partition("## Suggested migration order")[2]
    titles = [re.sub(r" \(\[SEP.*", "", title) for title in re.findall(r"(?m)^### (.+)", prose)]
    return [re.sub(r"[\s-]+", "-", re.sub(r"[^\w\s-]", "", t).strip().lower()) for t in titles]
