"""SPSS and Stata files, through the optional pyreadstat."""

from collections.abc import Iterator, Mapping, Sequence

lazy import pyreadstat

from pyeval.core.errors import InputError
from pyeval.io.cells import format_cell
from pyeval.io.columns import ColumnType
from pyeval.io.table import Levels, Row, Table, TableRequest

type _Code = float | str


class StatisticalTable(Table):
    """An SPSS or Stata file, in memory. Labels and groups take value labels, and numbers take codes."""

    def __init__(self, request: TableRequest, format_name: str) -> None:
        super().__init__(request)
        try:
            read = pyreadstat.read_sav if format_name == "SPSS" else pyreadstat.read_dta
        except ImportError as error:
            raise InputError(
                f"{self.name} is in {format_name} format, which needs the extra 'spss-stata'. Install "
                "pyeval-ml[spss-stata], as with pip install '.[spss-stata]' in a clone."
            ) from error
        encoding = None if request.options.encoding == "utf-8" else request.options.encoding
        try:
            with request.path.open("rb") as file:
                columns, metadata = read(file, output_format="dict", encoding=encoding)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
            raise InputError(
                f"{self.name} is not a readable {format_name} file ({error}). Export it again."
            ) from error
        self.header = list(columns)
        self._columns: list[Sequence[_Code | None]] = [list(values) for values in columns.values()]
        self._value_labels = self._select_value_labels(metadata.variable_value_labels)  # type: ignore[arg-type]

    def _select_value_labels(
        self, by_name: Mapping[str, Mapping[_Code, str]]
    ) -> dict[int, Mapping[_Code, str]]:
        value_labels = {index: by_name[name] for index, name in enumerate(self.header) if name in by_name}
        label_indexes = []
        for column in self.request.columns:
            index = self.find_indexes([column.name])[0][0]
            if column.type.is_number or column.type is ColumnType.IDENTIFIER:
                value_labels.pop(index, None)
            elif column.type is ColumnType.LABEL:
                label_indexes.append(index)
        # A computed column of predictions holds the reference's codes, but has no value labels of its own.
        shared = next((value_labels[index] for index in label_indexes if index in value_labels), None)
        return dict.fromkeys(label_indexes, shared) | value_labels if shared else value_labels

    def _format_code(self, index: int, code: _Code | None) -> str:
        label = None if code is None else self._value_labels.get(index, {}).get(code)
        return label or (
            format_cell(code).removesuffix(".0") if isinstance(code, float) else format_cell(code)
        )

    def iter_rows(self, indexes: Sequence[int]) -> Iterator[Row]:
        columns = ([self._format_code(index, code) for code in self._columns[index]] for index in indexes)
        return zip(*columns, strict=True)

    def read_levels(self, index: int) -> Levels:
        codes = {code for code in self._columns[index] if isinstance(code, (int, float)) and code == code}
        if index not in self._value_labels or not codes:
            return Levels()
        # Labelled codes outside the range of the data are usually reasons for a missing value.
        low, high = min(codes), max(codes)
        codes |= {
            code for code in self._value_labels[index] if not isinstance(code, str) and low < code < high
        }
        return Levels(tuple(self._format_code(index, code) for code in sorted(codes)), is_ordered=True)
