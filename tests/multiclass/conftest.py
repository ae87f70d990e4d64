import json
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def r_responses():
    """Return the responses that fixtures/record_multiclass.R recorded."""
    return json.loads((Path(__file__).parents[2] / "fixtures" / "r_multiclass_responses.json").read_text())
