"""The experiment's splits, features and statistics."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer

from pyeval.experiments.paper_features import PaperFeatures, extract_terms
from pyeval.experiments.svmtree_experiment import MODELS, PROTOCOLS, draw_imbalanced_split
from pyeval.experiments.svmtree_summary import compute_paired_differences
from tests.svmtree.corpus import generate_corpus

CODES = np.arange(200 * 400) % 200


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("share", [50, 90])
def test_kept_fraction_is_uniform_above_minimum(protocol, share):
    train, test = draw_imbalanced_split(CODES, protocol, share, 10001)
    assert not set(train) & set(test)
    train_counts, test_counts = np.bincount(CODES[train]), np.bincount(CODES[test])
    base = 300 * (1 - share / 100)
    assert base - 1 <= train_counts.min() < train_counts.max() <= 300
    assert stats.kstest(train_counts, stats.uniform(base, 300 - base).cdf).pvalue > 0.01
    if protocol == "corpus thinned":
        np.testing.assert_allclose(test_counts, (train_counts + test_counts) / 4, atol=0.5)
    else:
        assert set(test_counts) == {100}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_class_keeps_a_training_row(protocol):
    codes = np.repeat(np.arange(30), [200, *[1, 2, 3] * 9, 1, 2])
    assert set(codes[draw_imbalanced_split(codes, protocol, 90, 0)[0]]) == set(codes)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A Café, a STRASSE: Straße!", {"a", "café", "strasse"}),
        ("买ＧＰＵ，很贵", {"买", "gpu", "很", "贵", "很贵"}),
        ("दिन दान", {"दिन", "दान"}),
    ],
)
def test_paper_terms(text, expected):
    assert set(extract_terms(text)) == expected


def test_features_are_those_of_a_vectorizer_fitted_on_the_training_rows():
    texts = np.array([*generate_corpus([20, 20])[0], "股市 股市 大涨", "股市大跌"])
    train, test = np.arange(0, 42, 2), np.arange(1, 42, 2)
    vectorizer = TfidfVectorizer(analyzer=extract_terms, sublinear_tf=True).fit(texts[train])
    for rows, actual in zip((train, test), PaperFeatures(texts).vectorize_split(train, test), strict=True):
        np.testing.assert_allclose(actual.toarray(), vectorizer.transform(texts[rows]).toarray())


def test_intervals_match_nadeau_bengio_formula():
    keys = {"protocol": PROTOCOLS, "random_share": [50, 90], "seed": range(5), "model": MODELS}
    runs = pd.MultiIndex.from_product(keys.values(), names=list(keys)).to_frame(index=False)
    values = np.random.default_rng(0).uniform(0.7, 0.9, (2, 2, 5, len(MODELS)))
    runs = runs.assign(n_train=300, n_test=100, accuracy=values.ravel(), kappa=0.5, macro_f1=0.5)
    table = compute_paired_differences(runs).query("first == 'default tree' and protocol == 'corpus thinned'")
    actual = table.set_index(["measure", "random_share"])[["low", "high"]]

    differences = values[1, :, :, MODELS.index("default tree")] - values[1, :, :, MODELS.index("one-vs-rest")]
    for share, by_seed in {50: differences[0], 90: differences[1], "all": differences.mean(axis=0)}.items():
        error = by_seed.std(ddof=1) * np.sqrt(1 / 5 + 100 / 300)
        np.testing.assert_allclose(
            actual.loc["accuracy", share], stats.t.interval(0.95, 4, by_seed.mean(), error)
        )
    assert actual.loc["kappa"].isna().all(axis=None)
