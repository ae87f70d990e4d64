"""Shorten the start and the exit of a process that runs one command."""

import atexit
import gc
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

import numpy as np

# SciPy runs `from numpy import *`. That imports these, with unittest and pytest, in half of SciPy's time.
_UNUSED_NUMPY_MODULES = ("testing", "f2py")
# Imports allocate many objects and free few, so the default threshold makes the collector run for nothing.
_COLLECTION_THRESHOLD = 200_000


def configure_process() -> None:
    """Defer the modules that no command uses, and the garbage collections that would find nothing."""
    for name in _UNUSED_NUMPY_MODULES:
        if f"numpy.{name}" not in sys.modules and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name, module)
    gc.set_threshold(_COLLECTION_THRESHOLD)
    # Python's last collection walks every imported object, which takes a fifth of a short run.
    atexit.register(gc.freeze)
