"""The report's opening: what was evaluated, the headline measures, and what qualifies them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pyeval.evaluation.label_model import LabelModel
from pyeval.evaluation.long_table import MeasureBlock
from pyeval.evaluation.model import Model
from pyeval.evaluation.read_arguments import get_group_values
from pyeval.evaluation.reporting.columns import (
    SIGNIFICANCE_LEVEL,
    build_estimate_column,
    describe_output,
    format_row,
    get_group_estimates,
    get_measure_title,
    get_model_title,
    get_row,
    group_by_output,
    join_phrases,
    list_scalar_blocks,
    stack_estimates,
    to_inline_title,
)
from pyeval.evaluation.score_model import ScoreModel
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.formatting.numbers import format_count, format_group_key, format_p_value, format_upper_bound
from pyeval.formatting.r_numbers import format_label
from pyeval.report.document import Block, Cards, Paragraph, Section
from pyeval.stats.caret import compute_overall
lazy from pyeval.evaluation.result import Evaluation

_SENTENCE_MEASURE_COUNT = 2
MAX_CARD_MODELS = 3


def build_summary_section(evaluation: Evaluation, findings: Sequence[str]) -> Section:
    """Return the summary. `findings` are sentences from the other sections."""
    spec, peers = evaluation.state.spec, group_by_output(evaluation._models).values()
    models = [model for group in peers for model in group]
    headlines = [text for group in peers for text in _describe_models(group, spec)]
    blocks: list[Block] = [Paragraph(" ".join(_describe_input(evaluation)))]
    if headlines:
        blocks.append(Paragraph(" ".join([*headlines, "Ranges are 95% confidence intervals."])))
    blocks += map(Paragraph, findings)
    blocks += [Paragraph(text, is_warning=True) for text in _iter_warnings(evaluation)]
    if len(models) <= MAX_CARD_MODELS:
        blocks += [_build_cards(model, spec) for model in models if list_scalar_blocks(model, spec)]
    return Section("Summary", blocks)


def _describe_input(evaluation: Evaluation) -> Iterator[str]:
    spec, files, model = evaluation.state.spec, evaluation.files, evaluation._models[0]
    names = join_phrases(dict.fromkeys(f"“{model.name}”" for model in evaluation._models))
    row_count = max(model.get_row_counts()[0] for model in evaluation._models)
    origin = "" if not files else f" of {files[0].name}" if len(files) == 1 else f" of {len(files):,} files"
    rows = f"{format_count(row_count)} {'row' if row_count == 1 else 'rows'}"
    if group := get_group_values(evaluation.state):
        origin += " where " + " and ".join(
            f"“{name}” is “{format_group_key(value)}”" for name, value in group.items()
        )
    yield f"This report evaluates {names} against the true labels in “{spec.reference.name}”,"
    yield f"on {rows}{origin}."
    total = model.get_total_weights()[0]
    if spec.weights is not None:
        weight_type = model.entries.get_design().weights.weight_type
        yield f"The {weight_type} weights in “{spec.weights.name}” total {format_count(total)}."
    for role, column in (("clusters", spec.clusters), ("strata", spec.strata)):
        if column is not None:
            yield f"Intervals and tests allow for the {role} in “{column.name}”."
    if isinstance(model, LabelModel) and len(model.matrix.levels) > 2:
        yield f"There are {len(model.matrix.levels):,} classes."
    if (positive := evaluation.positive) is not None:
        proportion = (
            f"{_get_positive_weight(model) / total:.1%} of the {'weight' if spec.weights else 'rows'}"
        )
        yield f"The positive class is “{format_label(positive)}” ({proportion})."
    if spec.direction == "lower":
        yield "Lower scores are more positive."


def _get_positive_weight(model: Model) -> float:
    if isinstance(model, ScoreModel):
        return model.prediction.n_positive
    assert isinstance(model, LabelModel)
    return model.matrix.tally.counts.positives[model.matrix.levels.index(model.matrix.positive)]


def _describe_models(models: Sequence[Model], spec: EvaluationSpec) -> Iterator[str]:
    """Yield a sentence on the first two measures of one model, or on the first measure of several."""
    phrases: dict[str, dict[str, str]] = defaultdict(dict)
    for model in models:
        # A measure that is a function of another, as Gini is of the AUC, adds the least to a sentence.
        for block in sorted(list_scalar_blocks(model, spec), key=_is_transformation):
            if not math.isnan((row := get_row(get_group_estimates(block), 0))[0]):
                measure = to_inline_title(get_measure_title(block.request))
                phrases[measure][get_model_title(model, spec)] = format_row(row)
    if phrases and len(models) == 1:
        name = get_model_title(models[0], spec)
        values = [f"{measure} {by_model[name]}" for measure, by_model in phrases.items()]
        yield f"“{name}” has {join_phrases(values[:_SENTENCE_MEASURE_COUNT])}."
    elif phrases:
        measure, by_model = next(iter(phrases.items()))
        yield f"The {measure} is {join_phrases(f'{value} for “{name}”' for name, value in by_model.items())}."


def _is_transformation(block: MeasureBlock) -> bool:
    return block.request.measure.find_transformation(block.request.options) is not None


def _build_cards(model: Model, spec: EvaluationSpec) -> Cards:
    blocks = list_scalar_blocks(model, spec)
    estimates = stack_estimates(get_row(get_group_estimates(block), 0) for block in blocks)
    return Cards(
        describe_output(model),
        [get_measure_title(block.request) for block in blocks],
        build_estimate_column(get_model_title(model, spec), estimates),
    )


def _iter_warnings(evaluation: Evaluation) -> Iterator[str]:
    spec = evaluation.state.spec
    results = {**evaluation.confusions, **evaluation.predictions}
    for name, result in results.items():
        if result.n_omitted:
            yield f"Rows omitted from “{name}” for a missing value: {result.n_omitted:,}."
    for label_model in evaluation._label_models:
        yield from _check_baseline(label_model, spec)
    for scores in evaluation._class_score_models:
        if (violation := scores.prediction.tally.probability_violation) is not None:
            yield f"The scores of “{scores.name}” are not treated as probabilities: {violation}."
    for name, prediction in ((model.name, model.prediction) for model in evaluation._score_models):
        if not prediction.tally.has_both_classes:
            yield f"The rows of “{name}” hold one class, so they have no AUC and no curves."
            continue
        if prediction.auc < 0.5:
            yield (
                f"The AUC of “{name}” is below 0.5: its {spec.direction} scores point away from the positive "
                "class. Check the positive class and the direction of the score."
            )
        if spec.round_scores is not None:
            yield (
                f"Every value and cutoff of “{name}” is for its scores rounded to {spec.round_scores} "
                "decimals. That changed the AUC of all rows by at most "
                f"{format_upper_bound(evaluation.auc_error_bounds[name])}."
            )
    for model in evaluation._models:
        titles_by_reason = defaultdict(list)
        for block in list_scalar_blocks(model, spec):
            if (reason := block.values.reason[0, 0]) is not None:
                titles_by_reason[reason].append(to_inline_title(get_measure_title(block.request)))
        for reason, titles in titles_by_reason.items():
            yield f"“{get_model_title(model, spec)}” has no interval for {', '.join(titles)}: {reason}."


def _check_baseline(model: LabelModel, spec: EvaluationSpec) -> Iterator[str]:
    """Yield a warning if the accuracy does not beat always predicting the most frequent class."""
    tally = model.matrix.tally
    overall = compute_overall(tally)
    label = format_label(tally.levels[int(tally.counts.positives.argmax())])
    text = (
        f"The accuracy of “{get_model_title(model, spec)}” ({overall.Accuracy:.4f}) does not beat the "
        f"no-information rate ({overall.AccuracyNull:.4f}), which always predicting “{label}” would reach."
    )
    if overall.Accuracy <= overall.AccuracyNull * (1 + 1e-12):
        yield text
    elif overall.AccuracyPValue >= SIGNIFICANCE_LEVEL:
        p_value = format_p_value(overall.AccuracyPValue)
        yield f"{text} Its lead is not significant at the 5% level (p = {p_value})."
