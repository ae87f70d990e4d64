"""Confidence intervals, variances and samplers."""
