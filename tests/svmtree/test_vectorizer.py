"""The vectorizer against a reference implementation with loops, in several scripts."""

import pickle
import tracemalloc
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import clone, config_context
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from svmtree import SVMTreeClassifier, TextVectorizer, constants, text_vectorizer
from tests.svmtree.corpus import generate_corpus

TEXTS = generate_corpus([30, 30])[0]


def list_reference_terms(text):
    """Return the terms of a text of Latin or Devanagari words."""
    words = text.split()
    padded = [f" {word} " for word in words]
    ngrams = [f"[{word[i : i + n]}]" for word in padded for n in (3, 4) for i in range(len(word) - n + 1)]
    return words + [" ".join(pair) for pair in pairwise(words)] + ngrams


def get_reference_weight(term):
    if term.startswith("["):
        return constants.CHARACTER_NGRAM_WEIGHT
    return constants.WORD_PAIR_WEIGHT if " " in term else 1


def assert_matches_reference(texts, new_texts):
    reference = TfidfVectorizer(analyzer=list_reference_terms, sublinear_tf=True, norm=None).fit(texts)
    names = reference.get_feature_names_out()
    weights = [get_reference_weight(name) for name in names]
    vectorizer = text_vectorizer()
    matrices = vectorizer.fit_transform(texts), vectorizer.transform(new_texts)
    actual_names = vectorizer.get_feature_names_out()
    assert sorted(actual_names) == names.tolist()
    for actual, rows in zip(matrices, (texts, new_texts), strict=True):
        expected = normalize(reference.transform(rows).toarray() * weights)
        np.testing.assert_allclose(actual.toarray()[:, actual_names.argsort()], expected, atol=1e-6)


random_texts = st.lists(st.text("abद\u093f  \n", max_size=20), min_size=1, max_size=6)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(random_texts.filter(lambda texts: "".join(texts).strip()), random_texts)
def test_features_match_reference(texts, new_texts):
    assert_matches_reference(texts, new_texts)


def test_features_match_reference_across_batches_without_cache(monkeypatch):
    monkeypatch.setattr("svmtree.term_counts._BATCH_LENGTH", 300)
    monkeypatch.setattr("svmtree.vectorizer._MAX_CACHED_LENGTH", 0)
    assert_matches_reference(["", *TEXTS[:40], " "], ["", "", *TEXTS[40:]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Café STRASSE Straße", {"café", "strasse", "café strasse", "strasse strasse"}),
        ("cafe\u0301", {"café"}),
        ("股市大涨", {"股", "市", "大", "涨", "股市", "市大", "大涨"}),
        ("买ＧＰＵ，", {"买", "gpu", ",", "买 gpu", "gpu ,"}),
        ("パンを食べる", {"パン", "を", "食", "べる", "パン を", "を 食", "食 べる"}),
        ("தமிழ் كَتَبَ", {"தமிழ்", "كَتَبَ", "தமிழ் كَتَبَ"}),
        ("ok❤\ufe0f👍", {"ok", "❤", "👍", "ok ❤", "❤ 👍"}),
        ("ดีok", {"ดี", "ok", "ดี ok"}),
        ("soft\u00adhyphen\u200ba\x00\ud800", {"softhyphen", "a", "softhyphen a"}),
        ("x" * 33, set()),
    ],
)
def test_words_and_pairs(text, expected):
    names = text_vectorizer().fit([text]).get_feature_names_out()
    assert {name for name in names if not name.startswith("[")} == expected


def test_syllabic_scripts_have_character_bigrams():
    assert {"[ 밥]", "[밥을]", "[을 ]"} <= set(text_vectorizer().fit(["밥을"]).get_feature_names_out())


@pytest.mark.parametrize(
    "texts",
    [["दिन", "दान"], ["கல்", "கால்"], ["দিন", "দান"], ["كَتَبَ", "كُتُب"], ["ดี", "ดู"], ["😀", "😡"], ["?", "!"]],
    ids=ascii,
)
def test_texts_that_differ_in_one_mark_get_their_own_labels(texts):
    model = make_pipeline(text_vectorizer(), SVMTreeClassifier()).fit(texts, ["day", "gift"])
    assert model.predict(texts).tolist() == ["day", "gift"]


