"""Save and load a model as an uncompressed NumPy ``.npz`` archive, which holds no pickle."""

import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile
from sklearn.pipeline import Pipeline

from svmtree.classifier import SVMTreeClassifier
from svmtree.serialization import decode_model, encode_model

_FORMAT = "svmtree"
_VERSION = 1


def save_model(pipeline: Pipeline | SVMTreeClassifier, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file. An existing file is replaced only after the write succeeds.

    Parameters
    ----------
    pipeline : Pipeline or SVMTreeClassifier
        ``text_vectorizer()`` followed by a tree with ``LinearSVC`` nodes, or such a tree alone.
    path : str or path-like
        The file, by convention with the suffix ``.svmtree``.

    Raises
    ------
    ValueError
        If the model is not fitted, or has any other step or kind of node.
    OSError
        If the file cannot be written.
    """
    header, arrays = encode_model(pipeline)
    arrays["header"] = np.frombuffer(
        json.dumps({"format": _FORMAT, "version": _VERSION} | header, default=_encode_scalar).encode(),
        np.uint8,
    )
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"`path` must name a regular file; got {os.fspath(path)!r}.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".svmtree-") as temp_directory:
        temp_path = Path(temp_directory, "model.npz")
        np.savez(temp_path, allow_pickle=False, **arrays)
        if target.exists():
            shutil.copymode(target, temp_path)
        temp_path.replace(target)


def load_model(path: str | os.PathLike[str]) -> Pipeline | SVMTreeClassifier:
    """Read a model that ``save_model`` or ``pyeval svmtree train`` wrote. This runs no code from the file.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    Pipeline or SVMTreeClassifier
        The fitted model, of the type that was saved.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or has a newer version of the format.
    OSError
        If the file cannot be opened.
    """
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as container, NpzFile(file, allow_pickle=False) as archive:
                # Without compression, the arrays cannot be larger than the file.
                if any(member.compress_type != zipfile.ZIP_STORED for member in container.infolist()):
                    raise ValueError("it is compressed")
                if (damaged_member := container.testzip()) is not None:
                    raise ValueError(f"the checksum of {damaged_member} is wrong")
                header = json.loads(archive["header"].tobytes())
                if header["format"] != _FORMAT:
                    raise ValueError(f"its format is {header['format']!r}")
                if (version := header["version"]) <= _VERSION:
                    return decode_model(header, archive)
        # zipfile, NumPy, SciPy and json raise more than ten types of exception for malformed input.
        except Exception as error:
            raise ValueError(f"{os.fspath(path)} is damaged or is not an svmtree model: {error}.") from error
    raise ValueError(
        f"{os.fspath(path)} has version {version} of the model format, and this release reads up to version"
        f" {_VERSION}. Upgrade pyeval."
    )


def _encode_scalar(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    raise ValueError(f"`pipeline` has a label or parameter that cannot be saved: {value!r}.")
