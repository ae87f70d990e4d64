"""Time pyeval beside its peers, check that the results agree, and print Markdown tables.

Without a part, every timing part runs. Other arguments go to the part: try `targets --only AUC`.
"""

import argparse
import compileall
import os
import platform
import subprocess
import sys
import time
from importlib.metadata import version

# Each part is a module that runs in a process of its own.
TIMING_PARTS = ("targets", "wide", "features", "multiclass", "validation", "report", "large_files")
# These take minutes to hours, or need a corpus.
OTHER_PARTS = (
    "interval_coverage",
    "resamples_coverage",
    "validation_coverage",
    "check_false_alarms",
    "svmtree_baselines",
    "svmtree_tuning",
)
_LIBRARIES = ("numpy", "scipy", "pandas", "polars", "pyarrow", "scikit-learn", "duckdb", "matplotlib")


def run_part(part: str, arguments: list[str]) -> int:
    """Run one module, and return its exit status."""
    return subprocess.call([sys.executable, "-m", f"benchmarks.{part}", *arguments])


def run_timing_parts() -> list[str]:
    """Run every timing part under its heading, and return those that failed."""
    versions = ", ".join(f"{library} {version(library)}" for library in _LIBRARIES)
    print(f"{os.process_cpu_count()} processors, Python {platform.python_version()}, {versions}")
    failed_parts = []
    for part in TIMING_PARTS:
        print(f"\n## {part}\n", flush=True)
        start = time.perf_counter()
        if run_part(part, []):
            failed_parts.append(part)
        print(f"\nThis part took {time.perf_counter() - start:.0f} s.", flush=True)
    return failed_parts


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("part", nargs="?", choices=TIMING_PARTS + OTHER_PARTS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the part's own arguments")
    options = parser.parse_args()
    # pip compiles the peers when it installs them, and would do the same for an installed pyeval.
    for package in ("pyeval", "svmtree"):
        compileall.compile_dir(package, quiet=1)
    if options.part:
        sys.exit(run_part(options.part, options.arguments))
    if failed_parts := run_timing_parts():
        sys.exit(f"These parts failed: {', '.join(failed_parts)}.")
