"""Saying what is wrong with a value that does not have its field's format."""

import calendar
import re

from mcp_lab.notebook.language import _

DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)", re.ASCII)
TIME = re.compile(r"T(\d\d):(\d\d)(?::(\d\d)(?:\.\d+)?)?(Z|[+-](\d\d):(\d\d))?", re.ASCII)
SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
NOT_IN_A_URI = re.compile(r"[^A-Za-z0-9._~:/?#\[\]@!$&'()*+,;=%-]|%(?![0-9A-Fa-f]{2})")


def problem(format_name: str, value: str, example: str) -> str:
    """Why a value was refused. One that is not even the right shape gets an example."""
    finders = {"date": _in_date, "date-time": _in_date_time, "email": _in_email, "uri": _in_uri}
    found = finders[format_name](value) if format_name in finders else None
    return found or _("Write it like {example}").format(example=example)


def _in_date(value: str) -> str | None:
    match = DATE.fullmatch(value)
    if not match:
        return None
    year, month, day = map(int, match.groups())
    if year == 0:
        return _("There is no year 0000.")
    if not 1 <= month <= 12:
        return _("There is no month {month}. The order is year, month, day.").format(month=month)
    days = calendar.monthrange(year, month)[1]
    if not 1 <= day <= days:
        return _("There is no such day: {month} has days 1 to {days}.").format(
            month=value[:7], days=days
        )
    return None


def _in_date_time(value: str) -> str | None:
    date, time = value[:10], value[10:].upper()
    if not DATE.fullmatch(date):
        return None
    if found := _in_date(date):
        return found
    if not time:
        return _("Add the time, as in {example}").format(example=f"{date}T09:30:00Z")
    match = TIME.fullmatch(time)
    if not match:
        return None
    hour, minute, second, zone, zone_hours, zone_minutes = match.groups(default="")
    if int(hour) > 23 or int(minute) > 59 or int(second or 0) > 59:
        return _("There is no such time: a day runs from 00:00:00 to 23:59:59.")
    if not second:
        return _("Add the seconds, as in {example}").format(example=f"{hour}:{minute}:00")
    if not zone:
        return _("End it with the time zone: Z for UTC, or an offset such as +08:00.")
    if int(zone_hours or 0) > 23 or int(zone_minutes or 0) > 59:
        return _("There is no time zone {zone}.").format(zone=zone)
    return None


def _in_email(value: str) -> str | None:
    name, at, domain = value.partition("@")
    if not at or not (name or domain):
        return None
    if "@" in domain:
        return _("Enter one address, with one @ in it.")
    if re.search(r"\s", value):
        return _("An address cannot have a space in it.")
    if not name:
        return _("The name before the @ is missing.")
    if not domain:
        return _("The domain after the @ is missing.")
    if stray := re.search(r"[,;<>]", domain):
        return _("An address cannot have {character} there.").format(character=repr(stray[0]))
    return _("The domain has a dot at its start or end, or two in a row.")


def _in_uri(value: str) -> str | None:
    if not SCHEME.match(value):
        return _("Start it with a scheme, as in {example}").format(example="https://example.com")
    if stray := NOT_IN_A_URI.search(value):
        escaped = "".join(f"%{byte:02X}" for byte in stray[0].encode(errors="replace"))
        return _("An address cannot have {character} there. In a path, write {escaped}.").format(
            character=repr(stray[0]), escaped=escaped
        )
    return None
