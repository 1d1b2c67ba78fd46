"""The address in a URL-mode elicitation, taken apart so that its real domain can be marked."""

import re
from dataclasses import dataclass

from pydantic import AnyHttpUrl, ValidationError

from mcp_lab.notebook.language import _

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


class UnsafeLink(ValueError):
    """The host will not offer this address."""


@dataclass(frozen=True)
class Link:
    before: str
    domain: str
    after: str
    warnings: tuple[str, ...]

    @property
    def url(self) -> str:
        return self.before + self.domain + self.after


def parse_link(text: str) -> Link:
    """Parse by the rules that browsers use, so that the marked domain is the one that opens."""
    try:
        url = AnyHttpUrl(text)
    except ValidationError as error:
        raise UnsafeLink("only a complete http or https address can be opened") from error
    address, domain = str(url), url.host or ""
    start = re.match(r"https?://([^/@]*@)?", address)
    assert start is not None
    warnings = []
    if start[1]:
        warnings.append(_("The part before @ is not the site's name. The marked domain is."))
    if "xn--" in domain:
        warnings.append(_("The domain has non-ASCII letters, which can imitate another site."))
    if url.scheme == "http" and domain not in LOOPBACK:
        warnings.append(_("The connection is not encrypted."))
    return Link(start[0], domain, address[start.end() + len(domain) :], tuple(warnings))
