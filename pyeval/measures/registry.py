"""The definition of a measure, and the registry. Look measures up through `pyeval.measures.lookup`."""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pyeval.core.arrays import Array, BoolArray, FloatArray, suppress_float_warnings
from pyeval.core.counts import Counts
from pyeval.core.errors import InputError, Parameter, format_values

# What a formula takes and returns, and what its `influence` function returns:
#   class    Counts of any shape -> that shape; Counts of partial derivatives
#   table    Counts with the classes on the first axis -> one value per table; Counts of partial derivatives
#   ordinal  a ClassTally with ordered levels -> one value per table; one value per cell
#   cutoff   a ScoreTally -> one value per cutoff
#   summary  a ScoreTally -> a float; shape (2, T), positives first
#   curve    a ScoreTally -> x and y on an axis of its own
#   matrix   the scores of all classes -> a float, which `row_mean` defines
type Kind = Literal["class", "table", "ordinal", "cutoff", "summary", "curve", "matrix"]
COUNT_KINDS: tuple[Kind, ...] = ("class", "table", "ordinal")
CUTOFF_KINDS: tuple[Kind, ...] = (*COUNT_KINDS, "cutoff")

type Direction = Literal["higher", "lower"] | None
type Fraction = tuple[FloatArray, FloatArray]
type Options = Mapping[str, object]
# The argument and the result depend on the measure's kind.
type Formula = Callable[..., Any]

UNBOUNDED = (0, math.inf)
SIGNED = (-1, 1)
REAL_LINE = (-math.inf, math.inf)


class Transformation(NamedTuple):
    """A measure as a monotone function of a base measure, whose limits it takes through that function."""

    base: Measure
    function: Callable[[FloatArray], FloatArray]
    # The options of `base`.
    options: Options = frozendict()


class RowMean(NamedTuple):
    """A measure of a matrix of class scores as the weighted mean of a value for each row."""

    # Takes `ClassScores` and the measure's options.
    compute_values: Callable[..., FloatArray | BoolArray]
    bounds: tuple[float, float]


@dataclass(frozen=True)
class Measure:
    """A formula, with its names, its range, and how its interval is made."""

    name: str
    kind: Kind
    label: str
    formula: Formula
    aliases: tuple[str, ...] = ()
    bounds: tuple[float, float] = (0, 1)
    better: Direction = "higher"
    # Returns the successes and the trials, where the measure is a binomial proportion.
    fraction: Callable[[Counts], Fraction] | None = None
    # The label of a curve's own horizontal axis.
    x_label: str = "Cutoff"
    # Whether a curve's last height is also reported as a single number.
    has_final_value: bool = False
    needs_probabilities: bool = False
    # Whether the corners of the ROC curve determine it, so that the points between them can be merged.
    corners_suffice: bool = False
    # Whether `evaluate` and the page show it when no measures are named.
    is_default: bool = False
    # Whether it depends on the rows of only one reference class.
    uses_one_class: bool = False
    # Whether it is defined at every cutoff, and a true positive never worsens it nor a false one improves it.
    is_monotone: bool = False
    # A summary of class scores is by default its macro average. Either of these two replaces that.
    row_mean: RowMean | None = None
    uses_top_label: bool = False
    # Whether class scores also have its mean over the pairs of classes, "hand_till".
    has_pairwise_average: bool = False
    # A faster formula of (scores, is_positive), for unweighted rows and the default options.
    rank_formula: Callable[[Array, BoolArray], float] | None = None
    # The name of a method in `pyeval.stats`, or a function (tally, confidence_level, **options).
    interval: str | Formula = "adjusted"
    # The derivative with respect to each cell's weight, empty cells included. None means numerical.
    influence: Formula | None = None
    # A model-based variance for independent rows, in place of that of the influence values.
    variance: Formula | None = None
    # Takes the options. Returns None where the measure's own `interval` applies.
    transformation: Callable[..., Transformation | None] | None = None
    # Takes the formula's arguments, and returns why the value is NaN.
    undefined_reason: Callable[..., str | None] | None = None

    @property
    def definition(self) -> str:
        """The formula's docstring on one line, without its leading verb."""
        text = " ".join(inspect.cleandoc(self.formula.__doc__ or "").split())
        return text.removeprefix("Return ").removesuffix(".")

    @property
    def is_per_class(self) -> bool:
        """Whether a table gives one value for each class against the rest."""
        return self.kind == "class"

    @property
    def needs_scores(self) -> bool:
        """Whether predicted labels are not enough."""
        return self.kind not in COUNT_KINDS

    @property
    def needs_order(self) -> bool:
        """Whether the classes must have a known order."""
        return self.kind == "ordinal"

    @property
    def needs_cutoff(self) -> bool:
        """Whether scores give one value for each cutoff."""
        return self.kind in CUTOFF_KINDS

    @property
    def is_number(self) -> bool:
        """Whether scores give one number without a cutoff."""
        return self.kind == "summary" or self.has_final_value

    @property
    def is_curve(self) -> bool:
        """Whether scores give only a curve on a horizontal axis of its own."""
        return self.kind == "curve" and not self.has_final_value

    @cached_property
    def options(self) -> dict[str, object]:
        """The formula's keyword options, with their defaults."""
        parameters = inspect.signature(self.formula).parameters.values()
        return {option.name: option.default for option in parameters if option.kind is option.KEYWORD_ONLY}

    def select_options(self, options: Options) -> dict[str, object]:
        """Return the options that this measure takes, out of those given for several measures."""
        return {name: value for name, value in options.items() if name in self.options}

    def find_transformation(self, options: Options) -> Transformation | None:
        """Return the measure as a function of a base measure, if it is one under `options`."""
        return None if self.transformation is None else self.transformation(**options)

    @suppress_float_warnings
    def __call__(self, source: object, **options: object) -> Any:
        return self.formula(source, **options)


