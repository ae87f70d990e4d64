"""Choose a cutoff: the best value of one measure, under constraints on others."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings
from pyeval.core.errors import InputError, Parameter, check_number, format_values
from pyeval.core.labels import Label
from pyeval.core.score_tally import ScoreTally
from pyeval.formatting.r_numbers import format_positive_suffix
from pyeval.measures.class_measures import compute_sensitivity, compute_specificity
from pyeval.measures.cutoff_search import find_maxima
from pyeval.measures.lookup import compute_score_measure, find_measure
from pyeval.measures.registry import CUTOFF_KINDS, Measure, Options, check_options
from pyeval.results.base import Result

type Limits = Mapping[str, float] | None
_USE = "to choose a cutoff, since it has no value at each"


@dataclass(frozen=True, repr=False)
class BestCutoff(Result):
    """The best cutoff and those that tie with it. If none meets the constraints, it is NaN with no ties."""

    measure: str
    value: float
    # Every optimal cutoff, strictest first, with the sensitivity and specificity at each.
    ties: tuple[float, ...]
    sensitivities: tuple[float, ...]
    specificities: tuple[float, ...]
    positive: Label

    @property
    def cutoff(self) -> float:
        """The strictest of the ties, but infinite only if predicting no row positive is the only optimum."""
        return next(filter(math.isfinite, self.ties), self.ties[0] if self.ties else math.nan)

    def __str__(self) -> str:
        suffix = format_positive_suffix(self.positive)
        if not self.ties:
            return f"No cutoff has a defined {self.measure} within the limits{suffix}"
        index = self.ties.index(self.cutoff)
        others = [cutoff for cutoff in self.ties if cutoff != self.cutoff]
        rates = {"sensitivity": self.sensitivities[index], "specificity": self.specificities[index]}
        values = ", ".join(
            f"{name} {value:.4f}" for name, value in ({self.measure: self.value} | rates).items()
        )
        return f"Cutoff {self.cutoff}: {values}{suffix}" + (
            f"\nTied with {format_values(others)}" if others else ""
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each tied cutoff."""
        rates = {"sensitivity": self.sensitivities, "specificity": self.specificities}
        return pd.DataFrame({"cutoff": self.ties, self.measure: self.value, **rates})

    def _get_contents(self) -> dict[str, object]:
        return {"cutoff": self.cutoff, **vars(self)}


class Constraint(NamedTuple):
    """The requirement `sign` * measure >= `sign` * `limit`."""

    measure: Measure
    sign: int
    limit: float


class CutoffSearch(NamedTuple):
    """A validated objective, with its constraints and the options of all their measures."""

    objective: Measure
    constraints: list[Constraint]
    options: Options

    @classmethod
    def parse(cls, name: object, at_least: object, at_most: object, options: Options) -> CutoffSearch:
        """Return the search for the arguments of `Prediction.best_cutoff`, or raise `InputError`."""
        objective = find_measure(name, CUTOFF_KINDS, _USE)
        if objective.better is None:
            raise InputError(
                t"{name!r} has no better direction. Use it as a limit, in {Parameter('at_least')} "
                t"or {Parameter('at_most')}."
            )
        constraints = [
            *_parse_constraints("at_least", at_least, 1),
            *_parse_constraints("at_most", at_most, -1),
        ]
        check_options(options, objective, *(constraint.measure for constraint in constraints))
        return cls(objective, constraints, options)

    def compute_values(self, measure: Measure, tally: ScoreTally) -> FloatArray:
        """Return one of the search's measures at every point of the curve."""
        return compute_score_measure(measure, tally, **measure.select_options(self.options))

    @suppress_float_warnings
    def find_best_points(self, tally: ScoreTally) -> tuple[Array, float]:
        """Return the optimal points of the curve, and the objective's value there."""
        direction = 1 if self.objective.better == "higher" else -1
        measures = [self.objective, *(constraint.measure for constraint in self.constraints)]

        def compute_objective(block: ScoreTally) -> FloatArray:
            values = direction * self.compute_values(self.objective, block)
            for measure, sign, limit in self.constraints:
                minimum = sign * limit - _get_tolerance(measure, limit, tally)
                values[~(sign * self.compute_values(measure, block) >= minimum)] = np.nan
            return values

        points, best = find_maxima(
            tally.load() if any(measure.needs_scores for measure in measures) else tally,
            compute_objective,
            lambda value: _get_tolerance(self.objective, value, tally),
            # No cutoff excludes an infinite score.
            skips_origin=bool(tally.scores[0] == tally.get_cutoff(0)),
            is_bounded_by_corners=all(measure.is_monotone for measure in measures)
            and all((measure.better == "higher") == (sign > 0) for measure, sign, _ in self.constraints),
        )
        return points, direction * best + 0.0

    @suppress_float_warnings
    def find_best_cutoff(self, tally: ScoreTally, positive: Label) -> BestCutoff:
        """Return the optimal cutoffs with their rates."""
        points, value = self.find_best_points(tally)
        counts, ties = tally.get_counts(points), tuple(tally.get_cutoffs(points).tolist())
        sensitivities, specificities = (
            tuple(rate(counts).tolist()) for rate in (compute_sensitivity, compute_specificity)
        )
        return BestCutoff(self.objective.name, value, ties, sensitivities, specificities, positive)


def find_best_cutoff(
    tally: ScoreTally, positive: Label, name: str, at_least: Limits, at_most: Limits, options: Options
) -> BestCutoff:
    """Return the result of `Prediction.best_cutoff`."""
    return CutoffSearch.parse(name, at_least, at_most, options).find_best_cutoff(tally, positive)


def _get_tolerance(measure: Measure, value: float, tally: ScoreTally) -> float:
    """Return the rounding error of a measure. One that can be negative is a difference of terms near 1."""
    if math.isinf(value):
        return 0
    scale = 1 if measure.bounds[0] < 0 else abs(value)
    return scale * (64 * sys.float_info.epsilon if tally.sampling.has_integer_weights else 1e-12)


def _parse_constraints(parameter: str, limits: object, sign: int) -> list[Constraint]:
    if limits is None:
        return []
    if not isinstance(limits, Mapping):
        raise InputError(
            t"{Parameter(parameter, limits)} is not valid. Give a dict, such as {{'recall': 0.9}}."
        )
    measures = {name: find_measure(name, CUTOFF_KINDS, _USE) for name in limits}
    return [
        Constraint(measure, sign, check_number(f"{parameter}[{name!r}]", limits[name], *measure.bounds))
        for name, measure in measures.items()
    ]
