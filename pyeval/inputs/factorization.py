"""Factorize a column into integer codes, by the fastest method that its dtype and library offer."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from itertools import count

import numpy as np
lazy import narwhals.stable.v2 as nw
lazy import pandas as pd
lazy import polars as pl
lazy import pyarrow as pa

from pyeval.core.arrays import MAX_EXACT_INTEGER, Array, are_integers, iter_blocks
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError
from pyeval.core.labels import MAX_CLASSES, Label
from pyeval.core.ordering import index_distinct
from pyeval.inputs.columns import NUMERIC_KINDS, Column, LabelColumn, unwrap_scalar
from pyeval.inputs.labels import check_class_count, is_explicit_order, to_label
from pyeval.inputs.missing import is_missing
from pyeval.inputs.word_scan import convert_texts_to_words, scan_words

# Up to this many rows, a dict is the fastest method, and avoids importing pandas.
MAX_DICT_ROWS = 4096
# Integers within a range this narrow serve as their own codes.
_MAX_CODE_RANGE = 1024
# Arrow's string view holds text of up to this many bytes itself, padded with zeros.
_MAX_INLINE_BYTES = 12


def encode_labels(column: LabelColumn, parameter: str) -> EncodedColumn[Label]:
    """Factorize a column of class labels. Raise `InputError` for other values, or too many classes."""

    def convert(value: Hashable) -> Label | None:
        return to_label(value, parameter)

    if len(column) > 4 * MAX_CLASSES and isinstance(column, np.ndarray) and column.dtype.kind == "f":
        # A prefix reveals scores without sorting the whole column.
        factorize(column[:MAX_DICT_ROWS], parameter).map_values(convert)
    encoded = factorize(column, parameter)
    if len(encoded.values) > MAX_CLASSES:
        check_class_count(len(set(map(convert, encoded.values[: 2 * MAX_CLASSES])) - {None}), parameter)
    labels = encoded.map_values(convert)
    check_class_count(len(labels.values) - (None in labels.values), parameter)
    return labels


def encode_keys(column: Column, parameter: str) -> EncodedColumn[Hashable]:
    """Factorize a column of group keys or identifiers, which may be fractions or dates."""
    encoded = factorize(column, parameter)
    # There may be an identifier for every few rows, so values that need no conversion skip it.
    if set(map(type, encoded.values)) <= {int, str} and len(set(encoded.values)) == len(encoded.values):
        return encoded
    return encoded.map_values(to_key)


def to_key(value: Hashable) -> Label | None:
    """Return a group key or an identifier as a plain number or text, or None if it is missing."""
    plain = unwrap_scalar(value)
    if is_missing(plain):
        return None
    if isinstance(plain, (float, Decimal)):
        return int(plain) if float(plain).is_integer() else float(plain)
    if isinstance(plain, np.datetime64):
        plain = pd.Timestamp(plain)
    return plain if isinstance(plain, (str, int)) else str(plain)


def factorize(column: LabelColumn, parameter: str) -> EncodedColumn[Hashable]:
    """Return the column's codes and its unconverted values. NaN may be among them, and None is a null."""
    if isinstance(column, list):
        return _factorize_text_list(column, parameter)
    if isinstance(column, np.ndarray):
        if column.dtype.kind in NUMERIC_KINDS and len(column):
            return _factorize_numbers(column)
        if column.dtype.kind in "US" and len(column) > MAX_DICT_ROWS:
            return _factorize_fixed_width(column, parameter)
        return _factorize_objects(column, parameter)
    if column.dtype.is_nested():
        raise InputError(f"{parameter} holds {column.dtype}. Give a column with one value a row.")
    # narwhals has no factorization, and a join through it is several times slower than these kernels.
    kernels: dict[object, Callable[..., EncodedColumn[Hashable]]] = {
        nw.Implementation.POLARS: _factorize_polars,
        nw.Implementation.PYARROW: _factorize_arrow,
    }
    kernel: Callable[..., EncodedColumn[Hashable]] = kernels.get(column.implementation, _factorize_pandas)
    return kernel(column.to_native(), parameter)


