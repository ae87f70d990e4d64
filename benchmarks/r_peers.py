"""R's packages as peers. Their input is converted to R's vectors before the timer starts."""

import os
from functools import cache
from importlib.util import find_spec

import numpy as np
lazy import rpy2.rinterface as rinterface
lazy import rpy2.robjects as robjects

from benchmarks.runner import Work

# Each program takes the columns, and returns the function that is timed.
_PROGRAMS = {
    "caret": """function(data, reference) {
        data <- factor(data); reference <- factor(reference)
        function() {
            cm <- caret::confusionMatrix(data, reference, positive = "1")
            c(cm$overall[["Accuracy"]], cm$byClass[["Sensitivity"]])
        }
    }""",
    "ROCR": """function(scores, labels) {
        force(scores); force(labels)
        function() ROCR::performance(ROCR::prediction(scores, labels), "auc")@y.values[[1]]
    }""",
    "pROC": """function(a, b, labels) {
        force(a); force(b); force(labels)
        curve <- function(scores) pROC::roc(labels, scores, levels = 0:1, direction = "<", quiet = TRUE)
        function() pROC::roc.test(curve(a), curve(b), paired = TRUE, method = "delong")$p.value
    }""",
    "rms": """function(scores, labels) {
        force(scores); force(labels)
        function() rms::val.prob(scores, labels, pl = FALSE)[c("Slope", "Eavg")]
    }""",
    # survey has no AUC: this is the linearized standard error, from each row's placement value.
    "survey": """function(scores, labels, clusters) {
        force(scores); force(labels); force(clusters)
        function() {
            is_case <- labels == 1
            above <- rank(scores) - ave(scores, is_case, FUN = rank)
            placement <- ifelse(is_case, above / sum(!is_case), 1 - above / sum(is_case))
            auc <- mean(placement[is_case])
            influence <- (placement - auc) / ifelse(is_case, sum(is_case), sum(!is_case))
            design <- survey::svydesign(~clusters, weights = ~1, data = data.frame(clusters, influence))
            c(auc, survey::SE(survey::svytotal(~influence, design)))
        }
    }""",
}


def _convert_column(column: np.ndarray) -> object:
    if column.dtype.kind == "f":
        return rinterface.FloatSexpVector.from_memoryview(memoryview(column))
    return rinterface.IntSexpVector.from_memoryview(memoryview(column.astype(np.intc)))


def build_r_peer(package: str, *columns: np.ndarray) -> dict[str, Work]:
    """Return the package as a peer, or no peer where rpy2 is not installed."""
    if find_spec("rpy2") is None:
        return {}
    os.environ.setdefault("R_MAX_VSIZE", "8Gb")
    get_function = cache(lambda: robjects.r(_PROGRAMS[package])(*map(_convert_column, columns)))
    return {package: lambda: np.squeeze(list(get_function()()))}
