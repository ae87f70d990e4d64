"""Convert a fitted model to and from a JSON header and named arrays. Decoding validates every shape."""

from collections.abc import Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

from svmtree.calibration import Calibrator
from svmtree.classifier import SVMTreeClassifier
from svmtree.margins import LinearMargins, pack_coefficients
from svmtree.pipeline import get_linear_tree
from svmtree.routing import GreedyRouter, SoftRouter
from svmtree.scaling import FeatureScaler
from svmtree.term_counts import gather_spans
from svmtree.topology import build_path_signs, build_splits
from svmtree.vectorizer import TextVectorizer
from svmtree.vocabulary import Vocabulary

type Header = dict[str, Any]
type Arrays = Mapping[str, NDArray[Any]]


def encode_model(model: Pipeline | SVMTreeClassifier) -> tuple[Header, dict[str, NDArray[np.generic]]]:
    tree = get_linear_tree(model)
    header, arrays = _encode_tree(tree)
    if isinstance(model, Pipeline):
        if [type(step) for _, step in model.steps[:-1]] != [TextVectorizer]:
            actual = [type(step).__name__ for _, step in model.steps]
            raise ValueError(f"`pipeline` must be text_vectorizer() followed by a tree; got {actual}.")
        vocabulary = model[0].vocabulary_
        terms = gather_spans(vocabulary.code_points, vocabulary.starts, vocabulary.lengths)
        header |= {"steps": list(model.named_steps), "vectorizer": model[0].get_params()}
        arrays |= {
            "term_hashes": vocabulary.hashes,
            "term_lengths": vocabulary.lengths,
            "term_text": np.frombuffer(terms.tobytes().decode("utf-32-le").encode(), np.uint8),
            "term_weights": model[0].term_weights_,
        }
    return header, arrays


def decode_model(header: Header, arrays: Arrays) -> Pipeline | SVMTreeClassifier:
    tree = _decode_tree(header, arrays)
    if "steps" not in header:
        return tree
    vectorizer = TextVectorizer(**header["vectorizer"])
    shape = (tree.n_features_in_,)
    lengths = _read_array(arrays, "term_lengths", np.uint8, shape)
    code_points = np.frombuffer(arrays["term_text"].tobytes().decode().encode("utf-32-le"), "<u4")
    hashes = _read_array(arrays, "term_hashes", np.uint64, shape)
    if lengths.sum() != len(code_points) or np.any(hashes[1:] <= hashes[:-1]):
        raise ValueError("the vocabulary is inconsistent")
    vectorizer.vocabulary_ = Vocabulary(
        hashes, code_points, lengths.cumsum(dtype=np.int64) - lengths, lengths
    )
    vectorizer.term_weights_ = _read_array(arrays, "term_weights", np.float32, shape)
    return Pipeline(list(zip(header["steps"], [vectorizer, tree], strict=True)))


def _encode_tree(tree: SVMTreeClassifier) -> tuple[Header, dict[str, NDArray[np.generic]]]:
    router = tree._router
    parameters = tree.get_params(deep=False)
    if tree.estimator is not None:
        parameters["estimator"] = _encode_parameters(tree.estimator.get_params())
    header = {
        "tree": _encode_parameters(parameters),
        "feature_count": tree.n_features_in_,
        "left_sides": (router.signs < 0).tolil().rows.tolist(),
    }
    if hasattr(tree, "feature_names_in_"):
        header["feature_names"] = tree.feature_names_in_.tolist()
    arrays = {
        "class_counts": tree.class_count_,
        "leaf_classes": tree._leaf_classes,
        "calibrator": np.array(tree._calibrator),
        **_encode_margins("node", cast(LinearMargins, router.nodes)),
    }
    if tree.classes_.dtype == object:
        header["classes"] = tree.classes_.tolist()
    else:
        arrays["classes"] = tree.classes_
    if isinstance(router, SoftRouter):
        scaler = cast(FeatureScaler, router.scaler)
        arrays["path_loss_weight"] = np.array(router.path_loss_weight)
        arrays |= _encode_margins("leaf", cast(LinearMargins, router.leaves))
        arrays |= {"columns": scaler.columns, "offsets": scaler.offsets, "factors": scaler.factors}
    return header, arrays