def _from_codes(
    codes: Array, values: Sequence[Hashable], is_categorical: bool = False, is_ordered: bool = False
) -> EncodedColumn[Hashable]:
    """Return the column of `codes`, which are indexes into `values`, or -1 for a null."""
    declared = tuple(values) if is_categorical else ()
    if codes.dtype.kind == "i" and np.minimum.reduce(codes, initial=0) < 0:
        return EncodedColumn(codes, [*values, None], np.arange(len(values) + 1).take, declared, is_ordered)
    return EncodedColumn(codes, values, None, declared, is_ordered)


def _factorize_numbers(column: Array) -> EncodedColumn[Hashable]:
    if column.dtype.kind == "b":
        return EncodedColumn(column, [False, True])
    low, high = np.minimum.reduce(column).item(), np.maximum.reduce(column).item()
    # With few rows, a wide range would have more codes than the column has rows.
    is_narrow = high - low < min(_MAX_CODE_RANGE, max(32, 4 * len(column) ** 0.5))
    if (
        is_narrow
        and max(-low, high) < MAX_EXACT_INTEGER
        and (column.dtype.kind != "f" or are_integers(column))
    ):
        start = int(low)
        values = np.arange(start, int(high) + 1).astype(column.dtype).tolist()
        return EncodedColumn(column, values, (lambda block: block.astype(np.intp) - start) if start else None)
    if len(column) > MAX_DICT_ROWS and column.itemsize <= 8:
        bits = column.view(f"u{column.itemsize}")
        if (scanned := scan_words(lambda rows: [bits[rows]], len(bits))) is not None:
            # Different bits can be equal numbers, such as 0.0 and -0.0.
            distinct, lookup = index_distinct(column[scanned[1]])
            # `translate` is a faster `take` for bytes.
            sorted_codes = scanned[0].tobytes().translate(bytes(lookup.tolist()).ljust(256))
            return EncodedColumn(np.frombuffer(sorted_codes, dtype=np.uint8), distinct.tolist())
    distinct, codes = index_distinct(column)
    return EncodedColumn(codes, distinct.tolist())


def _factorize_text_list(texts: list[str], parameter: str) -> EncodedColumn[Hashable]:
    if len(texts) <= MAX_DICT_ROWS:
        return _factorize_by_dict(texts, parameter)
    if (scanned := scan_words(lambda rows: convert_texts_to_words(texts[rows]), len(texts))) is None:
        return _factorize_objects(np.fromiter(texts, dtype=object, count=len(texts)), parameter)
    return EncodedColumn(scanned[0], [texts[row] for row in scanned[1]])


