import gzip
import json

import pytest

from tests.parity.queries import RECORDING, run_queries


@pytest.fixture(scope="session")
def recorded():
    return json.loads(gzip.decompress(RECORDING.read_bytes()))


@pytest.fixture(params=["recorded", pytest.param("live", marks=pytest.mark.live_r)])
def get_responses(request):
    """Return a function from a topic to its queries with R's responses: recorded, or more from live R."""
    if request.param == "recorded":
        return request.getfixturevalue("recorded").__getitem__
    r = request.getfixturevalue("r")
    return lambda topic: run_queries(r, topic, full=True)
