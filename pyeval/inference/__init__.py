"""Tests, the bootstrap and comparisons between models."""
