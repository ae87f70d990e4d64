"""The user's thread limits are respected, and tasks behave as they would in the calling thread."""

import os
import subprocess
import sys
import threading
from itertools import count, islice

import joblib
import numpy as np
import pytest

from pyeval.core.threads import get_thread_count, map_in_threads


@pytest.fixture
def four_processors(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 4)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.usefixtures("four_processors")
@pytest.mark.parametrize(
    ("value", "expected"), [("1", 1), (" 3 ", 3), ("2,1", 2), ("64", 4), ("0", 4), ("", 4), ("auto", 4)]
)
def test_thread_count_follows_omp_num_threads(monkeypatch, value, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert get_thread_count() == expected


def test_thread_count_is_limited_in_joblib_workers():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)([joblib.delayed(get_thread_count)()]) == [1]


@pytest.mark.usefixtures("four_processors")
def test_map_keeps_order_and_does_not_nest():
    results = list(map_in_threads(lambda item: (item, get_thread_count()), range(20)))
    assert results == [(item, 1) for item in range(20)]
    assert get_thread_count() == 4


@pytest.mark.usefixtures("four_processors")
def test_map_starts_no_thread_under_a_limit_of_one(monkeypatch):
    assert threading.get_ident() not in set(map_in_threads(lambda _: threading.get_ident(), range(4)))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert set(map_in_threads(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


@pytest.mark.usefixtures("four_processors")
def test_map_reads_a_bounded_number_of_items_ahead():
    items = count()
    assert list(islice(map_in_threads(str, items), 2)) == ["0", "1"]
    assert next(items) <= 2 + 4


@pytest.mark.usefixtures("four_processors")
def test_map_inherits_errstate_and_propagates_errors():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        list(map_in_threads(np.reciprocal, [np.ones(1), np.zeros(1)]))


def test_map_works_after_the_main_thread_has_ended():
    program = """
import threading
from pyeval.core.threads import map_in_threads

def run():
    threading.main_thread().join()
    print(*map_in_threads(abs, [-1, -2]))

threading.Thread(target=run).start()
"""
    environment = os.environ | {"PYTHON_CPU_COUNT": "2", "OMP_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) == "1 2\n"
