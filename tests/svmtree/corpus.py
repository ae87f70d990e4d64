"""Synthetic texts whose classes are known by construction."""

import numpy as np


def generate_corpus(sizes, seed=0, words_per_text=12):
    """Return texts and labels. Classes 2k and 2k + 1 share some words that no other class uses."""
    rng = np.random.default_rng(seed)
    zipf = 1 / np.arange(3, 203)
    texts, labels = [], []
    for code, size in enumerate(sizes):
        sources = rng.choice(
            [f"own{code}", f"kin{code // 2}", "any"], (size, words_per_text), p=[0.2, 0.3, 0.5]
        )
        ranks = rng.choice(len(zipf), sources.shape, p=zipf / zipf.sum())
        texts += [
            " ".join(map("{}x{}".format, *row, strict=True)) for row in zip(sources, ranks, strict=True)
        ]
        # In label order, the classes of a pair are as far apart as possible.
        labels += [f"{'ab'[code % 2]}{code // 2:02}"] * size
    return texts, np.array(labels)
