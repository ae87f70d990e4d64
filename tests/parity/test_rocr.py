"""Curves against ROCR. Where ROCR is wrong, `tests/scores/test_brute_force.py` has the right response."""

import numpy as np
from numpy.testing import assert_allclose

from pyeval import performance, prediction
from tests.parity.score_queries import ROCR_NAMES


def is_rocr_wrong(pred, arguments):
    rows_at_score, events_at_score = np.diff(pred.tp + pred.fp), np.diff(pred.tp)
    if "cal" in arguments.values():
        return ((events_at_score > 0) & (events_at_score < rows_at_score)).any()
    return arguments["measure"] == "aucpr" and np.count_nonzero(events_at_score > 2) > 1


def vertices(x, y):
    """Rounding leaves ROCR with repeated vertices, and with some in the middle of a straight stretch."""
    points = np.column_stack([x, y])
    points = points[np.append(True, np.hypot(*np.diff(points, axis=0).T) > 1e-12)]
    across, up = np.diff(points, axis=0).T
    turns = np.abs(np.diff(np.arctan2(up, across))) > 1e-9
    return points[np.concatenate([[True], turns, [True]])].T.round(13)


def test_every_measure(get_responses):
    compared = set()
    for query, results in get_responses("performance"):
        pred = prediction(query["scores"], query["labels"])
        for arguments, expected in zip(query["measures"], results, strict=True):
            if expected is None or is_rocr_wrong(pred, arguments):
                continue
            name = arguments["measure"]
            actual = performance(pred, **{key.replace(".", "_"): value for key, value in arguments.items()})
            x, y, our_x, our_y = expected["x"] or [], np.array(expected["y"]), actual.x, actual.y
            if name == "mi":
                y[np.isnan(y)] = 0
            elif name in ("rch", "ecost"):
                (x, y), (our_x, our_y) = vertices(x, y), np.round([our_x, our_y], 13)
            elif name == "prbe" and pred.n_positive not in pred.tp + pred.fp:
                # Between two cutoffs ROCR has the cutoff but not the value.
                assert_allclose(our_x, x, rtol=1e-9)
                continue
            assert_allclose(our_x, x, rtol=1e-9, atol=1e-14, err_msg=str(arguments))
            assert_allclose(our_y, y, rtol=1e-9, atol=1e-14, err_msg=str(arguments))
            compared.add(name)
    assert compared == set(ROCR_NAMES)
    assert len(compared) == 35


def test_averages_of_runs(get_responses):
    for query, expected in get_responses("average"):
        runs = prediction(query["scores"], query["labels"])
        actual = performance(runs, query["measure"], query["x_measure"]).average(query["method"])
        described = f"{query['measure']} {query['method']}"
        assert_allclose(actual.x, expected["x"], rtol=1e-9, atol=1e-14, err_msg=described)
        assert_allclose(actual.y, expected["y"], rtol=1e-9, atol=1e-14, err_msg=described)