def _decode_tree(header: Header, arrays: Arrays) -> SVMTreeClassifier:
    tree = SVMTreeClassifier(**_decode_parameters(header["tree"]))
    if tree.estimator is not None:
        tree.estimator = LinearSVC(**_decode_parameters(tree.estimator))
    tree.n_features_in_ = int(header["feature_count"])
    if "feature_names" in header:
        tree.feature_names_in_ = np.array(header["feature_names"], dtype=object)
    tree.classes_ = np.array(header["classes"], dtype=object) if "classes" in header else arrays["classes"]
    tree.class_count_ = _read_array(arrays, "class_counts", np.float64, tree.classes_.shape)
    tree._calibrator = Calibrator(*_read_array(arrays, "calibrator", np.float64, (2,)).tolist())

    tree._leaf_classes = _read_indexes(arrays, "leaf_classes", len(tree.classes_))
    left_sides = iter(header["left_sides"])
    leaf_count = len(tree._leaf_classes)

    def split_classes(classes: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        is_left = np.isin(classes, next(left_sides))
        if is_left.all() or not is_left.any():
            raise ValueError("a split has an empty side")
        return classes[is_left], classes[~is_left]

    splits = build_splits(np.arange(leaf_count), split_classes)
    labels = tree.classes_[tree._leaf_classes]
    tree.splits_ = [(labels[left].tolist(), labels[right].tolist()) for left, right in splits]
    signs = build_path_signs(splits)
    if "path_loss_weight" not in arrays:
        nodes = _decode_margins(arrays, "node", np.float64, (tree.n_features_in_, len(splits)))
        tree._router = GreedyRouter(signs, nodes)
        return tree

    columns = _read_indexes(arrays, "columns", tree.n_features_in_)
    offsets, factors = (
        _read_array(arrays, name, np.float64, columns.shape) for name in ("offsets", "factors")
    )
    tree._router = SoftRouter(
        signs,
        _decode_margins(arrays, "node", np.float32, (len(columns), len(splits))),
        _decode_margins(arrays, "leaf", np.float32, (len(columns), leaf_count)),
        float(_read_array(arrays, "path_loss_weight", np.float64, ())),
        FeatureScaler(columns, offsets, factors),
    )
    return tree


def _encode_margins(prefix: str, margins: LinearMargins) -> dict[str, NDArray[np.generic]]:
    coefficients = sparse.csr_array(margins.coefficients)
    return {
        f"{prefix}_values": coefficients.data,
        f"{prefix}_indices": coefficients.indices,
        f"{prefix}_indptr": coefficients.indptr,
        f"{prefix}_intercepts": margins.intercepts,
        f"{prefix}_feature_factors": margins.feature_factors,
        f"{prefix}_classifier_factors": margins.classifier_factors,
    }


def _decode_margins(
    arrays: Arrays, prefix: str, dtype: type[np.floating], shape: tuple[int, int]
) -> LinearMargins:
    indices, indptr = arrays[f"{prefix}_indices"], arrays[f"{prefix}_indptr"]
    values = _read_array(arrays, f"{prefix}_values", dtype, indices.shape)
    coefficients = sparse.csr_array((values, indices, indptr), shape=shape)
    # SciPy's products do not check that the indices are in range.
    coefficients.check_format(full_check=True)
    rank = len(arrays[f"{prefix}_classifier_factors"])
    return LinearMargins(
        pack_coefficients(coefficients),
        _read_array(arrays, f"{prefix}_intercepts", dtype, shape[1:]),
        _read_array(arrays, f"{prefix}_feature_factors", dtype, (shape[0], rank)),
        _read_array(arrays, f"{prefix}_classifier_factors", dtype, (rank, shape[1])),
    )


def _encode_parameters(parameters: Header) -> Header:
    """Replace what JSON cannot hold: the keys of ``class_weight``, and a generator, whose state is lost."""
    if isinstance(parameters["class_weight"], Mapping):
        parameters["class_weight"] = list(parameters["class_weight"].items())
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None
    return parameters


def _decode_parameters(parameters: Header) -> Header:
    if isinstance(parameters["class_weight"], list):
        parameters["class_weight"] = dict(parameters["class_weight"])
    return parameters


def _read_indexes(arrays: Arrays, name: str, size: int) -> NDArray[np.intp]:
    indexes = _read_array(arrays, name, np.intp, (len(arrays[name]),))
    if np.any(np.diff(indexes, prepend=-1, append=size) <= 0):
        raise ValueError(f"the array {name!r} is not ascending from 0 to {size - 1}")
    return indexes


def _read_array[T: np.generic](
    arrays: Arrays, name: str, dtype: type[T], shape: tuple[int, ...]
) -> NDArray[T]:
    array = arrays[name].astype(dtype, casting="same_kind", copy=False)
    if array.shape != shape:
        raise ValueError(f"the array {name!r} has shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"the array {name!r} has values that are not finite")
    return array
