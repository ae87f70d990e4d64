import gzip
import json

import pandas as pd
import pytest

from tests.validation.queries import FIXTURES, RECORDING, load_oracle, run_queries


@pytest.fixture(scope="session")
def pima():
    return pd.read_csv(FIXTURES / "pima.csv")


@pytest.fixture(scope="session")
def asah():
    return pd.read_csv(FIXTURES / "asah.csv")


@pytest.fixture(params=["recorded", pytest.param("live", marks=pytest.mark.live_r)])
def get_responses(request):
    """Return a function from a topic to its queries with R's responses: recorded, or more from live R."""
    if request.param == "recorded":
        return json.loads(gzip.decompress(RECORDING.read_bytes())).__getitem__
    r = request.getfixturevalue("r")
    load_oracle()
    return lambda topic: run_queries(r, topic, seed=1, count=25)
