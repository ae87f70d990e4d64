"""The output methods of a result that has a report."""

import os
from abc import abstractmethod
from pathlib import Path
from typing import Literal

from pyeval.core.errors import InputError, Parameter, check_choice
from pyeval.results.base import Result
lazy from pyeval.io.atomic_file import replace_atomically
lazy from pyeval.report.chart_files import render_chart_files
lazy from pyeval.report.document import Report
lazy from pyeval.report.html import render_html, render_notebook_frame
lazy from pyeval.report.latex import render_latex
lazy from pyeval.report.markdown import render_markdown
lazy from pyeval.report.text import render_text
lazy from pyeval.report.workbook import render_workbook

type ChartFormat = Literal["svg", "pdf", "png"]

CHART_FORMATS = ("svg", "pdf", "png")


class Reportable(Result):
    """A result with a report in several formats. `str()` gives it as text of at most 100 columns."""

    @abstractmethod
    def _build_report(self, *, has_charts: bool) -> Report:
        """Return the report's plain data."""

    def to_html(self) -> str:
        """Render the report as one interactive page that makes no network request.

        Returns
        -------
        str
            The same text for the same input. Write it as UTF-8.

        Raises
        ------
        InputError
            If the weights are whole numbers of undeclared type, since the report has intervals.
        """
        return render_html(self._build_report(has_charts=True))

    def to_markdown(self) -> str:
        """Render the report's sentences and tables as Markdown, with values such as `0.83 (0.77 to 0.90)`.

        Returns
        -------
        str

        Raises
        ------
        InputError
            As `to_html` does.
        """
        return render_markdown(self._build_report(has_charts=False))

    def to_latex(self) -> str:
        """Render the report's sentences and tables as a LaTeX document that compiles on its own.

        Returns
        -------
        str

        Raises
        ------
        InputError
            As `to_html` does.
        """
        return render_latex(self._build_report(has_charts=False))

    def to_excel(self, path: str | os.PathLike[str]) -> None:
        """Write the report's tables, unrounded, as a workbook with a sheet for each.

        Parameters
        ----------
        path
            The .xlsx file. It is written completely or not at all.

        Raises
        ------
        InputError
            If `path` cannot be written, or as `to_html` does.
        """
        _write_file(Path(path), self._render_workbook())

    def save_charts(self, directory: str | os.PathLike[str], format: ChartFormat = "svg") -> list[Path]:
        """Write each chart of the report to a file that is named after its title, such as `roc-curve.svg`.

        Parameters
        ----------
        directory
            Created if it does not exist. Files of the same names are replaced.
        format
            "svg", "pdf", or "png" at 300 dpi.

        Returns
        -------
        list of pathlib.Path
            The files, in the report's order.

        Raises
        ------
        InputError
            If `format` is unknown or `directory` cannot be written, or as `to_html` does.
        """
        check_choice("format", format, CHART_FORMATS)
        report, paths = self._build_report(has_charts=True), []
        try:
            os.makedirs(directory, exist_ok=True)
        except OSError as error:
            raise InputError(
                t"Cannot create {Parameter('directory', os.fspath(directory))}: {error.strerror}."
            ) from error
        for name, content in render_chart_files(report, format):
            paths.append(Path(directory, name))
            _write_file(paths[-1], content)
        return paths

    def _render_workbook(self) -> bytes:
        return render_workbook(self._build_report(has_charts=False))

    def __str__(self) -> str:
        return render_text(self._build_report(has_charts=False))

    def _repr_html_(self) -> str:
        try:
            return render_notebook_frame(self._build_report(has_charts=True))
        except InputError:
            return super()._repr_html_()


def _write_file(path: Path, content: bytes) -> None:
    with replace_atomically(path) as temp_path:
        temp_path.write_bytes(content)
