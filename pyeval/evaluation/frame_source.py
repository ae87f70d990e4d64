"""A frame in memory as a `Source`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyeval.core.study_design import StudyDesign
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.frame_columns import FrameColumns, encode_cells
from pyeval.evaluation.rounding import compute_rounding_keys, decode_rounding_keys
from pyeval.evaluation.source import Source, check_row_count
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.inputs.design import DesignArguments, read_design
from pyeval.inputs.numbers import NumericColumn, to_numbers
from pyeval.io.columns import Column
from pyeval.io.options import ReadOptions


class FrameSource(Source):
    """The rows of a pandas, Polars or PyArrow frame, in its order."""

    def __init__(self, frame: FrameColumns, spec: EvaluationSpec, options: ReadOptions) -> None:
        super().__init__(spec, options)
        self._columns = {column: frame.get_column(column.name) for column in spec.columns}
        row_count = check_row_count(len(self._columns[spec.reference]))  # type: ignore[arg-type]
        cells = {
            column: encode_cells(values, column)
            for column, values in self._columns.items()
            if column.type.is_encoded
        }
        self._encoded = self.parser.parse_columns(cells)
        self._design = None
        if spec.weights is not None:
            self._design = read_design(DesignArguments(self._columns[spec.weights], spec.weight_type), {})  # type: ignore[arg-type]
        if spec.clusters or spec.strata:
            clusters, strata = (
                column and self._encoded[column].compact() for column in (spec.clusters, spec.strata)
            )
            self._design = replace(
                self._design or StudyDesign.from_row_count(row_count), clusters=clusters, strata=strata
            )

    def aggregate(self, keys: Sequence[Column], limit: int) -> Entries:
        categorical = {column: self._encoded[column] for column in keys if column.type.is_categorical}
        numeric = {column: self._read_numbers(column) for column in keys if column not in categorical}
        return Entries(categorical, numeric, self._design, is_row_order=True)

    def _read_numbers(self, column: Column) -> NumericColumn:
        values, missing = to_numbers(self._columns[column], f"Column {column.name!r}")
        if (decimals := self.spec.round_scores) is not None:
            with np.errstate(over="ignore"):
                values = decode_rounding_keys(
                    compute_rounding_keys(values.astype(np.float64), decimals), decimals
                )
        return NumericColumn(values, missing)
