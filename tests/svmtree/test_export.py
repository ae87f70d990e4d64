import io

import matplotlib.pyplot as plt
import numpy as np
import pytest

from svmtree import SVMTreeClassifier


def fit_tree(sizes, weight=1):
    y = np.repeat(list(sizes), list(sizes.values()))
    X = np.arange(len(y))[:, np.newaxis] / len(y)
    return SVMTreeClassifier(method="balanced").fit(X, y, np.full(len(y), weight))


def test_str_shows_tree():
    assert str(fit_tree({"a": 1000, "b": 1, "c": 400, "d": 620})).splitlines() == [
        "SVMTreeClassifier(method='balanced')",
        "4 classes, 2,021 samples: a, b, c, d",
        "├── 2 classes, 1,001 samples: a, b",
        "│   ├── a: 1,000 samples",
        "│   └── b: 1 sample",
        "└── 2 classes, 1,020 samples: c, d",
        "    ├── c: 400 samples",
        "    └── d: 620 samples",
    ]


def test_samples_are_counted_by_weight():
    assert fit_tree({"a": 1, "b": 2}, weight=0.25).export_text().startswith("2 classes, 0.75 samples")


def test_drawing_names_each_leaf_and_counts_each_node():
    ax = plt.subplots()[1]
    assert fit_tree({"a": 5, "b": 9, "c": 3}).plot(ax) is ax
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a (5)", "c (3)", "b (9)"]
    assert [text.get_text() for text in ax.texts] == ["2 classes\n8", "3 classes\n17"]


@pytest.mark.filterwarnings("ignore:Glyph")  # A machine may have no Chinese font.
def test_plot_does_not_parse_labels_as_math():
    ax = fit_tree({r"$\nosuch$": 2, "体育": 3}).plot()
    ax.figure.savefig(io.BytesIO())
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"$\nosuch$ (2)", "体育 (3)"]
