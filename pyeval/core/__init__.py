"""Tallies, counts and the formulas on them. Kernels here trust their input."""
