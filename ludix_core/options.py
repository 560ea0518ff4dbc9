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
    """A field of an `Options` dataclass: a number `within` bounds, a name `among` some, or a boolean."""
    return dataclasses.field(default=default, metadata={"meaning": meaning, "within": within, "among": among})


def value_type(field: dataclasses.Field[Any]) -> Any:
    """`int` for a field of type `int` or `int | None`."""
    return (typing.get_args(field.type) or (field.type,))[0]


@dataclasses.dataclass(frozen=True)
class Options:
    """A frozen dataclass whose fields are checked, and made plain Python values, when it is built."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        names = cls.names()
        for name in values:
            if name not in names:
                raise unknown("option", name, names)
        return cls(**values)

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    kind = value_type(field)
    if value is None and kind is not field.type:
        return None
    if kind is int:
        return whole_number(field.name, value, *field.metadata["within"])
    if kind is float:
        return real_number(field.name, value, *field.metadata["within"])
    if kind is str:
        return known_name(field.name, value, field.metadata["among"])
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{field.name} must be True or False, not {brief(value)}")
    return bool(value)
