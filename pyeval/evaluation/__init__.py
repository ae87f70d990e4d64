"""The `evaluate` pipeline: specification, aggregation, state and storage."""
