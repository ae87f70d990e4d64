"""TF-IDF features for text in any script."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.sparsefuncs_fast import inplace_csr_row_normalize_l2
from sklearn.utils.validation import check_is_fitted

from svmtree import constants
from svmtree.term_counts import TermCounts, count_terms
from svmtree.tokenization import Hashes, TermKind, get_term_kinds
from svmtree.vocabulary import Vocabulary, VocabularyBuilder, count_documents, select_largest

# `fit` keeps the counts of a corpus of up to this many characters between its two passes.
_MAX_CACHED_LENGTH = 1 << 24


def text_vectorizer() -> TextVectorizer:
    """Create a TF-IDF transformer for text in any script, which needs no dictionary or download.

    Returns
    -------
    TextVectorizer
        An unfitted transformer with the default parameters.

    Examples
    --------
    >>> names = text_vectorizer().fit(["新款ｉPad!"]).get_feature_names_out()
    >>> sorted(name for name in names if not name.startswith("["))
    ['!', 'ipad', 'ipad !', '新', '新款', '款', '款 ipad']
    """
    return TextVectorizer()


class TextVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc,call-arg]
    """Convert texts to sublinear TF-IDF of words, word pairs and character n-grams.

    Texts are normalized to NFKC and case-folded. A word is a run of letters, digits and combining marks, or
    one ideograph, emoji or punctuation mark. Each row of the output has an L2 norm of 1, or is empty.

    Parameters
    ----------
    max_features : int, default 1,000,000
        The maximum number of terms. Those that occur in the most texts are kept.

    Attributes
    ----------
    term_weights_ : ndarray of shape (terms,)
        Each term's smoothed inverse document frequency, times the weight of its kind.
    """

    vocabulary_: Vocabulary
    term_weights_: NDArray[np.float32]

    def __init__(self, *, max_features: int = 1_000_000) -> None:
        self.max_features = max_features

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Learn the terms and their weights.

        Parameters
        ----------
        X : iterable of str
            The texts: a list, an array, a series, or a table with one column.
        y : object
            Ignored.

        Returns
        -------
        TextVectorizer
            This transformer.

        Raises
        ------
        ValueError
            If ``X`` holds a value other than a string, or no term at all.
        """
        for _ in self._fit_batches(_validate_texts(X)):
            pass
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> sparse.csr_matrix:
        """Learn the terms and return the features of ``X``, in less time than ``fit`` and ``transform``.

        The parameters and errors are those of ``fit``, and the result is that of ``transform``.
        """
        return self._build_matrix(self._fit_batches(_validate_texts(X)))

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        """Compute the features of texts. Terms that ``fit`` did not select are ignored.

        Parameters
        ----------
        X : iterable of str
            The texts: a list, an array, a series, or a table with one column.

        Returns
        -------
        sparse matrix of shape (texts, terms)
            CSR, in single precision.

        Raises
        ------
        ValueError
            If ``X`` holds a value other than a string.
        """
        check_is_fitted(self, "vocabulary_")
        batches = count_terms(_validate_texts(X))
        return self._build_matrix(
            (batch, *_find_columns(self.vocabulary_.hashes, batch)) for batch in batches
        )

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the name of each column, such as ``card``, ``my card`` or the character n-gram ``[ ca]``.

        Parameters
        ----------
        input_features : array-like, optional
            Ignored.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self, "vocabulary_")
        return np.array(self.vocabulary_.format_terms(np.arange(len(self.term_weights_))), dtype=np.object_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _fit_batches(self, texts: Sequence[str]) -> Iterator[_MatchedBatch]:
        """Select the terms in a first pass. In a second, collect their names and yield each batch."""
        if not isinstance(self.max_features, Integral) or self.max_features < 1:
            raise ValueError(f"`max_features` must be a positive integer; got {self.max_features!r}.")
        cache = list(count_terms(texts)) if sum(map(len, texts)) <= _MAX_CACHED_LENGTH else None
        hashes, frequencies = count_documents(cache or count_terms(texts), self.max_features)
        if not len(hashes):
            raise ValueError(
                f"`X` gives an empty vocabulary: its {len(texts):,} texts are all empty or white space."
            )
        kinds = get_term_kinds(hashes)
        if len(hashes) > constants.MAX_UNPRUNED_TERM_COUNT:
            is_kept = (frequencies > 1) | (kinds == TermKind.WORD) | (kinds == TermKind.IDEOGRAPH_PAIR)
            hashes, frequencies, kinds = hashes[is_kept], frequencies[is_kept], kinds[is_kept]
        is_kept = select_largest(frequencies, self.max_features)
        kind_weights = np.array(
            [1, constants.WORD_PAIR_WEIGHT, constants.CHARACTER_NGRAM_WEIGHT, constants.IDEOGRAPH_PAIR_WEIGHT]
        )
        idf = 1 + np.log((1 + len(texts)) / (1 + frequencies[is_kept]))
        self.term_weights_ = (idf * kind_weights[kinds[is_kept]]).astype(np.float32)

        hashes = hashes[is_kept]
        builder = VocabularyBuilder(hashes)
        for batch in cache or count_terms(texts):
            indexes, columns = _find_columns(hashes, batch)
            builder.add_names(batch, indexes, columns)
            yield batch, indexes, columns
        self.vocabulary_ = builder.build_vocabulary()

    def _build_matrix(self, batches: Iterable[_MatchedBatch]) -> sparse.csr_matrix:
        # An `array` grows in place, whereas stacking the batches at the end would double the peak memory.
        values, column_indexes, row_lengths = array("f"), array("i"), array("i", [0])
        for batch, indexes, columns in batches:
            block = batch.counts[:, indexes].tocsr()
            np.log(block.data, out=block.data)
            block.data += 1
            block.data *= self.term_weights_.take(columns).take(block.indices)
            inplace_csr_row_normalize_l2(block)
            values.frombytes(block.data.view(np.uint8))
            column_indexes.frombytes(columns.astype(np.int32).take(block.indices).view(np.uint8))
            row_lengths.frombytes(np.diff(block.indptr).astype(np.int32).view(np.uint8))
        row_starts = np.cumsum(row_lengths, dtype=np.int32 if len(values) < 2**31 else np.int64)
        container = sparse.csr_array if get_config()["sparse_interface"] == "sparray" else sparse.csr_matrix
        return container(
            (np.asarray(values), np.asarray(column_indexes), row_starts),
            shape=(len(row_starts) - 1, len(self.term_weights_)),
        )


# A batch, the indexes of its terms that the vocabulary holds, and the columns of those terms.
type _MatchedBatch = tuple[TermCounts, NDArray[np.intp], NDArray[np.intp]]


def _find_columns(hashes: Hashes, batch: TermCounts) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    columns = np.searchsorted(hashes, batch.hashes)
    indexes = np.flatnonzero(hashes.take(columns, mode="clip") == batch.hashes)
    return indexes, columns.take(indexes)


def _validate_texts(X: Iterable[str]) -> list[str]:
    """Return the texts as a list. Iterating over a table would give its column names, not its rows."""
    if isinstance(X, str | bytes | Mapping) or not (isinstance(X, Iterable) or hasattr(X, "shape")):
        raise ValueError(f"`X` must be a sequence of texts; got one {type(X).__name__}. Put it in a list.")
    shape = getattr(X, "shape", None)
    if shape is not None and shape[1:] not in {(), (1,)}:
        raise ValueError(f"`X` must have one column of texts; got shape {shape}. Select that column.")
    texts = list(X) if shape is None else np.asarray(X, dtype=object).ravel().tolist()
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(
                f"`X` must hold only strings; got {text!r:.60} at index {index}."
                " Drop or fill in the missing texts."
            )
    return texts
