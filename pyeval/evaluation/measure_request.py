"""The measures that an evaluation reports: a registered name, an average over classes, and options."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pyeval.core.errors import InputError, Parameter
from pyeval.measures.averaging import check_average
from pyeval.measures.class_score_measures import AUC_AVERAGES, resolve_average
from pyeval.measures.lookup import find_measure
from pyeval.measures.registry import Measure, check_options

type MeasureNames = str | Iterable[str] | Mapping[str, Mapping[str, object]]


@dataclass(frozen=True)
class MeasureRequest:
    """A measure by its registered name, so that a saved evaluation can refer to it."""

    measure_name: str
    average: str | None = None
    options: frozendict[str, object] = frozendict()

    @property
    def measure(self) -> Measure:
        """The registered measure."""
        return find_measure(self.measure_name)

    @property
    def name(self) -> str:
        """The name in tables, such as "f1", "macro_f1" or "top_5_accuracy"."""
        if self.measure_name == "top_k_accuracy" and self.options:
            return f"top_{self.options['k']}_accuracy"
        return self.measure_name if self.average is None else f"{self.average}_{self.measure_name}"


def parse_measures(measures: MeasureNames) -> tuple[MeasureRequest, ...]:
    """Validate the `measures` argument: names, or a mapping from each name to its options."""
    names = [measures] if isinstance(measures, str) else measures
    if not isinstance(names, Iterable) or not (names := list(names)):
        raise InputError(t"{Parameter('measures', measures)} is not valid. Give names, such as 'auc'.")
    options = measures if isinstance(measures, Mapping) else {}
    return tuple(dict.fromkeys(parse_measure(name, options.get(name) if options else None) for name in names))


def parse_measure(name: str, options: Mapping[str, object] | None = None) -> MeasureRequest:
    """Return the request for a registered name, which may have an average as a prefix, as in "macro_f1"."""
    if top_k := re.fullmatch("top_([1-9][0-9]{0,3})_accuracy", str(name)):
        name, options = "top_k_accuracy", {**(options or {}), "k": int(top_k[1])}
    average = next((prefix for prefix in AUC_AVERAGES if str(name).startswith(f"{prefix}_")), None)
    measure = find_measure(name.removeprefix(f"{average}_") if average else name)
    if measure.kind == "curve" and not measure.is_number:
        raise InputError(f"{name!r} is a curve, not one number. Compute it with performance().")
    if average is not None and measure.kind in ("summary", "matrix"):
        resolve_average(measure, average)
    elif average is not None:
        check_average(measure, average)
    check_options(options or {}, measure)
    # Lists become tuples, so that a request is hashable and equals its saved form.
    values = {
        key: tuple(value) if isinstance(value, list) else value for key, value in (options or {}).items()
    }
    return MeasureRequest(measure.name, average, frozendict(values))