def _factorize_objects(column: Array, parameter: str) -> EncodedColumn[Hashable]:
    if len(column) > MAX_DICT_ROWS and column.dtype.kind == "O":
        sample = column[:: len(column) // MAX_DICT_ROWS]
        if len(set(map(id, sample))) < len(sample) / 2:
            # Most rows share their objects, so factorizing the addresses leaves few objects to hash.
            address_codes, examples = _factorize_integers(np.frombuffer(column.tobytes(), dtype=np.uintp))
            distinct = _factorize_by_dict(column[examples], parameter)
            is_one_to_one = len(distinct.values) == len(examples)
            return distinct.with_codes(address_codes if is_one_to_one else distinct.raw[address_codes])
    return _factorize_by_dict(column, parameter)


def _factorize_by_dict(column: Array | list[str], parameter: str) -> EncodedColumn[Hashable]:
    code_by_value: dict[Hashable, int] = defaultdict(count().__next__)
    values = list(column) if isinstance(column, list) or column.dtype.kind in "mM" else column.tolist()
    if values and hasattr(values[0], "shape") and not isinstance(values[0], np.generic):
        # Zero-dimensional tensors are unhashable, or hash by identity.
        values = list(map(unwrap_scalar, values))
    try:
        codes = np.fromiter(map(code_by_value.__getitem__, values), dtype=np.uint32, count=len(values))
    except TypeError as error:
        raise InputError(
            f"{parameter} holds a value that is not a label ({error}). Give one a row."
        ) from None
    return EncodedColumn(codes, list(code_by_value))


def _factorize_integers(keys: Array) -> tuple[Array, Array]:
    """Return the codes of uint64 keys in order of appearance, and a row index for each code."""
    if (scanned := scan_words(lambda rows: [keys[rows]], len(keys))) is not None:
        return scanned
    codes, distinct = pd.factorize(keys, size_hint=_MAX_CODE_RANGE)
    examples = np.empty(len(distinct), dtype=np.intp)
    examples[codes] = np.arange(len(codes))
    return codes, examples


def _factorize_fixed_width(column: Array, parameter: str) -> EncodedColumn[Hashable]:
    """Hash NumPy text as rows of integers, which avoids creating a Python string for every row."""
    column = np.ascontiguousarray(column)
    characters: Array = column.view(np.uint32 if column.dtype.kind == "U" else np.uint8).reshape(
        len(column), -1
    )
    multipliers = np.random.default_rng(0).integers(2**64, size=characters.shape[1], dtype=np.uint64)
    hashes = np.concatenate([characters[block] @ multipliers for block in iter_blocks(len(column))])
    codes, examples = _factorize_integers(hashes)
    distinct = characters[examples]
    if all(
        (distinct.take(codes[block], axis=0) == characters[block]).all() for block in iter_blocks(len(column))
    ):
        return EncodedColumn(codes, column[examples].tolist())
    return _factorize_by_dict(column, parameter)


def _factorize_pandas(series: pd.Series, parameter: str) -> EncodedColumn[Hashable]:
    column = series.array
    if isinstance(column, pd.Categorical):
        categories = column.categories.tolist()
        return _from_codes(
            column.codes, categories, True, bool(column.ordered) or is_explicit_order(categories)
        )
    if hasattr(column.dtype, "pyarrow_dtype") or getattr(column.dtype, "storage", None) == "pyarrow":
        return _factorize_arrow(column.__arrow_array__(), parameter)
    codes, distinct = column.factorize()
    return _from_codes(codes, distinct.tolist())


def _factorize_arrow(column: pa.ChunkedArray, parameter: str) -> EncodedColumn[Hashable]:
    is_categorical = pa.types.is_dictionary(column.type)
    encoded = column.dictionary_encode().unify_dictionaries().combine_chunks()
    codes = encoded.indices.cast(pa.int32()).fill_null(-1) if encoded.null_count else encoded.indices
    return _from_codes(
        np.asarray(codes), encoded.dictionary.to_pylist(), is_categorical, encoded.type.ordered
    )


def _factorize_polars(series: pl.Series, parameter: str) -> EncodedColumn[Hashable]:
    if isinstance(series.dtype, pl.Enum):
        return _from_codes(_get_physical_codes(series), series.dtype.categories.to_list(), True, True)
    if len(series) <= MAX_DICT_ROWS or series.dtype == pl.Object:
        return _factorize_by_dict(np.fromiter(series.to_list(), dtype=object), parameter)
    if series.dtype not in (pl.String, pl.Categorical):
        distinct = series.drop_nulls().unique().sort()
        codes = series.rank("dense").cast(pl.Int64).fill_null(0) - 1
        return _from_codes(codes.to_numpy(), distinct.to_list())
    if series.dtype == pl.String and (encoded := _factorize_inline_text(series)) is not None:
        return encoded
    # A Categorical has no order of its own, and shares its pool of categories with other columns.
    series = series.cast(pl.Categorical) if series.dtype == pl.String else series
    distinct = series.unique()
    pool_codes = _get_physical_codes(distinct)
    lookup = np.zeros(int(pool_codes.max()) + 2, dtype=np.intp)
    lookup[pool_codes] = np.arange(len(pool_codes))
    return EncodedColumn(_get_physical_codes(series), distinct.to_list(), lookup.take)


def _factorize_inline_text(series: pl.Series) -> EncodedColumn[Hashable] | None:
    """Factorize short text by its 16-byte string views. Return None for nulls, long text or many values."""
    if series.null_count() or series.head(MAX_DICT_ROWS).str.len_bytes().gt(_MAX_INLINE_BYTES).any():
        return None
    array = series.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    views = np.frombuffer(array.buffers()[1], np.uint64, 2 * len(array), 16 * array.offset)
    if (scanned := scan_words(lambda rows: list(views.reshape(-1, 2)[rows].T.copy()), len(array))) is None:
        return None
    # Longer text has a view for each copy, which `map_values` merges.
    return EncodedColumn[Hashable](scanned[0], series.gather(scanned[1]).to_list()).map_values(str)


def _get_physical_codes(series: pl.Series) -> Array:
    codes = series.to_physical()
    return (codes.cast(int).fill_null(-1) if codes.null_count() else codes).to_numpy()
