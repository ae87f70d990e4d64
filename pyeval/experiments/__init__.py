"""The SVM tree paper's experiment."""
