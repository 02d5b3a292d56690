"""Turns pydantic's validation errors into one line that names the setting and the fix."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from gymleague.errors import InputError, unknown

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Mapping[str, Any], prefix: str = "") -> Model:
    """Return `values` as a `model`, or raise `InputError` for the first invalid one."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise input_error(model, error, prefix) from None


def input_error(model: type[BaseModel], error: ValidationError, prefix: str = "") -> InputError:
    """Return the one-line form of `error`, with `prefix` before the setting's name."""
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    kind, path = problem["type"], [part for part in problem["loc"] if isinstance(part, str)]
    if kind == "extra_forbidden":
        table: Any = model
        for part in path[:-1]:
            annotation = table.model_fields[part].annotation
            table = (get_args(annotation) or [annotation])[0]
        return unknown(f"key in {'.'.join(path[:-1])}", path[-1], table.model_fields)
    key = prefix + ".".join(part for part in path if part.isidentifier())
    if kind == "missing":
        return InputError(f"{key} is missing; add it")
    if kind in ("literal_error", "enum"):
        return unknown(key, str(problem["input"]), problem["ctx"]["expected"].split("'")[1::2])
    advice = problem["msg"].replace("Input should", "it should").removeprefix("Value error, ")
    if kind.startswith("int_"):
        advice = "it should be a whole number"
    elif kind == "greater_than_equal":
        advice = f"it should be {problem['ctx']['ge']} or more"
    return InputError(f"{key} cannot be {problem['input']!r}: {advice}")
