"""`save_model` and `load_model`."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

from svmtree import SVMTreeClassifier, find_top_terms, load_model, save_model, text_vectorizer
from tests.svmtree.corpus import generate_corpus

TEXTS, LABELS = generate_corpus([20, 10, 15, 5, 8])
CODES = np.unique(LABELS, return_inverse=True)[1]
VERSION_1_PATH = Path(__file__).with_name("version-1.svmtree")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.svmtree"


def fit_pipeline(labels=LABELS, **options):
    return make_pipeline(text_vectorizer(), SVMTreeClassifier(**options)).fit(TEXTS, labels)


def write_modified_model(path, header_changes, **array_changes):
    with np.load(VERSION_1_PATH) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes()) | header_changes
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays | {name: change(arrays[name]) for name, change in array_changes.items()})


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (LABELS, {}),
        (pd.Series(LABELS) + "类", {"method": "balanced", "C": np.float32(2)}),
        (CODES, {"class_weight": {np.int64(1): 0, 2: 3}}),
        (CODES > 1, {}),
        (CODES * 1.0, {"method": "complete"}),
        (LABELS, {"estimator": LinearSVC(C=0.5, fit_intercept=False)}),
    ],
)
def test_round_trip_preserves_model(path, labels, options):
    model = fit_pipeline(labels, **options)
    save_model(model, path)
    loaded = load_model(path)
    np.testing.assert_array_equal(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS))
    np.testing.assert_array_equal(loaded.predict(TEXTS), model.predict(TEXTS), strict=True)
    pd.testing.assert_frame_equal(find_top_terms(loaded), find_top_terms(model))
    assert loaded[-1].export_text() == model[-1].export_text()
    np.testing.assert_array_equal(loaded.fit(TEXTS, labels).predict_proba(TEXTS), model.predict_proba(TEXTS))


def test_round_trip_of_tree_without_vectorizer(path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    tree = SVMTreeClassifier().fit(X, y)
    save_model(tree, path)
    np.testing.assert_array_equal(load_model(path).predict_proba(X), tree.predict_proba(X))


def test_version_1_file_classifies_new_texts():
    """The file was trained on the six texts of the first example in docs/svm-tree.md."""
    predicted = load_model(VERSION_1_PATH).predict(["goals", "比赛", "a fall", "股市", "phones", "手机"])
    assert predicted.tolist() == ["sport", "sport", "money", "money", "tech", "tech"]


def test_newer_version_raises(path):
    write_modified_model(path, {"version": 2})
    with pytest.raises(ValueError, match=r"version 2 of the model format.*Upgrade"):
        load_model(path)


def test_truncated_or_corrupted_file_raises(path):
    content = VERSION_1_PATH.read_bytes()
    weights = load_model(VERSION_1_PATH)[0].term_weights_.tobytes()
    corrupted = content.replace(weights, weights[4:] + weights[:4])
    for data in (b"", b"text,label\n", content[:100], content[:-30], corrupted, pickle.dumps(fit_pipeline())):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="is damaged or is not an svmtree model"):
            load_model(path)


@pytest.mark.parametrize(
    ("header_changes", "array_changes"),
    [
        ({"format": "other"}, {}),
        ({"left_sides": [[0, 1, 2], [1]]}, {}),
        ({}, {"calibrator": lambda array: array * np.nan}),
        ({}, {"leaf_indices": lambda array: array + 10**6}),
        ({}, {"leaf_values": lambda array: array * np.nan}),
        ({}, {"columns": lambda array: array + 1}),
        ({}, {"leaf_classes": lambda array: array - 1}),
        ({}, {"term_weights": lambda array: array[1:]}),
        ({}, {"term_hashes": lambda array: array[::-1]}),
        ({}, {"classes": lambda array: array.astype(object)}),
    ],
)
def test_inconsistent_or_pickled_content_raises(path, header_changes, array_changes):
    write_modified_model(path, header_changes, **array_changes)
    with pytest.raises(ValueError, match="is damaged"):
        load_model(path)


def test_unsupported_model_raises_and_keeps_existing_file(path):
    path.write_text("previous")
    for model, message in [
        (fit_pipeline(estimator=SVC()), "must have LinearSVC nodes"),
        (make_pipeline(TfidfVectorizer(), SVMTreeClassifier()).fit(TEXTS, LABELS), "TfidfVectorizer"),
        (make_pipeline(text_vectorizer(), SVMTreeClassifier()), "not fitted"),
        (LinearSVC(), "got LinearSVC"),
    ]:
        with pytest.raises(ValueError, match=message):
            save_model(model, path)
    assert path.read_text() == "previous"
