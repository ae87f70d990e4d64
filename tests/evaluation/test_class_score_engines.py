import numpy as np
import pyarrow as pa
import pytest
from sklearn import metrics

from pyeval import evaluate

RNG = np.random.default_rng(0)
SCORES, LABELS = RNG.dirichlet(np.ones(3), 60), RNG.integers(3, size=60)


@pytest.mark.parametrize("engine", ["dask", "spark"])
def test_distributed_engines_read_columns_of_class_scores(create_source):
    table = pa.table({"y": LABELS, **{f"p_{index}": SCORES[:, index] for index in (2, 0, 1)}})
    pred = evaluate(create_source(table), "y", class_scores="p_*").prediction
    assert pred.log_loss == pytest.approx(metrics.log_loss(LABELS, SCORES))


def test_spark_vectors_are_class_scores(spark):
    from pyspark.ml.linalg import Vectors

    rows = [(float(label), Vectors.dense(scores)) for label, scores in zip(LABELS, SCORES, strict=True)]
    frame = spark.createDataFrame(rows, ["label", "probability"])
    pred = evaluate(frame, "label", class_scores="probability").prediction
    assert pred.log_loss == pytest.approx(metrics.log_loss(LABELS, SCORES))
