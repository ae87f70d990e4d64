"""The charts of `Prediction.plot`, by kind."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

lazy from matplotlib.axes import Axes

from pyeval.core.errors import InputError, Parameter, check_choice
from pyeval.formatting.r_numbers import format_label
from pyeval.plotting.chart import Chart
from pyeval.plotting.downsampling import downsample_tally
from pyeval.plotting.ranking_charts import RANKING_CHARTS, ScoreCurves, build_ranking_chart
from pyeval.results import validation_charts
lazy from pyeval.plotting.drawing import draw_chart
lazy from pyeval.results.prediction import Prediction


class ChartBuilder(NamedTuple):
    """A function of a prediction, its name and keyword options, and the names of those options."""

    build: Callable[..., Chart]
    option_names: tuple[str, ...] = ()


def _get_chart_builders() -> dict[str, ChartBuilder]:
    """Return the charts other than `RANKING_CHARTS`. Their points have no cutoffs to colour by."""
    return {
        "calibration": ChartBuilder(validation_charts.build_calibration_chart, ("bins", "strategy")),
        "decision": ChartBuilder(validation_charts.build_decision_chart, ("cutoffs",)),
        "distribution": ChartBuilder(validation_charts.build_distribution_chart),
        "binormal": ChartBuilder(validation_charts.build_binormal_chart),
    }


def plot_prediction(
    prediction: Prediction,
    kind: str,
    ax: Axes | None,
    label: object,
    colorize: bool,
    keywords: Mapping[str, object],
    shows_positive: bool = True,
) -> Axes:
    """Draw one chart of `prediction`. `keywords` holds the chart's options and the line's properties."""
    builders = _get_chart_builders()
    check_choice("kind", kind, [*RANKING_CHARTS, *builders])
    name, style = None if label is None else str(label), dict(keywords)
    if kind in RANKING_CHARTS:
        tally, positives = prediction.tally, [format_label(prediction.positive)]
        chart = build_ranking_chart(kind, ScoreCurves(tally, downsample_tally(tally), name, positives))
    elif colorize:
        raise InputError(t"The points of a {kind} chart have no cutoffs. Omit {Parameter('colorize')}.")
    else:
        build, option_names = builders[kind]
        chart = build(
            prediction, name, **{option: style.pop(option) for option in option_names if option in style}
        )
    return draw_chart(
        chart if shows_positive else replace(chart, positives=()), ax, colorize=colorize, style=style
    )
