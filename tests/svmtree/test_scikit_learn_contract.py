"""scikit-learn's own checks of a classifier."""

from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from svmtree import SVMTreeClassifier

# scikit-learn expects LinearSVC and SVC to fail the same two checks.
EXPECTED_FAILURES = dict.fromkeys(
    ["check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"],
    "liblinear and libsvm do not fit a weighted row exactly as they fit a repeated one",
)


@parametrize_with_checks(
    [
        SVMTreeClassifier(),
        SVMTreeClassifier(method="balanced"),
        SVMTreeClassifier(method="complete"),
        SVMTreeClassifier(SVC()),
    ],
    expected_failed_checks=lambda _: EXPECTED_FAILURES,
)
def test_estimator_check(estimator, check):
    check(estimator)
