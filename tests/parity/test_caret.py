"""The confusion matrix against caret: numbers to 1e-9, and the report in every byte."""

import re
import sys

import numpy as np
from numpy.testing import assert_allclose

from pyeval import confusion_matrix, prediction


def assert_same(cm, text, response, query):
    assert text == response["text"], query
    # A Kappa of 0 is a difference of two proportions, so its error is not relative to it.
    assert_allclose(cm.overall["Kappa"], response["overall"][1], rtol=1e-9, atol=1e-15, err_msg=str(query))
    # Below the smallest normal float, R's p-values trail off and SciPy's are 0.
    others, expected = cm.overall.drop("Kappa"), np.delete(response["overall"], 1)
    assert_allclose(others, expected, rtol=1e-9, atol=sys.float_info.min, err_msg=str(query))
    assert_allclose(cm.by_class, response["by_class"], rtol=1e-9, err_msg=str(query))


def assert_same_except_inference(cm, text, response):
    """Fractional cells are not counts, so there the interval and the p-values are withheld."""
    actual, expected = (
        [line.rstrip() for line in item.splitlines() if not re.search("CI|P-Value|No Information", line)]
        for item in (text, response["text"])
    )
    assert actual == expected
    assert cm.overall[["AccuracyLower", "AccuracyUpper", "AccuracyPValue", "McnemarPValue"]].isna().all()
    assert_allclose(cm.by_class, response["by_class"], rtol=1e-9)


def test_tables(get_responses):
    for query, response in get_responses("table"):
        options = dict(query)
        layout = {name: options.pop(name) for name in ("digits", "width") if name in options}
        cm = confusion_matrix(options.pop("cells"), **options)
        if np.mod(query["cells"], 1).any():
            assert_same_except_inference(cm, cm.format(**layout), response)
        else:
            assert_same(cm, cm.format(**layout), response, query)


def test_rocr_simple_at_many_cutoffs(get_responses):
    for query, response in get_responses("labels"):
        cm = confusion_matrix(query["data"], query["reference"], query["positive"])
        assert_same(cm, str(cm), response, query)


def test_calibration(get_responses):
    for query, response in get_responses("calibration"):
        actual = prediction(query["scores"], query["labels"]).calibration(query["bins"])
        expected = np.array(response)
        expected[actual["rows"] == 0, 1] = np.nan  # caret gives an empty bin 0%.
        assert_allclose(actual[["events", "rate", "low", "high"]] * [1, 100, 100, 100], expected, rtol=1e-9)


def test_lift(get_responses):
    for query, response in get_responses("lift"):
        pred = prediction(query["scores"], query["labels"])
        for cutoff, *expected in response:
            cm = pred.confusion_matrix(cutoff)
            counts = cm.table.loc[1, 1], cm.table.loc[1].sum()
            assert_allclose(
                [*counts, cm.sensitivity, cm.specificity, cm.measure("lift")], expected, rtol=1e-9
            )