MEASURES: dict[str, Measure] = {}
MEASURES_BY_NORMALIZED_NAME: dict[str, Measure] = {}


def normalize_name(name: str) -> str:
    """Return `name` without case or separators. A final hyphen stays, since it distinguishes LR- from LR+."""
    return re.sub(r"[\s_'.]|-(?!$)", "", name.casefold())


def register_measure[Function: Formula](
    name: str, kind: Kind, label: str, *aliases: str, **fields: object
) -> Callable[[Function], Function]:
    """Return a decorator that registers a formula. `fields` are those of `Measure`.

    The formula's docstring is the measure's definition in the manual.
    """

    def add_measure(formula: Function) -> Function:
        measure = Measure(name, kind, label, formula, aliases, **fields)  # type: ignore[arg-type]
        for spelling in (name, label, *aliases):
            if MEASURES_BY_NORMALIZED_NAME.setdefault(normalize_name(spelling), measure) is not measure:
                raise ValueError(f"Two measures are named {spelling!r}.")
        MEASURES[name] = measure
        return formula

    return add_measure


def register_proportion(
    name: str, kind: Kind, label: str, *aliases: str, **fields: object
) -> Callable[[Callable[[Counts], Fraction]], Callable[[Counts], FloatArray]]:
    """Return a decorator that registers a binomial proportion from its successes and trials.

    The decorated function then returns their ratio.
    """

    def add_proportion(fraction: Callable[[Counts], Fraction]) -> Callable[[Counts], FloatArray]:
        def compute_proportion(counts: Counts) -> FloatArray:
            successes, trials = fraction(counts)
            return successes / trials

        compute_proportion.__doc__ = fraction.__doc__
        register = register_measure(
            name, kind, label, *aliases, fraction=fraction, interval="proportion", **fields
        )
        return register(compute_proportion)

    return add_proportion


def check_options(options: Options, *measures: Measure) -> None:
    """Raise `InputError` if no measure of `measures` takes one of `options`."""
    valid_names = [name for measure in measures for name in measure.options]
    for name in options:
        if name not in valid_names:
            measure_names = " or ".join(repr(measure.name) for measure in measures)
            remedy = f"Valid options: {format_values(valid_names)}." if valid_names else "It has no options."
            raise InputError(t"{Parameter(name)} is not an option of {measure_names}. {remedy}")
