"""Options declared once, for Python, the command line and settings files alike."""

import dataclasses
import math
import typing
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ludix_core.checks import brief, known_name, real_number, unknown, whole_number


def option(
    default: Any, meaning: str, *, within: tuple[float, float] = (0, math.inf), among: tuple[str, ...] = ()
) -> Any:
    """Declare a field of an `Options` dataclass.

    Args:
        default: Its value when none is given.
        meaning: Whole sentences for the help and the docs.
        within: The least and the greatest value of a number.
        among: The names that a text value may be.
    """
    return dataclasses.field(default=default, metadata={"meaning": meaning, "within": within, "among": among})


def with_default(options_type: type["Options"], name: str, default: Any) -> Any:
    """Declare the field `name` of `options_type` again in a subclass, with another `default`."""
    return dataclasses.field(default=default, metadata=options_type.__dataclass_fields__[name].metadata)


def value_type(field: dataclasses.Field[Any]) -> Any:
    """Return a field's type without its None: `int` for both `int` and `int | None`."""
    return (typing.get_args(field.type) or (field.type,))[0]


@dataclasses.dataclass(frozen=True)
class Options:
    """A frozen dataclass whose fields are checked, and made plain Python values, when it is built."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def names(cls) -> list[str]:
        """List the names of the fields."""
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Build the options from `values`, refusing an unknown name with the nearest known one."""
        names = cls.names()
        for name in values:
            if name not in names:
                raise unknown("option", name, names)
        return cls(**values)

    @classmethod
    def checked(cls, name: str, value: Any) -> Any:
        """Return a user's `value` as the field `name` would hold it, whatever the other fields are."""
        return _checked(cls.__dataclass_fields__[name], value)

    def as_dict(self) -> dict[str, Any]:
        """Map the name of each field to its value."""
        return dataclasses.asdict(self)


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    kind = value_type(field)
    if kind is Any or (value is None and kind is not field.type):
        return value
    if kind is int:
        return whole_number(field.name, value, *field.metadata["within"])
    if kind is float:
        return real_number(field.name, value, *field.metadata["within"])
    if kind is str:
        return known_name(field.name, value, field.metadata["among"])
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{field.name} must be True or False, not {brief(value)}")
    return bool(value)
