"""The file format of a saved evaluation: a NumPy `.npz` archive with a JSON manifest, and no pickles."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from pyeval.core.arrays import Array
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError
from pyeval.core.labels import Label
from pyeval.core.spill_file import Columns, Workspace
from pyeval.core.study_design import StudyDesign
from pyeval.core.weights import Weights
from pyeval.evaluation.class_score_columns import ClassScoreColumns
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.measure_request import parse_measure
from pyeval.evaluation.source import FileSummary
from pyeval.evaluation.spec import ROLE_TYPES, EvaluationSpec
from pyeval.evaluation.state import EvaluationState
from pyeval.evaluation.stored_entries import ScoreEntries, StoredEntries, store_columns
from pyeval.inputs.numbers import NumericColumn
from pyeval.io.atomic_file import replace_atomically
from pyeval.io.columns import Column, ColumnType

FORMAT_NAME = "pyeval evaluation"
FORMAT_VERSION = 1
_MANIFEST, _BATCH_INDEX = "manifest.json", "batches.json"
# A ZIP archive stores the name of its first member at this offset.
_FIRST_NAME_OFFSET = 30

# Parsed JSON, whose structure `load_state` verifies by using it.
type _Json = Any


def is_saved_evaluation(path: str | os.PathLike[str]) -> bool:
    """Return whether `path` is a regular file that is named or begins like a saved evaluation."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        prefix = file.read(_FIRST_NAME_OFFSET + len(_MANIFEST))
    return os.fspath(path).endswith(".pyeval") or (
        prefix.startswith(b"PK") and prefix.endswith(_MANIFEST.encode())
    )


