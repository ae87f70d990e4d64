"""Generated properties whose type a checker and an editor can see."""

from collections.abc import Callable, Iterable
from typing import Self, overload

import numpy as np

from pyeval.core.arrays import Array, FloatArray


class TypedProperty[Value](property):
    """A read-only `property` that keeps the return type of `getter`, which the built-in one loses."""

    def __init__(self, getter: Callable[..., Value], description: str) -> None:
        super().__init__(getter)
        self.__doc__ = description

    @overload
    def __get__(self, instance: None, owner: type, /) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None, /) -> Value: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Self | Value:
        return super().__get__(instance, owner)


def define_member_arrays(attribute: str) -> TypedProperty[list[Array]]:
    """Return a property that lists each member's array, as a slot of ROCR holds one for each run."""

    def get_arrays(self: Iterable[object]) -> list[Array]:
        return [getattr(member, attribute) for member in self]

    return TypedProperty(get_arrays, f"The `{attribute}` of each member, in a list.")


def define_member_values(attribute: str) -> TypedProperty[FloatArray]:
    """Return a property that collects one number from each member."""

    def get_values(self: Iterable[object]) -> FloatArray:
        return np.array([getattr(member, attribute) for member in self])

    return TypedProperty(get_values, f"The `{attribute}` of each member, in an array.")
