"""Every engine and file format gives the values that brute force gives on the rows."""

import itertools
import math
import os
import re
from decimal import Decimal

import dask.dataframe as dd
import duckdb
import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pyeval import InputError, confusion_matrix, evaluate, prediction
from pyeval.evaluation.lazy_source import LazySource
from pyeval.evaluation.open_source import read_source
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.inference.roc_comparison import roc_test
from pyeval.io.columns import Column, ColumnType
from pyeval.io.options import ReadOptions
from tests.evaluation.brute_force import (
    assert_same_values,
    build_expected_frame,
    compute_concordance,
    compute_delong_z,
    generate_rows,
    repeat_rows,
)
from tests.evaluation.conftest import FILES, IN_MEMORY, LAZY

ROWS = generate_rows()
ALL_ROLES = {"predicted": "pred", "scores": ["old", "new"], "by": "shop", "positive": "yes"}


@pytest.mark.parametrize("weights", [None, "w"])
def test_values_match_brute_force(create_source, weights):
    result = evaluate(
        create_source(pa.table(ROWS)),
        "truth",
        **ALL_ROLES,
        weights=weights,
        weight_type=weights and "frequency",
    )
    rows = repeat_rows(ROWS) if weights else ROWS
    assert_same_values(result.to_frame(), build_expected_frame(rows))
    z = compute_delong_z(rows["old"], rows["new"], rows["truth"] == "yes")
    assert result.comparisons["old", "new"].statistic == pytest.approx(z, rel=1e-9)
    assert result.prediction.cutoffs.tolist() == [math.inf, *sorted(set(rows["old"]), reverse=True)]


def test_missing_values_are_counted_and_omitted_on_request(create_source):
    source = create_source(
        pa.table(
            {
                "y": [1, 1, 0, 0, 1, 0, None, 0],
                "p": [1, None, 0, 1, 0, 0, 1, 0],
                "s": [0.9, math.nan, 0.2, 0.4, None, 0.95, 0.5, 0.1],
                "w": [1, 1, 1, 1, 1, 1, 1, math.nan],
                "g": ["a", "a", None, "b", "b", "a", "a", "a"],
            }
        )
    )
    with pytest.raises(InputError, match=r"3 of 8 rows .*\(2 in 's', 1 in 'y'\).*na=\"omit\""):
        evaluate(source, "y", scores="s")
    result = evaluate(source, "y", "p", "s", by="g", weights="w", weight_type="frequency", na="omit")
    assert (result.confusion.n_omitted, result.confusion.table.values.tolist()) == (3, [[2, 1], [1, 1]])
    assert (result.prediction.n_omitted, result.prediction.auc) == (4, pytest.approx(2 / 3))
    assert result.groups == ("a", "b", None)
    assert result.to_frame()[["n", "n_scored"]].values.tolist() == [[5, 4], [2, 2], [2, 1], [1, 1]]


def test_fractional_weights_with_whole_sums_are_sampling_weights(create_source):
    columns = {"y": [1, 1, 0, 0], "p": [1, 0, 1, 0], "s": [0.8, 0.4, 0.6, 0.2], "w": [2.5, 0.5, 1, 3]}
    result = evaluate(
        create_source(pa.table({k: v * 2 for k, v in columns.items()})), "y", "p", "s", weights="w"
    )
    values = result.to_frame().iloc[0]
    assert values[["auc", "accuracy", "kappa"]].tolist() == pytest.approx([23 / 24, 11 / 14, 4 / 7])
    # The engine merges the two copies of each row, and must keep their count and their squared weights.
    scores, predicted, truth, weights = (columns[name] * 2 for name in "spyw")
    expected = (
        prediction(scores, truth, weights=weights, weight_type="sampling").auc_interval().low,
        confusion_matrix(predicted, truth, weights=weights, weight_type="sampling")
        .get_interval("accuracy")
        .low,
    )
    assert values[["auc_low", "accuracy_low"]].tolist() == pytest.approx(expected, rel=1e-9)


def test_negative_weight_raises_despite_positive_sum(create_source):
    with pytest.raises(InputError, match="weights holds -1"):
        evaluate(create_source(pa.table({"y": [1, 1, 0], "w": [3, -1, 1]})), "y", "y", weights="w")


def test_extreme_scores_rank_exactly(create_source):
    scores = {
        "infinite": [math.inf, 2, -1, 1, 0, -math.inf],
        "huge": [2**62 + 1, 2**62 + 2, 2**62 + 3, 2**62, 2**62, 2**62],
        "adjacent": [1 + 2**-52, 1 + 2**-51, 0.0, 1, 1, -0.0],
    }
    result = evaluate(
        create_source(pa.table({"y": [True] * 3 + [False] * 3, **scores})), "y", scores=list(scores)
    )
    assert [model.auc for model in result.predictions.values()] == pytest.approx([7 / 9, 1, 6.5 / 9])
    assert result.positive is True