def test_thai_words_are_matched_inside_unspaced_text():
    model = make_pipeline(text_vectorizer(), SVMTreeClassifier())
    model.fit(["อาหารอร่อยมาก", "รถติดทุกวัน", "ฝนตกหนัก"], ["food", "traffic", "rain"])
    assert model.predict(["ร้านนี้อร่อยดี", "เช้านี้รถติดจัง", "พรุ่งนี้ฝนตกไหม"]).tolist() == ["food", "traffic", "rain"]


def test_large_vocabulary_drops_pairs_and_ngrams_of_one_text(monkeypatch):
    monkeypatch.setattr(constants, "MAX_UNPRUNED_TERM_COUNT", 10)
    names = text_vectorizer().fit(["a b", "a b c", "股市"]).get_feature_names_out()
    assert set(names) == {"a", "b", "c", "a b", "[ a ]", "[ b ]", "股", "市", "股市"}


def test_max_features_keeps_most_frequent_terms_when_candidates_are_pruned(monkeypatch):
    monkeypatch.setattr("svmtree.term_counts._BATCH_LENGTH", 300)
    monkeypatch.setattr("svmtree.vocabulary._MAX_CANDIDATE_COUNT", 400)
    frequencies = Counter(term for text in TEXTS for term in set(list_reference_terms(text)))
    names = TextVectorizer(max_features=10).fit(TEXTS).get_feature_names_out()
    assert sorted(frequencies[name] for name in names) == sorted(frequencies.values())[-10:]


def test_long_text_has_the_counts_of_its_words_and_ngrams(monkeypatch):
    texts = ["short", " ".join(TEXTS), "last"]
    expected = text_vectorizer().fit(texts)
    monkeypatch.setattr("svmtree.term_counts._BATCH_LENGTH", 1000)
    vectorizer = text_vectorizer()
    row = pd.Series(vectorizer.fit_transform(texts).toarray()[1], vectorizer.get_feature_names_out())
    counts = Counter(list_reference_terms(texts[1]))
    terms = [term for term in counts if term.startswith("[") or " " not in term]
    weights = pd.Series(expected.term_weights_, expected.get_feature_names_out())[terms]
    expected_row = weights * (1 + np.log([counts[term] for term in terms]))
    np.testing.assert_allclose(row[terms] / row[terms].sum(), expected_row / expected_row.sum(), rtol=1e-5)


@pytest.mark.parametrize("unit", ["the quick brown fox ", "股市大涨"], ids=["spaced", "unspaced"])
def test_memory_does_not_grow_with_text_length(unit):
    text = unit * (2_000_000 // len(unit))
    tracemalloc.start()
    text_vectorizer().fit_transform([text])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize(
    "container",
    [iter, np.array, pd.Series, pl.Series, pd.DataFrame, pl.DataFrame, lambda texts: np.c_[texts]],
)
def test_container_does_not_change_rows(container):
    vectorizer = pickle.loads(pickle.dumps(clone(text_vectorizer()).fit(container(TEXTS))))
    expected = text_vectorizer().fit_transform(TEXTS).toarray()
    np.testing.assert_array_equal(vectorizer.transform(container(TEXTS)).toarray(), expected)


def test_pipeline_fits_under_pandas_output():
    with config_context(transform_output="pandas"):
        model = make_pipeline(text_vectorizer(), SVMTreeClassifier()).fit(["good", "bad"], [1, 0])
        assert model.predict(pd.DataFrame({"text": ["bad", "good", "bad"]})).tolist() == [0, 1, 0]


@pytest.mark.parametrize("method", ["fit", "fit_transform"])
@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["", " \n"], "empty vocabulary"),
        ([], "empty vocabulary"),
        (["fine", None], "got None at index 1"),
        (pd.Series(["fine", None]), "got nan at index 1"),
        ("one text", "got one str"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), r"got shape \(1, 2\)"),
    ],
)
def test_invalid_texts_raise(method, texts, message):
    with pytest.raises(ValueError, match=message):
        getattr(text_vectorizer(), method)(texts)


def test_invalid_max_features_raises():
    with pytest.raises(ValueError, match="`max_features` must be a positive integer; got 0"):
        TextVectorizer(max_features=0).fit(TEXTS)


def test_transform_before_fit_raises():
    with pytest.raises(NotFittedError):
        text_vectorizer().transform(TEXTS)
