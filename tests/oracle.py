"""A running R, through rpy2. `oracle.R` defines the functions that tests call."""

import json
import math
import os
from pathlib import Path

_NOT_FINITE = {"NA": math.nan, "NaN": math.nan, "Inf": math.inf, "-Inf": -math.inf}


def _with_numbers(value):
    if isinstance(value, dict):
        return {name: _with_numbers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_numbers(item) for item in value]
    return _NOT_FINITE.get(value, value)


class R:
    def __init__(self):
        # caret's interval takes memory in proportion to the counts.
        os.environ.setdefault("R_MAX_VSIZE", "4Gb")
        from rpy2 import robjects

        robjects.r["source"](str(Path(__file__).with_suffix(".R")))
        self._run_query = robjects.globalenv["run_query"]

    def run_query(self, topic, **query):
        """The result of `query_<topic>` in `oracle.R`. Arguments may be NumPy arrays."""
        text = json.dumps(query, default=lambda array: array.tolist())
        return _with_numbers(json.loads(self._run_query(topic, text)[0]))

    def report(self, data, reference, levels, **options):
        """What caret prints for two label columns, without the final newline."""
        data, reference, levels = ([str(label) for label in column] for column in (data, reference, levels))
        return self.run_query("labels", data=data, reference=reference, levels=levels, **options)["text"]