def test_rounding_matches_numpy_and_bound_holds(create_source):
    rng = np.random.default_rng(1)
    truth = rng.random(400) < 0.5
    # Multiples of 0.005 fall on the halves, where the engines' own rounding differs.
    scores = np.append(rng.integers(-40, 40, 398) * 0.005 + truth[:398] * 0.05, [math.inf, math.nan])
    source = create_source(pa.table({"y": truth, "s": scores}))
    result = evaluate(source, "y", scores="s", round_scores=2, max_scores=120, na="omit")
    scores, truth = scores[:-1], truth[:-1]
    pairs = compute_concordance(np.round(scores, 2), truth)
    assert result.prediction.cutoffs[1:].tolist() == sorted(set(np.round(scores, 2)), reverse=True)
    assert result.prediction.auc == pytest.approx(pairs.mean(), rel=1e-12)
    assert result.auc_error_bounds["s"] == pytest.approx((pairs == 0.5).mean() / 2, rel=1e-12)
    assert (
        0
        < abs(result.prediction.auc - compute_concordance(scores, truth).mean())
        <= result.auc_error_bounds["s"]
    )


def test_rounding_bound_is_per_group():
    rows = pd.DataFrame({"y": [1, 0, 1, 0], "s": [0.9, 0.1, 0.52, 0.51], "g": ["a", "a", "b", "b"]})
    result = evaluate(rows, "y", scores="s", by="g", round_scores=1)
    # Every exact AUC is 1. Rounding ties one pair: of four in all, and the only one in b.
    assert result.to_frame()[["auc", "auc_error_bound"]].values.tolist() == [
        [0.875, 0.125],
        [1, 0],
        [0.5, 0.5],
    ]
    assert "AUC off by at most" in result.to_html()
    assert re.search(r"^All rows .* 0\.13$", str(result), re.MULTILINE)
    assert "auc_error_bound" not in evaluate(rows, "y", scores="s").to_frame()


