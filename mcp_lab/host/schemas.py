"""The fields that an elicitation schema describes."""

from collections.abc import Mapping
from typing import Any

from mcp_lab.host.fields import FORMATS, LIMITS, Field, Shape, matcher

MOST_FIELDS = 100
MOST_OPTIONS = 500
MOST_WRAPPERS = 10


class UnsupportedForm(ValueError):
    """The schema asks for something that a form cannot hold."""


def from_schema(schema: Mapping[str, Any]) -> list[Field]:
    """The fields of a `requestedSchema`, in its order."""
    properties, required = schema.get("properties", {}), schema.get("required") or []
    if not isinstance(properties, dict) or not isinstance(required, list):
        raise UnsupportedForm("the schema is not an object with properties")
    if len(properties) > MOST_FIELDS:
        raise UnsupportedForm(f"a form holds at most {MOST_FIELDS} fields")
    for name in required:
        if not isinstance(name, str) or name not in properties:
            raise UnsupportedForm(f"the form requires a field {name!r} that it does not have")
    return [_field(name, spec, name in required, schema) for name, spec in properties.items()]


def _field(name: str, spec: Any, required: bool, schema: Mapping[str, Any]) -> Field:
    from jsonschema import Draft202012Validator, FormatChecker, SchemaError

    try:
        spec = _unwrap(spec, schema)
        if "items" in spec:
            spec["items"] = _unwrap(spec["items"], schema)
        # If formats were checked, a pattern would have to be one of Python's.
        Draft202012Validator.check_schema(spec, format_checker=FormatChecker(formats=()))
        shape, options = _shape(spec)
    except (SchemaError, LookupError, TypeError, AttributeError, ValueError) as error:
        raise UnsupportedForm(
            f"field {name!r} is not a valid string, number, boolean or choice"
        ) from error
    if len(options) > MOST_OPTIONS:
        raise UnsupportedForm(f"field {name!r} has more than {MOST_OPTIONS} options")
    if "pattern" in spec and not matcher(spec["pattern"]):
        raise UnsupportedForm(f"field {name!r} has a pattern that this host cannot read")
    rules = {key: spec[key] for key in ("type", *LIMITS) if key in spec}
    if spec.get("format") in FORMATS:
        rules["format"] = spec["format"]
    if shape == "choice":
        rules["enum"] = list(options)
    if shape == "choices":
        rules["items"] = {"enum": list(options)}
    title, description = spec.get("title") or name, spec.get("description", "")
    return Field(name, title, shape, spec.get("default"), required, description, rules, options)


def _unwrap(wrapped: Any, schema: Mapping[str, Any]) -> dict[str, Any]:
    """A field's own rules, out of the references and the "or null" that pydantic puts around them.

    Each `[one] = ...` raises `ValueError` if there are several, since a field has only one type.
    """
    spec: dict[str, Any] = {**wrapped}
    for _ in range(MOST_WRAPPERS):
        if isinstance(spec.get("type"), list):
            [spec["type"]] = [each for each in spec["type"] if each != "null"]
        if "$ref" in spec:
            inner = _definition(spec.pop("$ref"), schema)
        elif "allOf" in spec:
            [inner] = spec.pop("allOf")
        elif "oneOf" in spec or "anyOf" in spec:
            key = "oneOf" if "oneOf" in spec else "anyOf"
            spec[key] = [each for each in spec[key] if each.get("type") != "null"]
            if all("const" in each for each in spec[key]):
                return spec  # these are the options of a choice
            [inner] = spec.pop(key)
        else:
            return spec
        spec = inner | spec
    raise ValueError("the references go round in a circle")


def _definition(reference: str, schema: Mapping[str, Any]) -> Any:
    """What a reference such as "#/$defs/Color" names in the schema. Nothing is ever fetched."""
    document, section, name = reference.split("/")
    if document != "#":
        raise ValueError("the reference leads out of the schema")
    return schema[section][name]


def _shape(spec: Mapping[str, Any]) -> tuple[Shape, dict[Any, str]]:
    if options := _options(spec):
        return "choice", options
    match spec["type"]:
        case "string":
            return "line", {}
        case "number" | "integer":
            return "number", {}
        case "boolean":
            return "boolean", {}
        # An answer's lists hold strings only.
        case "array" if {type(value) for value in _options(spec["items"])} == {str}:
            return "choices", _options(spec["items"])
    raise ValueError(spec["type"])


def _options(spec: Mapping[str, Any]) -> dict[Any, str]:
    if "enum" in spec:
        pairs = list(zip(spec["enum"], spec.get("enumNames") or spec["enum"], strict=True))
    else:
        titled = spec.get("oneOf") or spec.get("anyOf") or []
        pairs = [(each["const"], each.get("title", each["const"])) for each in titled]
    return {value: str(title) for value, title in pairs if value is not None}
