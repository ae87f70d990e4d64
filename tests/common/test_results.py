"""What every result offers."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import pyeval
from pyeval import bootstrap, confusion_matrix, mcnemar_test, performance, prediction, resamples, roc_test

SCORES, LABELS = [np.inf, 0.8, 0.8, 0.4, 0.3, -np.inf], ["<b>", "<b>", "no", "<b>", "no", "no"]
PRED = prediction(SCORES, LABELS, "<b>")
RUNS = prediction([SCORES, SCORES[::-1]], [LABELS, LABELS], "<b>")
THREE_CLASSES = confusion_matrix(["a", "<b>", "c", "c"], ["a", "<b>", "<b>", "a"])
RESULTS = {
    "two classes": PRED.confusion_matrix(np.inf),
    "three classes": THREE_CLASSES,
    "prediction": PRED,
    "runs": RUNS,
    "classes": prediction(np.eye(3), ["<b>", "c", "d"]),
    "curve": performance(PRED, "odds"),
    "number": performance(PRED, "auc"),
    "curves": performance(RUNS, "tpr", "fpr"),
    "average": performance(RUNS, "tpr", "fpr").average("threshold"),
    "best cutoff": PRED.best_cutoff(),
    "interval": PRED.auc_interval(),
    "roc test": roc_test(PRED, PRED),
    "mcnemar": mcnemar_test(LABELS, LABELS[::-1], LABELS),
    "bootstrap": bootstrap(PRED, "auc", 20),
    "bootstrap by class": bootstrap(THREE_CLASSES, "f1", 20),
    "band": bootstrap(PRED, "roc", 20),
    "resamples": resamples({"<b>": DummyClassifier()}, np.eye(6), LABELS, cv=3),
}


@pytest.fixture(params=RESULTS)
def result(request):
    return RESULTS[request.param]


def test_to_dict_is_strict_json(result):
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()


def test_pickle_round_trip(result):
    copy = pickle.loads(pickle.dumps(result))
    assert (str(copy), copy.to_dict()) == (str(result), result.to_dict())
    pd.testing.assert_frame_equal(copy.to_frame(), result.to_frame())


def test_result_is_immutable(result):
    before = result.to_dict()
    with pytest.raises(AttributeError):
        setattr(result, next(iter(vars(result))), None)
    frame = result.to_frame()
    frame.iloc[:] = frame.iloc[::-1].to_numpy()
    assert result.to_dict() == before


def test_notebook_view_escapes_labels(result):
    assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize("name", [name for name in RESULTS if name not in ("mcnemar", "bootstrap by class")])
def test_text_names_positive_class(name):
    assert "<b>" in str(RESULTS[name])


def test_arrays_are_read_only_copies():
    scores, labels = np.array([0.9, 0.2, 0.6, 0.4]), np.array([True, False, False, True])
    first, second = prediction(scores, labels), prediction(scores[::-1], labels)
    before = roc_test(first, second).to_dict()
    scores[:], labels[:] = 0, False
    assert roc_test(first, second).to_dict() == before
    with pytest.raises(ValueError, match="read-only"):
        first.tp[0] = 1


def test_nan_is_null_and_infinity_is_text():
    assert PRED.to_dict()["cutoffs"] == ["Infinity", "Infinity", 0.8, 0.4, 0.3, "-Infinity"]
    assert confusion_matrix([0, 0], [0, 0]).to_dict()["overall"]["Kappa"] is None


def test_printed_report_imports_no_large_library():
    program = (
        "import sys, pyeval; print(pyeval.confusion_matrix([0, 1], [1, 1]), pyeval.auc([0.1, 0.2], [0, 1]));"
        "heavy = {'pandas', 'matplotlib', 'sklearn', 'scipy.stats', 'duckdb'} & {*sys.modules};"
        "sys.exit(', '.join(heavy) or 0)"
    )
    completed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert completed.returncode == 0, completed.stderr


def test_every_public_name_is_documented():
    assert all(getattr(pyeval, name).__doc__ for name in pyeval.__all__)


@pytest.mark.parametrize("copy", [lambda result: result, lambda result: pickle.loads(pickle.dumps(result))])
def test_tally_arrays_are_read_only(copy):
    matrix, score_columns = copy(THREE_CLASSES), copy(prediction([1, 2, 3], [0, 1, 1], weights=[0.5, 1, 2]))
    arrays = [
        matrix.tally.cells,
        matrix.tally.weights,
        *matrix.tally.counts,
        score_columns.tally.scores,
        score_columns.tally.tp,
    ]
    for array in [
        *arrays,
        score_columns.tally.fp,
        score_columns.rows.scores,
        score_columns.rows.is_positive,
        score_columns.rows.weights,
    ]:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_ece_attribute_is_mean_distance_from_bin_rate():
    scores, labels = [0.25, 0.25, 0.75, 0.75], [0, 0, 1, 0]
    assert prediction(scores, labels).ece == 0.25
    assert prediction([scores, scores], [labels, [0, 0, 0, 0]]).ece.tolist() == [0.25, 0.5]
