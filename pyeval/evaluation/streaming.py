"""What narwhals lacks for lazy frames: an approximate distinct count, and the rows as a stream of batches."""

import math
import sys
from collections.abc import Iterable, Iterator

lazy import pandas as pd
lazy import polars as pl
lazy import pyarrow as pa
lazy from pyspark.sql import functions

from pyeval.evaluation.aggregation import LazyFrame

# The JVM copies a partition several times on its way to the driver, in a heap of 1 GB by default.
_MAX_SPARK_PARTITION_ROWS = 400_000


def estimate_distinct_rows(frame: LazyFrame) -> int:
    """Return the HyperLogLog estimate of the number of distinct rows, which takes constant memory."""
    native, names = frame.to_native(), frame.collect_schema().names()
    if frame.implementation.is_duckdb():
        return native.aggregate(f"approx_count_distinct(hash({', '.join(names)}))").fetchall()[0][0]
    if frame.implementation.is_polars():
        return native.select(pl.struct(names).hash().approx_n_unique()).collect(engine="streaming").item()
    if frame.implementation.is_dask():
        return int(native.nunique_approx().compute())
    return native.agg(functions.approx_count_distinct(functions.xxhash64(*names))).first()[0]


def iter_frame_batches(
    frame: LazyFrame, batch_size: int, row_count: int, score_name: str
) -> Iterator[object]:
    """Yield the rows of a Polars, Dask or Spark query as frames. A cluster sorts them by the score first."""
    native = frame.to_native()
    if frame.implementation.is_polars():
        return native.collect_batches(chunk_size=batch_size, maintain_order=False, engine="streaming")
    if frame.implementation.is_dask():
        return _iter_dask_batches(frame, batch_size, score_name)
    return _iter_spark_batches(frame, batch_size, row_count, score_name)


def _iter_dask_batches(frame: LazyFrame, batch_size: int, score_name: str) -> Iterator[pd.DataFrame]:
    native, client = frame.to_native(), _find_dask_client()
    if client is None:
        # A local scheduler would hold the sorted partitions in this process.
        for partition in native.to_delayed():
            rows = partition.compute()
            yield from (rows.iloc[start : start + batch_size] for start in range(0, len(rows), batch_size))
        return
    ranked = native.sort_values(score_name).persist()
    for partition, length in zip(ranked.to_delayed(), ranked.map_partitions(len).compute(), strict=True):
        # A frequent score makes its partition arbitrarily large.
        yield from (
            partition.iloc[start : start + batch_size].compute() for start in range(0, length, batch_size)
        )


def _find_dask_client() -> object:
    try:
        return sys.modules["distributed"].get_client()
    except KeyError, ValueError:
        return None


def _iter_spark_batches(
    frame: LazyFrame, batch_size: int, row_count: int, score_name: str
) -> Iterator[pa.Table]:
    # Nested, and with its own import, so that the executors need not have pyeval installed.
    def serialize(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        import pyarrow

        for batch in batches:
            stream = pyarrow.BufferOutputStream()
            with pyarrow.ipc.new_stream(stream, batch.schema) as writer:
                writer.write_batch(batch)
            yield pyarrow.record_batch({"data": [stream.getvalue().to_pybytes()]})

    native = frame.to_native()
    partition_count = math.ceil(row_count / min(batch_size, _MAX_SPARK_PARTITION_ROWS))
    # The driver holds one partition at a time, so the row number splits a frequent score.
    ranked = (
        native.withColumn("row_number", functions.monotonically_increasing_id())
        .repartitionByRange(partition_count, score_name, "row_number")
        .drop("row_number")
        .sortWithinPartitions(score_name)
    )
    tables: list[pa.Table] = []
    for (data,) in ranked.mapInArrow(serialize, "data binary").toLocalIterator(prefetchPartitions=True):
        tables.append(pa.ipc.open_stream(data).read_all())
        if sum(map(len, tables)) >= batch_size:
            yield pa.concat_tables(tables)
            tables = []
    if tables:
        yield pa.concat_tables(tables)
