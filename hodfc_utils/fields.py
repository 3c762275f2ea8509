"""How parameters are declared, and how typed text becomes their values."""

import re
from typing import Annotated, Any, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

from hodfc_utils.errors import InputError

NOTHING = ("", "~", "null", "None")
# A Windows path in double quotes, written with single backslashes. The first line finds those that
# start with D:\, \\server\, ..\ or ~\. The second finds a file in a folder, such as old\table.csv,
# and passes over the escapes that programs write into YAML, such as \xE9 for é.
WINDOWS_PATH = re.compile(
    r"""
    " (?: (?: [A-Za-z]: | \\\\[\w.-]+ | \.\.? | ~ ) \\ (?!\\) [^"\n]*
        | [\w .-]+ \\ (?![\\"] | x[0-9A-F]{2} | u[0-9A-F]{4}) [^"\n]* \.[A-Za-z]{2,4} ) "
    """,
    re.VERBOSE,
)


def parameter(default: Any, notebook: str, meaning: str, **limits: Any) -> Any:
    """Declare a parameter, with pydantic's limits. notebook: the one that sets it, or 'all'."""
    return Field(default, description=meaning, json_schema_extra={"notebook": notebook}, **limits)


def with_plain_backslashes(text: str) -> str:
    r"""Protect quoted Windows paths from YAML, which would read "D:\new" as holding a new line.

    A quoted text that starts like a path of Windows, with single backslashes, means what it says.
    """
    return WINDOWS_PATH.sub(lambda path: path[0].replace("\\", "\\\\"), text)


def as_list(value: Any) -> Any:
    """Read '[a, b]', 'a, b' or a lone value as a list, since shells and papermill give text."""
    if isinstance(value, str):
        text = value.strip()
        if text.startswith("(") and text.endswith(")"):
            text = text[1:-1]
        text = with_plain_backslashes(text)
        try:
            # BaseLoader keeps scalars as text, so NO stays a site and 010 stays an id.
            return yaml.load(text if text.startswith("[") else f"[{text}]", yaml.BaseLoader)
        except yaml.YAMLError:
            raise InputError('write a list as [a, b], with "quotes" round odd names') from None
    return [value] if isinstance(value, int | float) else value


Listed = BeforeValidator(as_list)
Names = Annotated[list[str], Listed]


class ParameterModel(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        validate_default=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _read_text(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        optional = type(None) in get_args(annotation)
        if optional and isinstance(value, str) and value.strip() in NOTHING:
            return None
        if isinstance(value, bool) and annotation is not bool:
            raise InputError("true and false are not values of this parameter")
        return value
