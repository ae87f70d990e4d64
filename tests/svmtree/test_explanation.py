"""Explanations, on texts whose informative words are known by construction."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from svmtree import SVMTreeClassifier, constants, explain_prediction, find_top_terms, text_vectorizer

KEYWORDS = {"billing": "invoice", "fraud": "stolen", "login": "password", "<b>": "parcel", "sales": "quote"}
LABELS = list(KEYWORDS) * 12
TEXTS = [f"w{index % 7} {KEYWORDS[label]} v{index % 3}" for index, label in enumerate(LABELS)]


def fit_pipeline(vectorizer=None, **options):
    return make_pipeline(vectorizer or text_vectorizer(), SVMTreeClassifier(**options)).fit(TEXTS, LABELS)


@pytest.mark.parametrize("method", ["similarity", "balanced"])
@pytest.mark.parametrize(
    "vectorizer", [None, CountVectorizer(vocabulary=["absent", "w1", "v2", *KEYWORDS.values()])]
)
def test_top_term_of_each_class_is_its_keyword(method, vectorizer):
    terms = find_top_terms(fit_pipeline(vectorizer, method=method), term_count=3)
    assert terms.groupby("class")["term"].first().to_dict() == KEYWORDS
    assert terms.groupby("class").size().max() <= 3


@pytest.mark.parametrize("method", ["similarity", "balanced"])
@pytest.mark.parametrize("label", KEYWORDS)
def test_path_descends_to_prediction_and_names_keyword(method, label):
    model, text = fit_pipeline(method=method), f"w1 {KEYWORDS[label]} unknown"
    explanation = explain_prediction(model, text)
    assert explanation.predicted == label
    assert explanation.probability == pytest.approx(model.predict_proba([text]).max())
    remaining = set(KEYWORDS)
    for decision in explanation.path:
        assert {*decision.selected, *decision.rejected} in (remaining, set(KEYWORDS))
        assert decision.terms[0][0] == KEYWORDS[label]
        remaining = set(decision.selected)
    assert remaining == {label}


@pytest.mark.parametrize("text", ["stolen invoice w3", ""])
def test_margins_reproduce_decision_function(text):
    model = fit_pipeline()
    *nodes, leaf = explain_prediction(model, text).to_frame()["margin"]
    score = leaf - constants.PATH_LOSS_WEIGHT * np.square(np.maximum(1 - np.array(nodes), 0)).sum()
    assert score == pytest.approx(model.decision_function([text]).max(), abs=1e-5)


def test_notebook_view_escapes_labels():
    assert "<pre>&lt;b&gt; (probability" in explain_prediction(fit_pipeline(), "parcel")._repr_html_()


def test_invalid_arguments_raise():
    for arguments, message in [
        ((fit_pipeline(estimator=SVC()), "a"), "LinearSVC nodes"),
        ((fit_pipeline(HashingVectorizer(n_features=64)), "a"), "must have feature names"),
        ((fit_pipeline()[-1], "a"), "must be a Pipeline"),
        ((fit_pipeline(), ["a"]), "got list"),
        ((fit_pipeline(), "a", 0), "`term_count` must be a positive integer; got 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            explain_prediction(*arguments)
