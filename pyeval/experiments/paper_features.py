"""The features of the paper's experiment: sublinear TF-IDF of words, and of Chinese characters and pairs."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

from pyeval.core.arrays import Array
from pyeval.core.errors import InputError

# Kana and the CJK ideographs, which have no space between words.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
_CHARACTER_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_EMPTY_VOCABULARY_MESSAGE = "The training texts give an empty vocabulary. Give texts that hold words."


class PaperFeatures:
    """Gives the features of a vectorizer fitted on the training rows alone, but tokenizes each text once."""

    def __init__(self, texts: Sequence[str]) -> None:
        if not any(map(extract_terms, texts)):
            raise InputError(_EMPTY_VOCABULARY_MESSAGE)
        # Without the IDF and the norm, a row's values depend on its own text only.
        vectorizer = TfidfVectorizer(analyzer=extract_terms, sublinear_tf=True, use_idf=False, norm=None)
        self._frequencies = vectorizer.fit_transform(texts)

    def vectorize_split(self, train: Array, test: Array) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
        """Return the features of the rows at the indexes `train` and `test`."""
        train_frequencies = self._frequencies[train]
        vocabulary = np.unique(train_frequencies.indices)
        if not len(vocabulary):
            raise InputError(_EMPTY_VOCABULARY_MESSAGE)
        transformer = TfidfTransformer()
        X_train = transformer.fit_transform(train_frequencies[:, vocabulary])
        return X_train, transformer.transform(self._frequencies[test][:, vocabulary])


def extract_terms(text: str) -> list[str]:
    """Return the words of `text`, and each Chinese character and pair of adjacent characters."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return _compile_word_pattern().findall(text) + ([] if text.isascii() else _CHARACTER_PAIR.findall(text))


@cache
def _compile_word_pattern() -> re.Pattern[str]:
    """Match a word or an unspaced character. `\\w` lacks the combining marks, such as Hindi's vowel signs."""
    characters = map(chr, range(0x10000))
    marks = "".join(character for character in characters if unicodedata.category(character)[0] == "M")
    letters = rf"[^\W{_UNSPACED}]"
    return re.compile(rf"{letters}+(?:[{marks}]+{letters}*)*|[{_UNSPACED}]")
