"""Design-based variances against R's survey, and the variances and ratios against pROC and DescTools."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from pyeval import bootstrap, confusion_matrix, mcnemar_test, prediction, roc_test
from tests.parity.score_queries import FIXTURES


def test_survey(get_responses):
    for query, expected in get_responses("survey"):
        design = {name: query[name] for name in ("weights", "clusters", "strata") if name in query}
        a, b = (prediction(query[name], query["labels"], **design) for name in "ab")
        test = roc_test(a, b)
        covariance = [[test.variances[0], test.covariance], [test.covariance, test.variances[1]]]
        assert_allclose(covariance, expected["auc_covariance"], rtol=1e-9)
        assert a.auc_interval().standard_error ** 2 == pytest.approx(
            expected["auc_covariance"][0][0], rel=1e-9
        )

        labels = [(np.array(query[name]) >= query["cutoff"]) * 1 for name in "ab"]
        for matrix in (
            a.confusion_matrix(query["cutoff"]),
            confusion_matrix(labels[0], query["labels"], **design),
        ):
            table = matrix.intervals(query["level"])
            assert_allclose(
                table.loc[["accuracy", "sensitivity", "ppv"], ["low", "high"]],
                expected["proportions"],
                rtol=1e-9,
            )
            intervals = [matrix.get_interval(name) for name in ("kappa", "f1", "lr_positive", "g_mean")]
            errors = [interval.standard_error for interval in (*intervals, a.get_interval("brier"))]
            assert_allclose(errors, expected["errors"], rtol=1e-7)

        test = mcnemar_test(*labels, query["labels"], **design)
        assert_allclose([test.statistic, test.df], expected["gain"], rtol=1e-9, atol=1e-12)
        assert matrix.overall["McnemarPValue"] == pytest.approx(
            2 * stats.t.sf(abs(expected["asymmetry"][0]), test.df)
        )
        if query["level"] == 0.95:
            assert_allclose(
                matrix.overall[["AccuracyLower", "AccuracyUpper"]], expected["proportions"][0], rtol=1e-9
            )


def test_roc_variances_and_one_sided_tests(get_responses):
    for query, expected in get_responses("roc_variance"):
        a, b = (prediction(query[name], query["labels"]) for name in "ab")
        tests = [roc_test(a, b, alternative=side, method="delong") for side in ("greater", "less")]
        assert_allclose([*tests[0].variances, tests[0].covariance], expected["moments"], rtol=1e-9)
        assert_allclose([test.pvalue for test in tests], expected["pvalues"], rtol=1e-9)


def test_likelihood_ratios(get_responses):
    for query, expected in get_responses("ratios"):
        table = confusion_matrix(query["cells"]).intervals(query["level"])
        # DescTools finds its roots with uniroot's default tolerance, which is 2 ** -13.
        assert_allclose(
            table.loc[["lr_positive", "lr_negative"], ["low", "high"]], expected, rtol=2**-13, atol=2**-13
        )


def test_asah_default_test_equals_proc():
    patients = pd.read_csv(FIXTURES / "asah.csv")
    a, b = (prediction(patients[name], patients["outcome"], "Poor") for name in ("s100b", "ndka"))
    test = roc_test(a, b, alternative="greater")
    assert (test.variances[0], test.covariance) == pytest.approx((0.0026686825, -0.0007561649), abs=5e-11)
    assert test.pvalue == pytest.approx(0.082148, abs=5e-7)


def test_pbcseq_clustered_auc():
    visits = pd.read_csv(FIXTURES / "pbcseq.csv.gz")
    pred = prediction(visits["bili"], visits["status"] == 2, clusters=visits["id"])
    interval = pred.auc_interval()
    assert (interval.estimate, interval.standard_error) == pytest.approx((0.769298, 0.026270), abs=5e-7)
    assert tuple(pred.auc_interval(method="delong")) == pytest.approx((0.718, 0.821), abs=5e-4)
    # The standard deviation of 1,000 resamples has a relative standard error of 2.2%.
    assert bootstrap(pred, "auc", 1000).standard_error == pytest.approx(0.026270, rel=0.07)


@pytest.mark.parametrize(("has_design", "standard_error"), [(False, 0.010964), (True, 0.011874)])
def test_nhanes_weighted_auc(has_design, standard_error):
    rows = pd.read_csv(FIXTURES / "nhanes.csv.gz")
    design = {"clusters": rows["SDMVPSU"], "strata": rows["SDMVSTRA"]} if has_design else {}
    pred = prediction(rows["score"], rows["HI_CHOL"], weights=rows["WTMEC2YR"], **design)
    interval = pred.auc_interval()
    assert (interval.estimate, interval.standard_error) == pytest.approx((0.685272, standard_error), abs=5e-7)
    assert bootstrap(pred, "auc", 1000).standard_error == pytest.approx(standard_error, rel=0.07)
