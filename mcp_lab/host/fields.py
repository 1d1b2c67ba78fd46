"""Form fields, and checking what is entered in them."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_core import SchemaError, SchemaValidator, core_schema

from mcp_lab.host import formats
from mcp_lab.notebook.language import N_, _, listed

Shape = Literal["line", "text", "number", "boolean", "choice", "choices", "fixed"]

# Only these reach the validator. A "$ref", for one, could make it fetch an address.
LIMITS = {
    "const": N_("This must be exactly {}"),
    "minLength": N_("Use at least {} characters."),
    "maxLength": N_("Use at most {} characters."),
    "pattern": N_("This must match the pattern {}"),
    "minimum": N_("Enter {} or more."),
    "maximum": N_("Enter {} or less."),
    "exclusiveMinimum": N_("Enter more than {}."),
    "exclusiveMaximum": N_("Enter less than {}."),
    "multipleOf": N_("Enter a multiple of {}."),
    "minItems": N_("Choose at least {}."),
    "maxItems": N_("Choose at most {}."),
}
FORMATS = {
    "email": "name@example.com",
    "uri": "https://example.com/page",
    "date": "2026-07-28",
    "date-time": "2026-07-28T09:30:00Z",
}
# jsonschema takes anything with an "@" in it for an address.
EMAIL = re.compile(r"[^@\s]+@[^@\s.,;<>]+(\.[^@\s.,;<>]+)*")


class _Invalid(ValueError):
    pass


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    shape: Shape
    default: Any = None
    required: bool = False
    description: str = ""
    rules: Mapping[str, Any] = field(default_factory=dict)
    """The JSON Schema that a value must pass."""
    options: Mapping[Any, str] = field(default_factory=dict)
    """For a choice: each value, and the title that stands for it."""

    @property
    def example(self) -> str:
        return FORMATS.get(self.rules.get("format", ""), "")

    @property
    def bounds(self) -> str:
        """A number's range, or how many to choose, in words."""
        ends = {
            "minimum": _("at least {}"),
            "maximum": _("at most {}"),
            "minItems": _("choose at least {}"),
            "maxItems": _("choose at most {}"),
        }
        return listed(
            words.format(self.rules[end]) for end, words in ends.items() if end in self.rules
        )


def matcher(pattern: str) -> Callable[[str], bool] | None:
    """A test for a JSON Schema pattern, or `None` if the pattern cannot be read.

    Such patterns are JavaScript's. Of pydantic's two engines, Rust's knows `\\p{L}` and Python's
    knows look-arounds.
    """
    for engine in ("rust-regex", "python-re"):
        with suppress(SchemaError):
            schema = core_schema.str_schema(pattern=pattern, regex_engine=engine)
            return SchemaValidator(schema).isinstance_python
    return None


def read(
    fields: Sequence[Field], entered: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The values to send and the errors to show, by field. A field not entered has its default."""
    values, errors = {}, {}
    for each in fields:
        if each.shape != "fixed":
            try:
                value = _value(each, entered.get(each.name, each.default))
            except _Invalid as error:
                errors[each.name] = str(error)
            else:
                if value is not None:
                    values[each.name] = value
    return values, errors


def _value(field: Field, value: Any) -> Any:
    """The value to send, or `None` to leave the field out."""
    if isinstance(value, str) and (field.shape == "number" or field.example):
        value = value.strip()
    if field.shape == "boolean" and value is None and field.required:
        value = False
    if value is None or value == "" or value == []:
        # Leaving out a field that was cleared would bring the server's default back.
        cleared = value is not None and field.default is not None
        if not cleared and not field.required:
            return None
        if field.shape == "choices":
            value = []
        elif not (cleared and _may_be_cleared(field)):
            raise _Invalid(_("This needs a value."))
    if field.shape == "number":
        value = _number(value)
    _check(field, value)
    return value


def _may_be_cleared(field: Field) -> bool:
    """Whether empty text can be sent in place of the field's default."""
    if field.shape in ("number", "choice"):
        return False
    return not (field.required and field.default)


def _check(field: Field, value: Any) -> None:
    from jsonschema import Draft202012Validator

    rules = dict(field.rules)
    pattern = rules.pop("pattern", None)
    validator = Draft202012Validator(rules, format_checker=Draft202012Validator.FORMAT_CHECKER)
    for error in validator.iter_errors(value):
        if error.validator in LIMITS:
            raise _Invalid(_(LIMITS[str(error.validator)]).format(error.validator_value))
        if error.validator == "format":
            raise _Invalid(formats.problem(rules["format"], value, field.example))
        if field.options:
            raise _Invalid(_("Choose from the options."))
        whole = rules.get("type") == "integer"
        raise _Invalid(_("Enter a whole number.") if whole else error.message)
    if not isinstance(value, str):
        return
    if rules.get("format") == "email" and not EMAIL.fullmatch(value):
        raise _Invalid(formats.problem(rules["format"], value, field.example))
    matches = matcher(pattern) if pattern else None
    if matches and not matches(value):
        raise _Invalid(_(LIMITS["pattern"]).format(pattern))


def _number(value: Any) -> int | float:
    for convert in (int, float):
        try:
            number = convert(str(value))
            if math.isfinite(number):
                return int(number) if number == int(number) else number
        except (ValueError, OverflowError):
            continue
    raise _Invalid(_("Enter a number, such as 3 or 2.5"))


def shown(field: Field, value: Any) -> str:
    """A value as a person would read it."""
    if field.shape == "choice":
        return field.options.get(value, "")
    if field.shape == "choices":
        return listed(field.options[each] for each in value or ())
    if field.shape == "boolean" and value is not None:
        return _("yes") if value else _("no")
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)
