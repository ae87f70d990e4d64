"""A multiclass SVM decision tree for imbalanced text, as a scikit-learn classifier."""

from svmtree.classifier import SVMTreeClassifier
from svmtree.explanation import Decision, Explanation, explain_prediction, find_top_terms
from svmtree.partition import balanced_partition
from svmtree.storage import load_model, save_model
from svmtree.vectorizer import TextVectorizer, text_vectorizer

__all__ = [
    "Decision",
    "Explanation",
    "SVMTreeClassifier",
    "TextVectorizer",
    "balanced_partition",
    "explain_prediction",
    "find_top_terms",
    "load_model",
    "save_model",
    "text_vectorizer",
]