def save_state(state: EvaluationState, path: str | os.PathLike[str]) -> None:
    """Write `state` atomically. Entries in memory are aggregated first, which discards their order."""
    encoder = _Encoder()
    manifest = {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        "spec": _encode_spec(state.spec),
        "files": state.files,
        "read_arguments": dict(state.read_arguments),
        "class_entries": encoder.encode_entries(state.class_entries),
    }
    scores = state.score_entries
    if isinstance(scores, StoredEntries):
        manifest["score_summary"] = encoder.encode_entries(scores.summary)
    elif scores is not None:
        manifest["score_entries"] = [encoder.encode_entries(scores.aggregate())]
    if state.class_score_entries is not None:
        manifest["class_score_entries"] = encoder.encode_entries(state.class_score_entries.aggregate())
    with (
        replace_atomically(path) as temp_path,
        zipfile.ZipFile(temp_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        with archive.open(_MANIFEST, "w", force_zip64=True) as member:
            member.write(json.dumps(manifest, default=lambda value: value.tolist()).encode())
        for name, array in encoder.arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        if isinstance(scores, StoredEntries):
            _write_batches(archive, scores)


def _write_batches(archive: zipfile.ZipFile, entries: StoredEntries) -> None:
    """Write each batch's arrays, and then their index. Deflating scores would be slow, and save little."""
    index = []
    for number, columns in enumerate(entries.iter_columns()):
        index.append({name: f"batches/{number}/{name}.npy" for name in columns})
        for name, array in columns.items():
            with archive.open(zipfile.ZipInfo(index[-1][name]), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    archive.writestr(_BATCH_INDEX, json.dumps(index))


def load_state(path: str | os.PathLike[str], workspace: Workspace) -> EvaluationState:
    """Read a saved state. Raise `InputError` if the file is missing, damaged or newer."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] != FORMAT_NAME:
                raise ValueError(f"its format is {manifest['format']!r}")
            if manifest["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {manifest['version']}, which is newer than this release "
                    f"reads ({FORMAT_VERSION}). Upgrade pyeval."
                )
            decoder, spec = _Decoder(archive), _decode_spec(manifest["spec"])
            state = EvaluationState(
                spec,
                decoder.decode_entries(manifest["class_entries"]),
                decoder.decode_scores(manifest, workspace) if spec.scores else None,
                tuple(FileSummary(*file) for file in manifest["files"]),
                dict(manifest.get("read_arguments", {})),
                decoder.decode_entries(manifest["class_score_entries"]) if spec.class_scores else None,
            )
        _validate_columns(state)
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path} is damaged, truncated or not a saved evaluation ({error}).") from error
    return state


def _validate_columns(state: EvaluationState) -> None:
    spec = state.spec
    has_labels = state.class_entries.categorical.keys() == {*spec.by, spec.reference, *spec.predicted}
    class_columns = {column for model in spec.class_scores for column in model.columns}
    has_classes = (
        state.class_score_entries is None or state.class_score_entries.numeric.keys() == class_columns
    )
    if (
        not has_labels
        or not has_classes
        or (state.score_entries is not None and list(state.score_entries.numeric) != list(spec.scores))
    ):
        raise ValueError("its columns do not match its specification")


def _encode_spec(spec: EvaluationSpec) -> dict[str, object]:
    """Return the fields that differ from their defaults, so that a later release can add fields."""
    encoded = {
        field.name: value for field in fields(spec) if (value := getattr(spec, field.name)) != field.default
    }
    for role in encoded.keys() & ROLE_TYPES.keys():
        columns = encoded[role]
        encoded[role] = columns.name if isinstance(columns, Column) else [column.name for column in columns]
    if spec.measures is not None:
        encoded["measures"] = [(request.name, dict(request.options)) for request in spec.measures]
    return encoded


def _decode_spec(encoded: Mapping[str, _Json]) -> EvaluationSpec:
    values: dict[str, _Json] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in encoded.items()
    }
    for role in values.keys() & ROLE_TYPES.keys():
        names, column_type = values[role], ROLE_TYPES[role]
        values[role] = (
            Column(names, column_type)
            if isinstance(names, str)
            else tuple(Column(name, column_type) for name in names)
        )
    values["class_scores"] = tuple(
        ClassScoreColumns(name, tuple(columns), tuple(classes))
        for name, columns, classes in values.get("class_scores", ())
    )
    if "measures" in values:
        values["measures"] = tuple(parse_measure(name, options) for name, options in values["measures"])
    return EvaluationSpec(**values)


class _Encoder:
    """Converts entries to JSON that refers to `arrays` by member name."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def encode_entries(self, entries: Entries) -> dict[str, object]:
        design = entries.get_design()
        return {
            "categorical": [
                (column.name, column.type.name, self._encode_column(values))
                for column, values in entries.categorical.items()
            ],
            "numeric": [
                (column.name, column.type.name, self._encode_array(values), self._encode_array(missing))
                for column, (values, missing) in entries.numeric.items()
            ],
            "weight_type": design.weights.weight_type,
            "weights": self._encode_array(design.weights.values),
            "row_counts": self._encode_array(design.weights.row_counts),
            "squared_weights": self._encode_array(design.weights.squares),
            "clusters": design.clusters and self._encode_column(design.clusters),
            "strata": design.strata and self._encode_column(design.strata),
            "stratum_sizes": self._encode_array(design.stratum_sizes),
        }

    def _encode_column(self, column: EncodedColumn[Any]) -> dict[str, object]:
        codes = self._encode_array(column.compact().raw)
        return {
            "codes": codes,
            "values": list(column.values),
            "declared": column.declared,
            "is_ordered": column.is_ordered,
        }

    def _encode_array(self, array: Array | None) -> object:
        if array is None:
            return None
        if array.dtype.kind == "O":
            # Integers beyond 64 bits, which an array could store only as a pickle.
            return array.tolist()
        name = f"{len(self.arrays)}.npy"
        self.arrays[name] = array
        return name


class _Decoder:
    """Rebuilds entries, and raises `ValueError` if their arrays are inconsistent."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def decode_scores(self, manifest: _Json, workspace: Workspace) -> ScoreEntries:
        if "score_summary" not in manifest:
            [encoded] = manifest["score_entries"]
            return self.decode_entries(encoded)
        summary = self.decode_entries(manifest["score_summary"])

        def read_batch(members: Mapping[str, str]) -> Columns:
            columns = {name: self._read_array(member, None) for name, member in members.items()}
            if len({array.shape for array in columns.values()}) != 1:
                raise ValueError("its arrays differ in length")
            return columns

        # They are copied, so that the evaluation outlives the file, and a damaged file fails now.
        return store_columns(map(read_batch, json.loads(self.archive.read(_BATCH_INDEX))), summary, workspace)

    def decode_entries(self, encoded: _Json) -> Entries:
        weights = self._read_array(encoded["weights"], None)
        length = len(weights)
        row_counts, squares = (
            self._read_optional(encoded[name], length) for name in ("row_counts", "squared_weights")
        )
        clusters, strata = (
            encoded[name] and self._decode_column(encoded[name], length) for name in ("clusters", "strata")
        )
        stratum_sizes = self._read_optional(encoded["stratum_sizes"], None)
        return Entries(
            {
                Column(name, ColumnType[kind]): self._decode_column(column, length)
                for name, kind, column in encoded["categorical"]
            },
            {
                Column(name, ColumnType[kind]): NumericColumn(
                    self._read_array(values, length), self._read_optional(missing, length)
                )
                for name, kind, values, missing in encoded["numeric"]
            },
            StudyDesign(
                Weights(weights, encoded["weight_type"], row_counts, squares), clusters, strata, stratum_sizes
            ),
        )

    def _decode_column(self, encoded: _Json, length: int) -> EncodedColumn[Label]:
        codes, values = self._read_array(encoded["codes"], length), encoded["values"]
        if codes.dtype.kind != "u" or codes.max() >= len(set(values)):
            raise ValueError("a column's codes do not match its values")
        return EncodedColumn(codes, values, None, tuple(encoded["declared"]), encoded["is_ordered"])

    def _read_optional(self, reference: _Json, length: int | None) -> Array | None:
        return None if reference is None else self._read_array(reference, length)

    def _read_array(self, reference: _Json, length: int | None) -> Array:
        if isinstance(reference, list):
            array = np.array(reference, dtype=object)
        else:
            with self.archive.open(reference) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                # The checksum is verified only once the member has been read to its end.
                if member.read():
                    raise ValueError(f"{reference} is longer than its array")
        if length is not None and len(array) != length:
            raise ValueError("its arrays differ in length")
        return array
