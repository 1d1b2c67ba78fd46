import pytest

from mcp_lab.host.fields import Field, read


def answer(format_name, value):
    field = Field("x", "X", "line", rules={"type": "string", "format": format_name})
    return read([field], {"x": value})


@pytest.mark.parametrize(
    ("format_name", "value", "said"),
    [
        ("date", "2027-02-30", "2027-02 has days 1 to 28"),
        ("date", "2028-02-00", "2028-02 has days 1 to 29"),
        ("date", "2027-28-07", "no month 28"),
        ("date", "0000-01-01", "no year"),
        ("date", "28/07/2026", "Write it like 2026-07-28"),
        ("date-time", "2027-04-31T09:30:00Z", "2027-04 has days 1 to 30"),
        ("date-time", "2027-04-30", "Add the time"),
        ("date-time", "2027-04-30T24:00:00Z", "no such time"),
        ("date-time", "2027-04-30T09:30Z", "Add the seconds"),
        ("date-time", "2027-04-30T09:30:00", "End it with the time zone"),
        ("date-time", "2027-04-30T09:30:00+25:00", "no time zone +25:00"),
        ("date-time", "tomorrow", "Write it like"),
        ("email", "rex", "Write it like"),
        ("email", "rex@", "domain after"),
        ("email", "@example.com", "name before"),
        ("email", "a@example.com, b@example.com", "one address"),
        ("email", "rex dog@example.com", "a space"),
        ("email", "rex@example,com", "','"),
        ("email", "rex@example..com", "two in a row"),
        ("uri", "example.com", "scheme"),
        ("uri", "https://example.com/a b", "%20"),
        ("uri", "https://example.com/50%", "%25"),
    ],
)
def test_a_refusal_says_what_is_wrong(format_name, value, said):
    values, errors = answer(format_name, value)
    assert not values and said in errors["x"]


def test_a_leap_day_is_taken():
    assert answer("date", "2028-02-29") == ({"x": "2028-02-29"}, {})
