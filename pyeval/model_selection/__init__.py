"""The scikit-learn integration: `scorer` and `resamples`."""
