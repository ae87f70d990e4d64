import os
from importlib.util import find_spec

import matplotlib.pyplot as plt
import pytest
from hypothesis import HealthCheck, settings

from tests.oracle import R

plt.switch_backend("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=HealthCheck,
)
settings.load_profile("seeded")

HAS_R = find_spec("rpy2") is not None


def pytest_configure():
    if os.environ.get("PYEVAL_REQUIRE_R") and not HAS_R:
        raise pytest.UsageError("PYEVAL_REQUIRE_R is set, but rpy2 is not installed.")


def pytest_terminal_summary(terminalreporter):
    if not HAS_R:
        terminalreporter.write_line(
            "Left out: live parity with R, since rpy2 is not installed. R's recorded responses replaced it."
        )


@pytest.fixture(scope="session")
def r():
    if not HAS_R:
        pytest.skip("needs R and rpy2")
    return R()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