def test_scores_beyond_max_scores_stay_exact(create_source):
    grid = np.arange(400)
    columns = {"a": grid % 20, "b": grid // 20, "id": grid}
    source = create_source(pa.table({"y": grid % 2, **columns}))
    result = evaluate(source, "y", scores=list(columns), max_scores=200)
    for name, scores in columns.items():
        assert result.predictions[name].auc == pytest.approx(
            compute_concordance(scores, grid % 2 == 1).mean()
        )
    test = roc_test(result.predictions["a"], result.predictions["b"])
    assert test.statistic == pytest.approx(compute_delong_z(columns["a"], columns["b"], grid % 2 == 1))


def test_names_and_labels_are_not_code(create_source):
    names = ["a.b `c`", "x\"'); DROP TABLE t; --", "^.*$", "n_rows"]
    columns = [["it's", "\\", "\\"], ["it's", "it's", "\\"], [0.9, 0.5, 0.1], ["%s", "{}", "{}"]]
    result = evaluate(create_source(pa.table(columns, names=names)), *names, positive="it's")
    assert result.confusion.table.to_dict() == {"\\": {"\\": 1, "it's": 1}, "it's": {"\\": 0, "it's": 1}}
    assert (result.prediction.auc, result.groups) == (1, ("%s", "{}"))


# Dask itself turns a column of Python objects into text.
@pytest.mark.parametrize("engine", [name for name in IN_MEMORY + LAZY + FILES if name != "dask"])
def test_decimals_are_numbers(create_source):
    columns = {"y": ["1", "0", "0"], "s": ["0.25", "0.50", "0.10"], "g": ["10", "9", "9"]}
    table = pa.table({name: list(map(Decimal, cells)) for name, cells in columns.items()})
    result = evaluate(create_source(table), "y", "y", "s", "g")
    assert (result.positive, result.prediction.auc, result.groups) == (1, 0.5, (9, 10))


@pytest.mark.parametrize("sql_type", ["HUGEINT", "DECIMAL(38, 0)"])
def test_duckdb_wide_integers_rank_exactly(sql_type):
    rows = duckdb.connect().sql(f"SELECT y, (y + {2**53})::{sql_type} AS s FROM range(2) t(y)")
    assert evaluate(rows, "y", scores="s").prediction.auc == 1


# Spark refuses such a file, and DuckDB's own reader renames its columns.
@pytest.mark.parametrize(
    "engine", [name for name in IN_MEMORY + LAZY + FILES if name not in ("spark", "duckdb")]
)
def test_column_names_are_case_sensitive(create_source):
    source = create_source(pa.table({"Y": [0, 1], "y": [1, 0], "p": [1, 0]}))
    assert [evaluate(source, name, "p").confusion.accuracy for name in "Yy"] == [0, 1]


def test_duckdb_column_names_are_case_sensitive():
    source = duckdb.connect().sql('SELECT 0 AS "Y", 1 AS y, 1 AS p')
    assert [evaluate(source, name, "p").confusion.accuracy for name in "Yy"] == [0, 1]


@pytest.mark.parametrize("engine", [*IN_MEMORY, "polars lazy", "duckdb", "parquet"])
@pytest.mark.parametrize("role", ["predicted", "by"])
def test_list_column_is_not_labels_or_groups(create_source, role):
    source = create_source(pa.table({"y": [1, 0], "lists": [[1], [0]]}))
    with pytest.raises(InputError, match=r"'lists' holds .* a row"):
        evaluate(source, "y", **{"predicted": "y", role: "lists"})


def test_empty_table_and_absent_column_raise(create_source):
    source = create_source(pa.table(ROWS).slice(0, 0))
    with pytest.raises(InputError, match="no rows"):
        evaluate(source, "truth", "pred", "old")
    with pytest.raises(InputError, match=r"no column 'guess'.*'truth', 'pred', 'old'"):
        evaluate(source, "truth", "guess")


@pytest.mark.parametrize("engine", LAZY)
def test_only_aggregates_leave_engine(create_source, monkeypatch):
    lengths, fetch_columns = [], LazySource.fetch_columns

    def record_lengths(self, frame):
        columns = fetch_columns(self, frame)
        lengths.extend(map(len, columns.values()))
        return columns

    monkeypatch.setattr(LazySource, "fetch_columns", record_lengths)
    grid = np.arange(3000)
    source = create_source(pa.table({"y": grid % 2, "p": grid % 3 // 2, "s": grid % 5}))
    assert isinstance(nw.from_native(source), nw.LazyFrame)
    assert evaluate(source, "y", "p", "s").confusion.n == 3000
    assert set(lengths) == {4, 10}


def build_categoricals(kind):
    levels = {"truth": ["yes", "no", "unsure"], "pred": ["yes", "no"], "shop": ["z", "b", "a"]}
    cells = {"truth": ["no", "yes", "no"], "pred": ["no", "no", "yes"], "shop": ["a", "b", None]}
    frame = pd.DataFrame({name: pd.Categorical(cells[name], levels[name]) for name in cells})
    enums = pl.DataFrame(cells, schema={name: pl.Enum(values) for name, values in levels.items()})
    return {
        "pandas": lambda: frame,
        "polars": lambda: enums,
        "pyarrow": lambda: pa.table(frame),
        "polars lazy": enums.lazy,
        "duckdb": lambda: duckdb.connect().from_df(frame),
        "dask": lambda: dd.from_pandas(frame, npartitions=3),
    }[kind]()


@pytest.mark.parametrize("kind", [*IN_MEMORY, "polars lazy", "duckdb", "dask"])
def test_categorical_keeps_order_and_unused_levels(kind):
    result = evaluate(build_categoricals(kind), "truth", "pred", by="shop")
    assert (result.confusion.levels, result.groups) == (("yes", "no", "unsure"), ("b", "a", None))
    assert result.confusion.table.values.tolist() == [[0, 1, 0], [1, 1, 0], [0, 0, 0]]


def test_dask_partition_order_does_not_choose_positive():
    rows = pd.DataFrame({"y": ["spam", "spam", "ham", "ham"]})
    assert evaluate(dd.from_pandas(rows, npartitions=2).astype("category"), "y", "y").positive == "ham"
    declared = dd.from_pandas(rows.astype(pd.CategoricalDtype(["spam", "ham"])), npartitions=2)
    assert evaluate(declared.assign(y=declared["y"].cat.as_unknown()), "y", "y").positive == "spam"


def test_dask_groups_signed_zeros_of_arrow_floats():
    rows = pd.DataFrame({"y": [1, 0, 0], "s": pd.array([0.0, -0.0, -1.0], "float64[pyarrow]")})
    assert evaluate(dd.from_pandas(rows, npartitions=1), "y", scores="s").prediction.auc == 0.75


def test_frame_that_changes_between_scans_raises():
    scans = itertools.count()
    rows = pl.LazyFrame({"y": [0, 0, 1], "s": [0.1, 0.2, 0.3]})
    with pytest.raises(InputError, match="on the second scan"):
        evaluate(rows.map_batches(lambda batch: batch.slice(next(scans))), "y", scores="s")


@pytest.mark.parametrize("engine", [name for name in IN_MEMORY + LAZY + FILES if name not in ("dask", "csv")])
def test_list_column_gives_matrix(create_source):
    source = create_source(pa.table({"y": [1, 0, 0], "p": [[0.25, 0.75], None, [1.0, 0.0]]}))
    reference, lists = Column("y", ColumnType.LABEL), Column("p", ColumnType.NUMBER_LIST)
    spec = EvaluationSpec(reference, scores=(lists,))
    entries = read_source(source, spec, ReadOptions(), lambda opened: opened.aggregate([reference, lists], 9))
    values, missing = entries.numeric[lists]
    assert (sorted(values[~missing].tolist()), missing.sum()) == ([[0.25, 0.75], [1, 0]], 1)


def test_dask_cluster_has_two_worker_processes(dask_client):
    assert len({os.getpid(), *dask_client.run(os.getpid).values()}) == 3
