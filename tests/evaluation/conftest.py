"""Real engines, started once and on loopback only, and an Arrow table as a source in each."""

import itertools
import shutil
import sys

import duckdb
import polars as pl
import pyarrow.parquet
import pytest

IN_MEMORY = ["pandas", "polars", "pyarrow"]
LAZY = ["polars lazy", "duckdb", "dask", "spark"]
FILES = ["parquet", "csv"]


@pytest.fixture(scope="session")
def dask_client():
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    if not shutil.which("java"):
        pytest.skip("PySpark needs Java 17 or later")
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(params=IN_MEMORY + LAZY + FILES)
def engine(request):
    return request.param


@pytest.fixture
def create_source(engine, request, tmp_path):
    """Return a function that converts an Arrow table to a source of the engine under test."""
    numbers = itertools.count()

    def convert_table(table):
        if engine in IN_MEMORY:
            return {"pandas": table.to_pandas(), "polars": pl.from_arrow(table), "pyarrow": table}[engine]
        path = tmp_path / f"rows{next(numbers)}"
        if engine == "csv":
            pl.from_arrow(table).write_csv(path)
            return path
        if engine == "dask":
            import dask.dataframe as dd

            request.getfixturevalue("dask_client")
            return dd.from_pandas(table.to_pandas(), npartitions=3)
        pyarrow.parquet.write_table(table, path, row_group_size=100)
        if engine == "spark":
            return request.getfixturevalue("spark").read.parquet(str(path)).repartition(3)
        if engine == "duckdb":
            return duckdb.connect().read_parquet(str(path))
        return pl.scan_parquet(path) if engine == "polars lazy" else path

    return convert_table
