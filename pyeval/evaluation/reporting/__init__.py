"""Turn an `Evaluation` into the plain data that `pyeval.report` renders."""
