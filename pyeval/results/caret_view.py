"""A class tally under caret's names and formulas: `overall`, `byClass` and the printed report."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from pyeval.core.arrays import FloatArray
from pyeval.core.class_tally import ClassTally
from pyeval.core.counts import Counts
from pyeval.core.errors import check_choice, check_integer
from pyeval.core.labels import Label
from pyeval.formatting.caret_report import iter_report
from pyeval.formatting.r_numbers import format_label
from pyeval.results.frames import build_class_index, build_named_series
from pyeval.stats import caret

DEFAULT_TITLES = ("Prediction", "Reference")


class CaretView(NamedTuple):
    """caret's statistics of a tally."""

    tally: ClassTally
    # None for more than two classes, where caret reports each class.
    positive: Label | None
    prevalences: tuple[float, ...] | None

    def compute_overall(self) -> caret.Overall:
        """Return caret's `overall`."""
        return caret.compute_overall(self.tally)

    def get_overall_series(self) -> pd.Series:
        """Return caret's `overall` as a Series."""
        return build_named_series(self.compute_overall(), caret.Overall._fields)

    def get_class_table(self) -> pd.Series | pd.DataFrame:
        """Return caret's `byClass`."""
        statistics = self._compute_class_statistics(caret.CLASS_STATISTICS)
        if self.positive is None:
            return pd.DataFrame(statistics, build_class_index(self.tally.levels))
        return build_named_series(list(statistics.values()), caret.CLASS_STATISTICS)

    def get_statistics_by_level(self) -> dict[Label, dict[str, float]]:
        """Return `byClass` for the positive class, or for each class."""
        levels = self.tally.levels if self.positive is None else (self.positive,)
        rows = np.column_stack(list(self._compute_class_statistics(caret.CLASS_STATISTICS).values())).tolist()
        return {
            level: dict(zip(caret.CLASS_STATISTICS, row, strict=True))
            for level, row in zip(levels, rows, strict=True)
        }

    def to_frame(self) -> pd.DataFrame:
        """Return every statistic, one a row."""
        rows: list[tuple[str, Label | None, float]]
        rows = [(name, None, value) for name, value in self.compute_overall()._asdict().items()]
        for level, statistics in self.get_statistics_by_level().items():
            rows += [(name, level, value) for name, value in statistics.items()]
        return pd.DataFrame(rows, columns=["statistic", "class", "value"], dtype=object).astype(
            {"value": float}
        )

    def iter_text(self, titles: tuple[str, str] | None, mode: str, digits: int, width: int) -> Iterator[str]:
        """Yield the report in blocks of lines."""
        check_choice("mode", mode, caret.MODES)
        digits, width = check_integer("digits", digits, 1, 22), check_integer("width", width, 10, 10_000)
        counts = self._get_counts()
        by_class = {
            name: np.where(caret.find_na_values(name, counts), np.array(None), values).ravel().tolist()
            for name, values in self._compute_class_statistics(caret.MODES[mode]).items()
        }
        positive = None if self.positive is None else format_label(self.positive)
        yield from iter_report(self.tally, titles, self.compute_overall(), by_class, positive, digits, width)
        sampling = self.tally.sampling
        if sampling.design is not None:
            # R has no counterpart of this report, whose counts alone do not give its interval and p-values.
            yield (
                f"Design-based interval and tests: {sampling.row_count:,} rows, "
                f"total weight {self.tally.total:,.10g}"
            )

    def _get_counts(self) -> Counts:
        counts = self.tally.counts
        return counts if self.positive is None else counts.take_class(self.tally.levels.index(self.positive))

    def _compute_class_statistics(self, names: tuple[str, ...]) -> dict[str, FloatArray]:
        prevalence = None
        if self.prevalences is not None:
            prevalence = np.array(self.prevalences)
            prevalence = (
                prevalence if self.positive is None else prevalence[self.tally.levels.index(self.positive)]
            )
        counts = self._get_counts()
        return {name: caret.compute_class_statistic(name, counts, prevalence) for name in names}
