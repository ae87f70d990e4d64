"""The measure registry and the formulas."""
