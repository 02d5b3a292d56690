"""How a section of the config is declared, by the trainer or by an algorithm."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    """A frozen section of the config, which rejects unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def given_or(self, name: str, default: Any) -> Any:
        """Return the setting `name` if the user gave it, and otherwise `default`."""
        return getattr(self, name) if name in self.model_fields_set else default

    def completed(self, **defaults: Any) -> Any:
        """Return a copy in which `defaults` fill the settings that the user did not give."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return self.model_validate(defaults | given)


def fixed(default: Any, description: str, **limits: Any) -> Any:
    """Declare a setting whose default is the same for every game."""
    return Field(default=default, description=description, **limits)


def derived(typical: Any, description: str, **limits: Any) -> Any:
    """Declare a setting whose default depends on the game and budget. The docs show `typical`."""
    return fixed(typical, description, json_schema_extra={"derived": True}, **limits)
