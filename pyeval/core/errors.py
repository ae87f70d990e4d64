"""The error for bad input, and the argument checks that every layer shares."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from numbers import Integral, Real
from string.templatelib import Template, convert


@dataclass(frozen=True)
class Parameter:
    """A parameter in an error message, with an optional value. The command line shows it as its option.

    >>> str(Parameter("na", "omit")), str(Parameter("levels"))
    ("na='omit'", 'levels=')
    """

    name: str
    value: object = ...
    # Whether the value is a suggested keyword, which is written as the manual writes it.
    is_keyword: bool = False

    def __str__(self) -> str:
        if self.value is ...:
            return f"{self.name}="
        return f'{self.name}="{self.value}"' if self.is_keyword else f"{self.name}={self.value!r}"


class InputError(ValueError):
    """Report bad input. The message names the parameter, the offending value and the remedy.

    Parameters
    ----------
    message
        Text, or a template string whose `Parameter` interpolations stay available to `format_message`.
        The attribute `parameter` is the name of the first one, or None.
    """

    def __init__(self, message: str | Template) -> None:
        self.parts = _split_message(message)
        self.parameter = next((part.name for part in self.parts if isinstance(part, Parameter)), None)
        super().__init__(self.format_message(str))

    def format_message(self, format_parameter: Callable[[Parameter], str]) -> str:
        """Return the message, with each parameter written by `format_parameter`."""
        return "".join(part if isinstance(part, str) else format_parameter(part) for part in self.parts)


def _split_message(message: str | Template) -> list[str | Parameter]:
    if isinstance(message, str):
        return [message]
    parts: list[str | Parameter] = []
    for part in message:
        if isinstance(part, str):
            parts.append(part)
        elif isinstance(part.value, Parameter):
            parts.append(part.value)
        elif isinstance(part.value, Template):
            parts += _split_message(part.value)
        else:
            parts.append(format(convert(part.value, part.conversion), part.format_spec))
    return parts


def format_values(values: Iterable[object], max_count: int = 10) -> str:
    """Return the first `max_count` values, quoted, for an error message."""
    texts = [repr(value) for value in islice(values, max_count + 1)]
    return ", ".join([*texts[:max_count], "..."] if len(texts) > max_count else texts)


def _build_value_error(parameter: str, value: object, remedy: str) -> InputError:
    return InputError(t"{Parameter(parameter, value)} is not valid. {remedy}")


def check_choice(parameter: str, value: object, choices: Collection[str]) -> None:
    """Raise `InputError` unless `value` is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise _build_value_error(parameter, value, f"Use one of {format_values(choices, len(choices))}.")


def check_flag(parameter: str, value: object) -> bool:
    """Return `value` as a bool, or raise `InputError`."""
    if value not in (True, False):
        raise _build_value_error(parameter, value, "Give True or False.")
    return bool(value)


def check_number(parameter: str, value: object, low: float, high: float) -> float:
    """Return `value` as a float from `low` to `high`, or raise `InputError`."""
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise _build_value_error(parameter, value, f"Give a number from {low:g} to {high:g}.")
    return float(value)


def check_integer(parameter: str, value: object, low: int, high: int) -> int:
    """Return `value` as an int from `low` to `high`, or raise `InputError`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or not low <= int(value) <= high:
        raise _build_value_error(parameter, value, f"Give a whole number from {low:,} to {high:,}.")
    return int(value)


def check_confidence_level(value: object) -> float:
    """Return `value` as a float strictly between 0 and 1, or raise `InputError`."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise _build_value_error("confidence_level", value, "Give a proportion such as 0.95.")
    return float(value)
