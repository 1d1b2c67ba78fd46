"""Keeping traffic for this computer away from a proxy, which HTTP clients would hand it to."""

import os
from urllib.request import getproxies, getproxies_environment

LOOPBACK = "127.0.0.1"


def bypass_variables(host: str = LOOPBACK) -> dict[str, str]:
    """The environment variables that add `host` to the addresses reached without a proxy."""
    proxies = getproxies()
    exempt = [each.strip() for each in proxies.get("no", "").split(",") if each.strip()]
    if host not in exempt and "*" not in exempt:
        exempt.append(host)
    # On macOS and Windows one variable hides all the system's settings, so those are written too.
    variables = {}
    if not getproxies_environment():
        variables = {f"{scheme}_proxy": address for scheme, address in proxies.items()}
    variables["no_proxy"] = ",".join(exempt)
    return variables


def bypass(host: str = LOOPBACK) -> None:
    """Make this process, if it has a proxy, reach `host` directly from now on."""
    if getproxies().keys() - {"no"}:
        os.environ.update(bypass_variables(host))
