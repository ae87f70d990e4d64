"""The options for reading a source."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pyeval.core.errors import InputError, Parameter, check_integer
from pyeval.core.labels import Label
from pyeval.core.spill_file import check_temp_directory


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot declare about itself. `pyeval.evaluate` documents each field.

    >>> ReadOptions(encoding="gbk").keep_na
    False
    """

    encoding: str = "utf-8"
    sheet: str | None = None
    keep_na: bool = False
    exact_labels: bool = False
    progress: Callable[[float], None] | None = None
    header: bool | None = None
    skip_rows: int = 0
    quoted: bool | None = None
    label_map: Mapping[Label, Label] | None = None
    temp_directory: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        for name in ("header", "quoted"):
            # `header=0` is pandas' way to say that there is a header, but equals False.
            if not isinstance(value := getattr(self, name), bool | None):
                raise InputError(t"{Parameter(name, value)} is not valid. Give True, False or None.")
        check_temp_directory(self.temp_directory)
        check_integer("skip_rows", self.skip_rows, 0, 1_000_000)
        if not isinstance(self.label_map, Mapping | None):
            raise InputError(
                t"{Parameter('label_map', self.label_map)} is not valid. Give a dict of old to new labels."
            )
