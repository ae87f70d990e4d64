"""Choose a file's format from its first bytes."""

import re

from pyeval.core.errors import InputError
from pyeval.io.formats.delimited import DelimitedTable
from pyeval.io.formats.text import TextFile
from pyeval.io.table import EmptyFileError, Table, TableRequest
lazy from pyeval.io.formats.json_records import JsonTable
lazy from pyeval.io.formats.parquet import ParquetTable
lazy from pyeval.io.formats.statistical import StatisticalTable
lazy from pyeval.io.formats.workbook import WorkbookTable

_UNSUPPORTED_SIGNATURES = {
    rb"ARROW1\0|FEA1": "an Arrow IPC (Feather) file",
    rb"BZh[1-9]1AY": "a bzip2 archive",
    rb"\xfd7zXZ": "an xz archive",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"\x93NUMPY": "a NumPy file",
    rb"\x80[\x04\x05]\x95": "a pickle",
    rb"SQLite format 3": "an SQLite database",
    rb"\x89HDF": "an HDF5 file",
    rb"\0{12}\xc2\xea\x81\x60": "a SAS data set",
}


def open_table(request: TableRequest) -> Table:
    """Open a file and locate its header. Raise `EmptyFileError` if it has no contents."""
    with request.path.open("rb") as file:
        signature = file.read(16)
    if signature.startswith(b"PAR1\x15"):
        return ParquetTable(request)
    if signature.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return WorkbookTable(request)
    if signature.startswith((b"$FL2", b"$FL3")):
        return StatisticalTable(request, "SPSS")
    # Stata's formats before 117 begin with a version, a byte order and the file type 1.
    if re.match(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01", signature):
        return StatisticalTable(request, "Stata")
    for pattern, description in _UNSUPPORTED_SIGNATURES.items():
        if re.match(pattern, signature):
            raise InputError(f"{request.name} is {description}. Convert it to CSV or Parquet.")
    text = TextFile(request.path, request.name, request.options.encoding, request.options.progress)
    start = text.read_start()
    if not start:
        raise EmptyFileError
    if re.match(r"\[\s*[{\]]|\{", start):
        return JsonTable(request, text)
    return DelimitedTable(request, text)
